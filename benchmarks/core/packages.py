"""Pinned real packages, fetched once with pip or npm. None of their code runs."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("QUALITY_BENCH_CACHE") or Path(__file__).parents[2] / ".tools" / "benchmarks").absolute()


def cached(name, fill):
    """A folder in the cache. `fill(folder)` makes its content; if that fails, nothing is kept."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        print(f"Fetching {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            content = Path(scratch) / "content"
            content.mkdir()
            fill(content)
            content.rename(folder)
    return folder


def npm(*arguments, cwd):
    subprocess.run([shutil.which("npm") or "npm", "--loglevel=error", *arguments], cwd=cwd, stdout=2, check=True)


@dataclass(frozen=True)
class Package:
    registry: str  # pypi or npm
    name: str
    version: str
    language: str
    patterns: tuple[str, ...]  # of the files to use

    def __str__(self):
        return f"{self.name} {self.version}"

    def fetch(self):
        """The folder that holds the whole package."""
        return cached(f"{self.registry}-{self.name}-{self.version}", self._download)

    def files(self):
        """The bytes of the chosen files, by path."""
        folder = self.fetch()
        paths = sorted({path for pattern in self.patterns for path in folder.glob(pattern)})
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    def _download(self, folder):
        if self.registry == "pypi":
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
            options = ["--no-deps", "--no-compile", "--only-binary=:all:", "--target", folder]
            subprocess.run([*pip, *options, f"{self.name}=={self.version}"], check=True)
            return
        npm("pack", "--ignore-scripts", f"{self.name}@{self.version}", cwd=folder.parent)
        [packed] = folder.parent.glob("*.tgz")
        with tarfile.open(packed) as archive:
            inside = [member.replace(name=member.name.partition("/")[2]) for member in archive if member.isfile()]
            archive.extractall(folder, inside, filter="data")


CLICK = Package("pypi", "click", "8.1.7", "Python", ("click/*.py",))
CODE_BASES = {
    package.name: package
    for package in (
        CLICK,
        Package("pypi", "requests", "2.32.3", "Python", ("requests/*.py",)),
        Package("npm", "express", "4.21.2", "JavaScript", ("index.js", "lib/**/*.js")),
        Package("npm", "lodash-es", "4.17.21", "JavaScript", ("*.js",)),
        Package("npm", "rxjs", "7.8.1", "TypeScript", ("src/**/*.ts",)),
        Package("npm", "react-native-svg", "15.8.0", "Java", ("android/src/main/**/*.java",)),
        Package("npm", "node-addon-api", "8.3.0", "C++", ("*.h",)),
        Package("pypi", "werkzeug", "3.0.6", "Python", ("werkzeug/**/*.py",)),
        Package("npm", "mobx", "6.13.5", "TypeScript", ("src/**/*.ts",)),
    )
}


def add_package_option(parser, default=tuple(CODE_BASES)):
    """Adds `--packages`; `chosen_packages` reads it."""
    parser.add_argument("--packages", nargs="+", choices=list(CODE_BASES), default=list(default), metavar="NAME")


def chosen_packages(options):
    return [CODE_BASES[name] for name in options.packages]
