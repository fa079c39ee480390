"""The diff that may be sent. Whole files are masked first, since a hunk can start in the middle of a secret."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from quality_studio.changes.judgement_files import SendablePart, keys_only, sendable_part
from quality_studio.changes.judgement_messages import commit_messages
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.change import ChangeSet, TouchedFile
from quality_studio.formats.judgement import LeftOut
from quality_studio.review.change_prompts import FileDiff
from quality_studio.source.commit_tree import CommitTree
from quality_studio.source.file_info import ENCRYPTED, FileInfo, size_limit
from quality_studio.source.file_text import is_encrypted
from quality_studio.source.masker import Masker
from quality_studio.source.scope import ATTRIBUTES, Candidate, Exclusion, by_content
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system import git
from quality_studio.system.git_objects import GitObjects
from quality_studio.system.text import decode, one_line, printable

# Such a file gets no review, but it is part of what a change does. `sendable_part` decides how much of it is sent.
_UNREVIEWED_CATEGORIES = ("prose", "data", "unknown", "empty")
_FILE_HEADER = re.compile(r"^diff --git .*\n(?:index .*\n)?--- .*\n\+\+\+ b/(\d+)\n", re.MULTILINE)
_ScopeByName = dict[str, Exclusion | Candidate]


@dataclass(frozen=True)
class SendableDiff:
    diffs: list[FileDiff]
    left_out: list[LeftOut]
    messages: list[str]  # of its commits, newest first
    masker: Masker  # for whatever else is said of the change


class _Versions(NamedTuple):
    old: str
    new: str


def heading(file: TouchedFile) -> str:
    return f"{file.status} " + " -> ".join(one_line(printable(path)) for path in _paths(file))


def _paths(file: TouchedFile) -> list[str]:
    if file.old_path and file.new_path and file.old_path != file.new_path:
        return [file.old_path, file.new_path]
    return [file.path]


def sendable_diff(tree: WorkingTree, change: ChangeSet) -> SendableDiff:
    """Returns the masked diff of a change, and the files that it leaves out."""
    files = [file for file in change.files if file.text_changed]
    by_name = _scope_by_name(tree, files)
    reasons = _withheld_by_name(tree, change, files, by_name)
    texts: dict[TouchedFile, _Versions] = {}
    configurations: dict[TouchedFile, _Versions] = {}
    for file, versions in _read_versions(tree, [file for file in files if file not in reasons]).items():
        if not isinstance(versions, _Versions):
            reasons[file] = versions
            continue
        parts = _sendable_parts(file, versions, by_name)
        if "name" in parts:
            reasons[file] = "data, or a file of unknown type"
        elif "keys" in parts:
            reasons[file] = "configuration, whose values are never sent"
            configurations[file] = versions
        else:
            texts[file] = versions

    messages = commit_messages(tree, change)  # first, since a secret that is found in one is masked in the diff too
    masked = _masked(tree, texts)
    hunks = _hunks(masked | configurations)
    masker = tree.masker([])
    diffs = []
    for file in files:
        lines = hunks.get(file, [])
        title = f"### {heading(file)}"
        if file in configurations:
            lines = [masker.mask(line) for line in keys_only(lines)]
            title += " (keys only)"
        if lines:
            diffs.append(FileDiff(masker.mask(title), lines))
        elif file in texts and any(texts[file]):
            reasons[file] = "only a masked secret changed"

    return SendableDiff(
        diffs=diffs,
        left_out=_left_out(tree, change, reasons),
        messages=[masker.mask(message) for message in messages],
        masker=masker,
    )


def _left_out(tree: WorkingTree, change: ChangeSet, reasons: dict[TouchedFile, str]) -> list[LeftOut]:
    masker = tree.masker([])
    unsent = [(file.path, reasons[file]) for file in change.files if file in reasons]
    left_out = []
    for path, reason in unsent + _own_folders(tree, change):
        left_out.append(LeftOut(masker.mask(printable(path)), masker.mask(reason)))
    return left_out


def _sendable_parts(file: TouchedFile, versions: _Versions, by_name: _ScopeByName) -> set[SendablePart]:
    """Each version counts under its own name, so renaming a configuration file does not send its old values."""
    parts = set()
    for path, text in ((file.old_path, versions.old), (file.new_path, versions.new)):
        if path and text.strip():
            parts.add(sendable_part(path, text, by_name[path]))
    return parts


def _masked(tree: WorkingTree, files: dict[TouchedFile, _Versions]) -> dict[TouchedFile, _Versions]:
    texts = []
    for file, versions in files.items():
        texts += [(file.path, versions.old), (file.path, versions.new)]
    masked = iter(tree.mask_versions(texts))
    return {file: _Versions(old=next(masked), new=next(masked)) for file in files}


def _hunks(files: dict[TouchedFile, _Versions]) -> dict[TouchedFile, list[str]]:
    """Returns the diff lines of each file. git compares them in a scratch repository: difflib can take minutes."""
    old_texts = []
    new_texts = []
    for versions in files.values():
        old_texts.append(versions.old)
        new_texts.append(versions.new)
    stream = []
    for texts in (old_texts, new_texts):
        stream.append(b"commit refs/heads/masked\ncommitter q <> 0 +0000\ndata 0\n")
        for number, text in enumerate(texts):
            data = text.encode()
            stream.append(b"M 100644 inline %d\ndata %d\n%b\n" % (number, len(data), data))
    with TemporaryDirectory() as folder:
        git.output(Path(folder), "init", "--quiet", "--template=")
        git.output(Path(folder), "fast-import", "--quiet", stdin=b"".join(stream))
        patch = git.output(Path(folder), "diff-tree", "--patch", "--text", "masked~", "masked", "--")
    pieces = _FILE_HEADER.split(decode(patch))
    in_order = list(files)
    hunks = {}
    for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
        hunks[in_order[int(name)]] = text.split("\n")[:-1]
    return hunks


def _scope_by_name(tree: WorkingTree, files: list[TouchedFile]) -> _ScopeByName:
    paths: set[str] = set()
    for file in files:
        paths.update(_paths(file))
    attributes = git.attributes(tree.repository.root, ATTRIBUTES, paths)
    return {path: tree.scope.by_name(path, attributes.get(path, {})) for path in paths}


def _withheld_by_name(
    tree: WorkingTree, change: ChangeSet, files: list[TouchedFile], by_name: _ScopeByName
) -> dict[TouchedFile, str]:
    """Returns the files that are not sent, with the reason. Either name counts, so renaming `.env` does not send it."""
    ignored = _ignored(tree, change, set(by_name))
    excluded_then = _excluded_then(tree, change, list(by_name))
    filters = git.attributes(tree.repository.root, ("filter",), by_name)  # the tree knows none of a deleted file
    reasons = {}
    for file in files:
        exclusions = []
        for path in _paths(file):
            exclusion = by_name[path]
            if isinstance(exclusion, Exclusion) and exclusion.category not in _UNREVIEWED_CATEGORIES:
                exclusions.append(exclusion)
        if file.type != "file":
            reasons[file] = f"a {file.type}"
        elif exclusions:
            reasons[file] = exclusions[0].reason
        elif earlier_reasons := [excluded_then[path] for path in _paths(file) if path in excluded_then]:
            reasons[file] = earlier_reasons[0]
        elif any(is_encrypted(filters.get(path, {})) for path in _paths(file)):
            reasons[file] = ENCRYPTED
        elif not ignored.isdisjoint(_paths(file)):
            reasons[file] = "git ignores it"
    return reasons


def _excluded_then(tree: WorkingTree, change: ChangeSet, paths: list[str]) -> dict[str, str]:
    """Returns the files that either commit keeps private, with the reason. A file and its rule may go together."""
    reasons = {}
    with GitObjects(tree.repository.root) as objects:
        for commit in (change.base_commit, change.result_commit):
            if commit is None:
                continue
            committed = CommitTree(tree.repository, objects, commit)
            with suppress(QualityError):  # today's rules still hold where that commit's were broken
                committed.scope = committed.read_scope()
            for path, known in committed.classify_by_name(committed.git.entries(paths)).items():
                if isinstance(known, FileInfo) and known.category in ("scope", "secret"):
                    reasons[path] = known.reason or ""
    return reasons


def _ignored(tree: WorkingTree, change: ChangeSet, paths: set[str]) -> set[str]:
    """Returns the files that were committed once and are ignored today, which is how a leak is usually cleaned up."""
    unlisted = paths - tree.listed.keys()
    ignored: set[str] = set()
    for commit in (change.base_commit, change.result_commit):
        if unlisted and commit:
            options = ("-z", "--cached", "--ignored", "--exclude-standard", f"--with-tree={commit}")
            ignored.update(git.fields(git.output(tree.repository.root, "ls-files", *options)))
    return unlisted & ignored


def _read_versions(tree: WorkingTree, files: list[TouchedFile]) -> dict[TouchedFile, _Versions | str]:
    """Returns the text of each file before and after, or the reason why it is not fit to send."""
    with GitObjects(tree.repository.root) as objects:
        return {file: _versions_of(tree, objects, file) for file in files}


def _versions_of(tree: WorkingTree, objects: GitObjects, file: TouchedFile) -> _Versions | str:
    texts = []
    for path, blob_id in ((file.old_path, file.old_blob), (file.new_path, file.new_blob)):
        if path is None or blob_id is None:
            texts.append("")
            continue
        [blob] = objects.contents([blob_id], size_limit(path))
        if blob is None:
            return f"larger than {size_limit(path) // 1_000_000} MB"
        text = tree.unmasked_text_of_blob(path, blob)
        if text is None:
            return "not a valid notebook"
        if "\0" in text:
            return "binary"
        texts.append(text)
    versions = _Versions(old=texts[0], new=texts[1])
    return _why_machine_made(file, versions) or versions


def _why_machine_made(file: TouchedFile, versions: _Versions) -> str | None:
    """Both versions must be, so that adding a generator's header does not hide an edit."""
    if not file.out_of_scope:
        return None
    reason = None
    for text in versions:
        if text.strip():
            exclusion = by_content(file.path, text, "source")
            if exclusion is None:
                return None
            reason = exclusion.reason
    return reason


def _own_folders(tree: WorkingTree, change: ChangeSet) -> list[tuple[str, str]]:
    """Returns the `.quality` folders that the change touches, each with the reason why it is left out."""
    commits = (change.base_commit or "--root", change.result_commit)
    listing = git.output(tree.repository.root, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", *commits)
    counts: Counter[str] = Counter()
    for path in git.fields(listing):
        home, marker, _ = f"/{path}".partition(f"/{layout.FOLDER}/")
        if marker:
            counts[layout.join(home[1:] or ".", layout.FOLDER)] += 1
    return [(folder, f"part of the review itself ({count:,} changed)") for folder, count in counts.items()]
