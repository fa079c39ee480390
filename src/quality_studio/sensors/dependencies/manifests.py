"""What a manifest declares. It names ranges and no indirect dependency, so only a lock can be audited for it."""

import configparser
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec


@dataclass(frozen=True)
class Declared:
    has_dependencies: bool
    required: tuple[str, ...] = ()  # the packages that any lock of it must name
    name: str = ""
    workspaces: tuple[str, ...] = ()  # patterns for the folders of its members


def _package_json(text: str) -> Declared:
    data = msgspec.json.decode(text)
    required = (*data.get("dependencies", ()), *data.get("devDependencies", ()))
    some = bool(required or data.get("optionalDependencies"))
    workspaces = data.get("workspaces", ())
    patterns = workspaces.get("packages", ()) if isinstance(workspaces, dict) else workspaces
    return Declared(some, required, data.get("name", ""), tuple(patterns))


def _composer_json(text: str) -> Declared:
    data = msgspec.json.decode(text)
    required = tuple(name for name in (*data.get("require", ()), *data.get("require-dev", ())) if "/" in name)
    return Declared(bool(required), required, data.get("name", ""))


def _unconditional(requirements: Iterable[str]) -> list[str]:
    """A lock that was made on another system may rightly lack a package with a marker."""
    return [re.split(r"[^\w.-]", line.strip())[0] for line in requirements if ";" not in line]


def _setup_py(text: str) -> Declared:
    """It is never run, so only a list that is written out gives names."""
    found = re.search(r"""install_requires['"]?\s*+[=:]\s*+(\[(?:[^\]'"]|'[^'\n]*'|"[^"\n]*")*+\])?""", text)
    strings = re.findall(r"""^[^#\n]*""", found[1], re.MULTILINE) if found and found[1] else None
    if strings is None:
        return Declared(bool(found))
    lines = [line for _, line in re.findall(r"""(['"])(.+?)\1""", "\n".join(strings))]
    return Declared(bool("".join(strings).strip("[] \t")), tuple(_unconditional(lines)))


def _setup_cfg(text: str) -> Declared:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    lines = parser.get("options", "install_requires", fallback="").strip().splitlines()
    return Declared(bool(lines), tuple(_unconditional(line for line in lines if not line.startswith("file:"))))


def _pyproject(text: str) -> Declared:
    data = tomllib.loads(text)
    project, poetry = data.get("project", {}), data.get("tool", {}).get("poetry", {})
    lines = project.get("dependencies", [])
    required = _unconditional(lines)
    required += [name for name in poetry.get("dependencies", ()) if name != "python"]
    groups = (project.get("optional-dependencies", {}), data.get("dependency-groups", {}), poetry.get("group", {}))
    optional = any(any(group.values()) for group in groups) or "dependencies" in project.get("dynamic", ())
    some = bool(lines or required or optional or poetry.get("dev-dependencies"))
    return Declared(some, tuple(required), project.get("name") or poetry.get("name", ""))


def _pipfile(text: str) -> Declared:
    data = tomllib.loads(text)
    required = (*data.get("packages", ()), *data.get("dev-packages", ()))
    return Declared(bool(required), required)


def _cargo(text: str) -> Declared:
    data = tomllib.loads(text)
    tables: list[dict[str, Any]] = [data, *data.get("target", {}).values()]
    keys = ("dependencies", "dev-dependencies", "build-dependencies")
    entries = [entry for table in tables for key in keys for entry in table.get(key, {}).items()]
    required = tuple(name for name, source in entries if isinstance(source, str))  # a table may rename it
    return Declared(bool(entries), required, data.get("package", {}).get("name", ""))


def _if_it_has(pattern: str) -> Callable[[str], Declared]:
    """For the manifests that are programs, and those whose lock always lies beside them."""
    return lambda text: Declared(bool(re.search(pattern, text, re.MULTILINE)))


_GRADLE = _if_it_has(r"^[^/\n]{0,80}(?:[iI]mplementation|\bapi|[oO]nly|\bcompile)[ (]+(?:['\"]|libs\.|group|platform)")

MANIFESTS: dict[str, tuple[str, Callable[[str], Declared]]] = {
    "package.json": ("npm", _package_json),
    "pyproject.toml": ("python", _pyproject),
    "pipfile": ("python", _pipfile),
    "setup.py": ("python", _setup_py),
    "setup.cfg": ("python", _setup_cfg),
    "cargo.toml": ("cargo", _cargo),
    "composer.json": ("composer", _composer_json),
    "gemfile": ("ruby", _if_it_has(r"^[ \t]*gem(?:spec)?\b")),
    "pom.xml": ("java", _if_it_has(r"<dependency>")),
    "build.gradle": ("java", _GRADLE),
    "build.gradle.kts": ("java", _GRADLE),
    "pubspec.yaml": ("dart", _if_it_has(r"^(?:dev_)?dependencies:.*\n\s*[ \t]\w")),
    "mix.exs": ("elixir", _if_it_has(r"\{:\w+, *(?:\"|git)")),
}


def read_manifest(name: str, text: str) -> Declared | None:
    """None if it is damaged."""
    try:
        declared = MANIFESTS[name][1](text)
        msgspec.convert((declared.name, *declared.required, *declared.workspaces), list[str])
    except (ValueError, configparser.Error, msgspec.DecodeError, AttributeError, TypeError, RecursionError):
        return None
    return declared
