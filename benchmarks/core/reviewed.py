"""Large reviewed repositories, made quickly: one real review is copied to every file, straight into git."""

import subprocess

from msgspec.structs import replace

from quality_studio.formats import hashes, layout
from quality_studio.formats.grades import grade
from quality_studio.formats.review import read_review
from quality_studio.formats.review_updates import renamed
from quality_studio.formats.sidecar import encode_review
from quality_studio.system.folder_guards import guard_folder
from quality_studio.units.hierarchy import own_input
from tests.support.project import Project
from tests.support.reviewer import review
from tests.support.stand_in import StandIn

PER_FOLDER = 20


def path_of(number):
    folder = number // PER_FOLDER
    return f"src/area{folder // 25}/part{folder}/module{number}.py"


def source(number, version=0):
    """About 2 kB."""
    body = '    """Sums the chosen items."""\n    chosen = [item for item in items if item.size > limit]\n'
    functions = (f"def total_{number}_{n}(items, limit={version}):\n{body}    return sum(chosen)\n" for n in range(13))
    return "\n\n".join(functions)


class Reviewer:
    """Every third review has a finding."""

    def __init__(self, folder):
        with StandIn(review) as model:
            project = Project(folder, model)
            project.write({"clean.py": source(0), "flawed.py": source(1) + "total = 1 / 0  # BUG\n"})
            project.review()
        guard_folder(folder / ".quality", root=False)
        self._guards = {file.name: file.read_text(encoding="utf-8") for file in (folder / ".quality").iterdir()}
        reviews = [read_review(file.read_text(encoding="utf-8")) for file in project.sidecar_files()]
        self._clean, self._flawed = sorted(reviews, key=lambda stored: len(stored.findings))

    def files(self, numbers, version=0):
        """Sources with their sidecars and the guards of their `.quality` folders."""
        files = {}
        for number in numbers:
            path, text = path_of(number), source(number, version)
            guards = {f"{layout.folder_of(path)}/.quality/{name}": data for name, data in self._guards.items()}
            files |= {path: text} | self._sidecar(number, text) | guards
        return files

    def findings(self, number, real):
        """Returns a file's findings, made from a `real` one."""
        if number % 3:
            return []
        return [replace(real, fingerprint=hashes.fingerprint(path_of(number), "1 / 0", "rule"))]

    def _sidecar(self, number, text):
        unit = layout.Unit("file", path_of(number))
        inputs = own_input(unit, hashes.content_hash(text))
        made = renamed(self._flawed, unit, hashes.file_id(unit.path), inputs)
        findings = self.findings(number, made.findings[0])
        [mark] = made.marks.values()
        marks = {item.fingerprint: mark for item in findings}
        if not findings:
            made = renamed(self._clean, unit, hashes.file_id(unit.path), inputs)
        made = replace(made, findings=findings, marks=marks, grade=grade(60 + len(text) * number % 41, "Made up."))
        return {layout.sidecar_path(unit, "code"): encode_review(made).decode()}


def import_commits(place, commits):
    """Adds commits to `main` and checks it out. Each is a dict from path to text."""
    command = ["git", "fast-import", "--quiet"]
    head = place.git("rev-parse", "HEAD")
    with subprocess.Popen(command, cwd=place.root, env=place.env, stdin=subprocess.PIPE) as git:
        for number, files in enumerate(commits):
            about = f"commit refs/heads/main\ncommitter A <a@example.com> {1_700_000_000 + number * 3600} +0000\n"
            git.stdin.write(f"{about}data 6\nChange\n{'' if number else f'from {head}' + chr(10)}".encode())
            for path, text in files.items():
                git.stdin.write(f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n".encode())
    if git.returncode:
        raise SystemExit("git fast-import failed.")
    place.git("reset", "-q", "--hard")
