"""Runs git, and asks it about the working tree."""

import os
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from quality_studio.errors import QualityError
from quality_studio.system.programs import find_program

Meanwhile = Callable[[], object] | None  # work to do while git is busy
FETCH_BRANCHES = 'origin "+refs/heads/*:refs/remotes/origin/*"'

# A hook or an editor may have set these for another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_OPTIONS = ("-c", "core.fsmonitor=false", "-c", f"core.attributesFile={os.devnull}", "--literal-pathspecs")
# Writing an index would otherwise run a hook, and leave a shared half of it in `.git`.
_SCRATCH_INDEX = (
    "-c",
    f"core.hooksPath={os.devnull}",
    "-c",
    "core.splitIndex=false",
    "-c",
    "core.sparseCheckout=false",
)


def start(folder: Path, *arguments: str, index: Path | None = None) -> subprocess.Popen[bytes]:
    """A running git with its three streams piped. `index` stands in for the repository's own."""
    program = find_program("git")
    if program is None:
        raise QualityError("git-missing", "git was not found on PATH.", "Install git.")
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    command = [str(program), "-C", str(folder), *_OPTIONS, *(_SCRATCH_INDEX if index else ()), *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)


def _run(
    folder: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None, meanwhile: Meanwhile = None
) -> subprocess.CompletedProcess[bytes]:
    with start(folder, *arguments, index=index) as process:
        if meanwhile:
            meanwhile()
        printed, said = process.communicate(stdin)
    return subprocess.CompletedProcess(process.args, process.returncode, printed, said)


def output(
    root: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None, meanwhile: Meanwhile = None
) -> bytes:
    result = _run(root, *arguments, stdin=stdin, index=index, meanwhile=meanwhile)
    if result.returncode:
        said = os.fsdecode(result.stderr).strip()
        raise QualityError("git-failed", f"git {arguments[0]} failed: {said}", "Mend that, then try again.")
    return result.stdout


def answer(root: Path, *arguments: str) -> str | None:
    """The one-line answer to a question that git may answer with no."""
    result = _run(root, *arguments)
    return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")


def fields(data: bytes) -> list[str]:
    return os.fsdecode(data).split("\0")[:-1]


def _joined(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(name + "\0" for name in names))


def top_level(folder: Path) -> Path:
    result = _run(folder, "rev-parse", "--show-toplevel")
    if not result.returncode:
        return Path(os.fsdecode(result.stdout).removesuffix("\n"))
    said = os.fsdecode(result.stderr).strip()
    if "not a git repository" in said:
        raise QualityError(
            "not-a-repository", f"{folder} is not in a git repository.", "Name a path in one, or run `git init` there."
        )
    raise QualityError("git-failed", f"git cannot open {folder}: {said}", "Mend that, then try again.")


def list_files(root: Path, meanwhile: Meanwhile = None) -> list[str]:
    """Tracked files, and untracked ones that are not ignored. An unmerged path comes once for each side."""
    return fields(output(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", meanwhile=meanwhile))


def not_checked_out(root: Path) -> set[str]:
    """The tracked files that a sparse checkout leaves out."""
    return {entry[2:] for entry in fields(output(root, "ls-files", "-z", "-t")) if entry[0] == "S"}


def attributes(
    root: Path, names: Sequence[str], paths: Iterable[str], index: Path | None = None
) -> dict[str, dict[str, str]]:
    """By the working tree's `.gitattributes` files, or by those in `index` alone."""
    options = ("-z", "--stdin", *(("--cached",) if index else ()))
    listed = fields(output(root, "check-attr", *options, *names, stdin=_joined(paths), index=index))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(listed[::3], listed[1::3], listed[2::3], strict=True):
        if value != "unspecified":
            found.setdefault(path, {})[name] = value
    return found


def attributes_by_blobs(
    root: Path, names: Sequence[str], paths: Iterable[str], files: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """By these `.gitattributes` files, given as path and blob id. Before 2.40, git reads them only from an index."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        entries = _joined(f"100644 {blob}\t{path}" for path, blob in files.items())
        output(root, "update-index", "-z", "--index-info", stdin=entries, index=index)
        return attributes(root, names, paths, index)


def local_attributes(root: Path) -> bytes:
    """The content of `info/attributes`, which a worktree or a submodule keeps elsewhere."""
    usual = ".git/info/attributes"
    name = usual if (root / ".git").is_dir() else answer(root, "rev-parse", "--git-path", "info/attributes")
    file = root / (name or usual)
    return file.read_bytes() if file.is_file() else b""


def commit_of(root: Path, revision: str) -> str | None:
    return answer(root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}")


def require_commit(root: Path, revision: str) -> str:
    commit = commit_of(root, revision)
    if commit is None:
        raise QualityError(
            "unknown-revision",
            f"git knows no commit `{revision}`.",
            fetch_advice(root) or "Check the name, or fetch it.",
        )
    return commit


def fetch_advice(root: Path) -> str | None:
    """CI clones one branch, so `--unshallow` alone would not bring the others."""
    shallow = answer(root, "rev-parse", "--is-shallow-repository") == "true"
    return f"This clone is shallow: run `git fetch --unshallow {FETCH_BRANCHES}`." if shallow else None


def merge_base(root: Path, base: str, head: str) -> str:
    commit = answer(root, "merge-base", require_commit(root, base), require_commit(root, head))
    if commit is None:
        raise QualityError(
            "no-merge-base", f"`{base}` and `{head}` share no history.", fetch_advice(root) or "Name another revision."
        )
    return commit


def changed_since(root: Path, revision: str) -> set[str]:
    """What was committed since the merge base with `revision`, and what is not committed yet."""
    base = merge_base(root, revision, "HEAD")
    committed = output(root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, "HEAD", "--")
    # `git diff` would do both in one, but it rewrites the index even where optional locks are off.
    return {*fields(committed), *uncommitted(root)}


def uncommitted(root: Path) -> list[str]:
    listed = output(root, "status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty")
    return [entry[3:] for entry in fields(listed)]


def churn(root: Path, commits: int) -> Counter[str]:
    """How many of the latest commits touched each path."""
    options = ("-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", f"--max-count={commits}")
    return Counter(fields(_run(root, "-c", "log.showRoot=false", "log", *options, "--", ".").stdout))


def read_blobs(root: Path, names: Sequence[str]) -> list[bytes | None]:
    """The blob behind each name (an id, `REV:path` or `:stage:path`), from one process."""
    askable = list(dict.fromkeys(name for name in names if "\n" not in name and "\0" not in name))
    if not askable:
        return [None] * len(names)
    data = output(root, "cat-file", "--batch", stdin=os.fsencode("\n".join(askable) + "\n"))
    blobs: dict[str, bytes] = {}
    position = 0
    for name in askable:
        end = data.index(b"\n", position)
        *header, size = data[position:end].split(b" ")
        position = end + 1
        if size.isdigit():
            if header[-1] == b"blob":
                blobs[name] = data[position : position + int(size)]
            position += int(size) + 1
    return [blobs.get(name) for name in names]


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    result = _run(root, "--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=_joined(paths))
    return set(fields(result.stdout))
