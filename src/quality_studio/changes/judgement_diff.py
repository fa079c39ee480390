"""The diff that may be sent. Whole files are masked first, since a hunk can start in the middle of a secret."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from quality_studio.formats import layout
from quality_studio.formats.change import ChangeSet, TouchedFile
from quality_studio.formats.judgement import LeftOut
from quality_studio.review.change_prompts import FileDiff
from quality_studio.source.file_info import MAX_BYTES
from quality_studio.source.scope import ATTRIBUTES, Exclusion, by_content
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.git_objects import GitObjects
from quality_studio.system.text import decode, one_line, printable

# Prose, manifests and configuration get no statement, but they are part of what a change does.
_SENT = ("prose", "data", "unknown", "empty")
_FILE_HEADER = re.compile(r"^diff --git .*\n(?:index .*\n)?--- .*\n\+\+\+ b/(\d+)\n", re.MULTILINE)


@dataclass
class Shown:
    diffs: list[FileDiff] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def heading(file: TouchedFile) -> str:
    return f"{file.status} " + " -> ".join(one_line(printable(path)) for path in _paths(file))


def _paths(file: TouchedFile) -> list[str]:
    return list(dict.fromkeys(filter(None, (file.old_path, file.new_path))))


def shown_of(state: WorkingState, change: ChangeSet) -> Shown:
    files = [file for file in change.files if file.text_changed]
    reasons = dict(_withheld_by_name(state, change, files))
    texts = _texts(state, [file for file in files if file not in reasons], reasons)
    masker, shown = state.masker, Shown()
    masker.learn_texts((file.path, text) for file, sides in texts.items() for text in sides if text)
    hunks = _hunks([[masker.mask(text) for text in sides] for sides in texts.values()])
    for number, (file, sides) in enumerate(texts.items()):
        if lines := hunks.get(number):
            shown.diffs.append(FileDiff(masker.mask(f"### {heading(file)}"), lines))
        elif any(sides):
            reasons[file] = "only a masked secret changed"
    left_out = [(file.path, reasons[file]) for file in files if file in reasons] + list(_own_files(state, change))
    shown.left_out = [LeftOut(masker.mask(printable(path)), masker.mask(reason)) for path, reason in left_out]
    return shown


def _hunks(pairs: list[list[str]]) -> dict[int, list[str]]:
    """By each pair's place in the list. git compares them in a scratch repository: difflib can take minutes."""
    stream: list[bytes] = []
    for side in (0, 1):
        stream.append(b"commit refs/heads/masked\ncommitter q <> 0 +0000\ndata 0\n")
        for number, data in enumerate(pair[side].encode() for pair in pairs):
            stream.append(b"M 100644 inline %d\ndata %d\n%b\n" % (number, len(data), data))
    with TemporaryDirectory() as folder:
        git.output(Path(folder), "init", "--quiet", "--template=")
        git.output(Path(folder), "fast-import", "--quiet", stdin=b"".join(stream))
        patch = git.output(Path(folder), "diff-tree", "--patch", "--text", "masked~", "masked", "--")
    pieces = _FILE_HEADER.split(decode(patch))
    return {int(name): text.split("\n")[:-1] for name, text in zip(pieces[1::2], pieces[2::2], strict=True)}


def _withheld_by_name(
    state: WorkingState, change: ChangeSet, files: list[TouchedFile]
) -> Iterator[tuple[TouchedFile, str]]:
    """Either name counts, so that renaming `.env` does not send it."""
    paths = {path for file in files for path in _paths(file)}
    attributes = git.attributes(state.repository.root, ATTRIBUTES, paths)
    ignored = _ignored(state, change, paths)
    for file in files:
        verdicts = (state.tree.scope.by_name(path, attributes.get(path, {})) for path in _paths(file))
        exclusions = [found for found in verdicts if isinstance(found, Exclusion) and found.category not in _SENT]
        if file.type != "file":
            yield file, f"a {file.type}"
        elif exclusions:
            yield file, exclusions[0].reason
        elif not ignored.isdisjoint(_paths(file)):
            yield file, "git ignores it"


def _ignored(state: WorkingState, change: ChangeSet, paths: set[str]) -> set[str]:
    """Files that were committed once and are ignored today, which is how a leak is usually cleaned up."""
    gone = paths - state.tree.listed.keys()
    command = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    commits = filter(None, (change.base_commit, change.result_commit)) if gone else ()
    listings = (git.output(state.repository.root, *command, f"--with-tree={commit}") for commit in commits)
    return gone.intersection(path for listing in listings for path in git.fields(listing))


def _texts(
    state: WorkingState, files: list[TouchedFile], reasons: dict[TouchedFile, str]
) -> dict[TouchedFile, list[str]]:
    """Each file before and after. Those that turn out not to be fit to send go into `reasons`."""
    ids = [blob for file in files for blob in (file.old_blob, file.new_blob) if blob]
    with GitObjects(state.repository.root) as objects:
        blobs = dict(zip(ids, objects.contents(ids, MAX_BYTES), strict=True))
    texts = {}
    for file in files:
        sides = [blobs[blob] if blob else b"" for blob in (file.old_blob, file.new_blob)]
        decoded = [decode(data) for data in sides if data is not None]
        if None in sides:
            reasons[file] = f"larger than {MAX_BYTES // 1_000_000} MB"
        elif any("\0" in text for text in decoded):
            reasons[file] = "binary"
        elif reason := _machine_made(file, decoded):
            reasons[file] = reason
        else:
            texts[file] = decoded
    return texts


def _machine_made(file: TouchedFile, sides: list[str]) -> str | None:
    """Both sides must be, so that adding a generator's header does not hide an edit."""
    found = [by_content(file.path, text, "source") for text in sides if text.strip()]
    return found[-1].reason if file.out_of_scope and found and all(found) and found[-1] else None


def _own_files(state: WorkingState, change: ChangeSet) -> Iterator[tuple[str, str]]:
    commits = (change.base_commit or "--root", change.result_commit)
    listing = git.output(state.repository.root, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", *commits)
    splits = (f"/{path}".partition(f"/{layout.FOLDER}/") for path in git.fields(listing))
    for home, count in Counter(home for home, own, _ in splits if own).items():
        yield layout.join(home[1:] or ".", layout.FOLDER), f"part of the review itself ({count:,} changed)"
