"""The paths whose standing a change can have altered. Only a change to the rules reaches past what it touches."""

from collections.abc import Iterable, Iterator, Sequence

from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.review import Review
from quality_studio.guidelines.guideline import Guideline
from quality_studio.source.file_info import FileInfo
from quality_studio.source.paths import is_own
from quality_studio.source.scope import Candidate
from quality_studio.state.committed import (
    CommitState,
    attributes_at,
    read_decisions,
    read_sidecars,
    text_at,
    verdicts_on,
)
from quality_studio.system import git_history
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitEntry, GitObjects, GitTree


class Written:
    """The sidecars and decisions that a change touches, as one of its two commits has them."""

    def __init__(self, objects: GitObjects, entries: dict[str, GitEntry]) -> None:
        self.sidecars = {file: entry for file, entry in entries.items() if is_sidecar(file)}
        self.reviews = statements_in(objects, self.sidecars)
        decisions = {file: entry for file, entry in entries.items() if layout.folder_of(file) == layout.TRIAGE}
        self.decisions: dict[str, Decision] = read_decisions(objects, decisions)

    def paths(self) -> Iterator[str]:
        yield from paths_of(self.reviews.values())
        yield from (decision.path for decision in self.decisions.values())


def is_sidecar(file: str) -> bool:
    return f"/{layout.SIDECAR_FOLDERS['project']}/" in "/" + file and layout.is_sidecar_name(file)


def statements_in(objects: GitObjects, entries: dict[str, GitEntry]) -> dict[str, Review]:
    return {file: found for file, found in read_sidecars(objects, entries) if isinstance(found, Review)}


def paths_of(reviews: Iterable[Review]) -> Iterator[str]:
    """An aggregate is reached through any path in its folder, whether that exists or not."""
    for review in reviews:
        unit = review.subject
        yield layout.join(unit.path, "-") if unit.is_aggregate else unit.path


def paths_holding(side: CommitState, fingerprints: list[str]) -> Iterator[str]:
    """For findings whose file was renamed since the decision on them."""
    files = git_history.sidecars_holding(side.tree.objects.root, side.commit, fingerprints) if fingerprints else []
    return paths_of(statements_in(side.tree.objects, side.tree.entries(files)).values())


def changed_guidelines(before: CommitState, after: CommitState) -> set[Guideline]:
    return set(before.guidelines) ^ set(after.guidelines)


def scope_files(differences: list[Difference], trees: Sequence[GitTree]) -> list[str]:
    """The touched files that decide what is source."""
    paths = sorted({version.path for item in differences for version in item.versions})
    attributes = (path for path in paths if path.rpartition("/")[2] == ".gitattributes" and not is_own(path))
    linguist = [path for path in attributes if any("linguist-" in (text_at(tree, path) or "") for tree in trees)]
    return linguist + [layout.SCOPE] * (layout.SCOPE in paths)


def verdicts_by(rules: CommitState, entries: dict[str, GitEntry]) -> dict[str, FileInfo | Candidate]:
    """What one commit's scope says of files, which may be those of another."""
    return verdicts_on(entries, rules.scope, attributes_at(rules.tree, entries))


def files_in(tree: GitTree, folder: str = ".") -> Iterator[tuple[str, GitEntry]]:
    """Enters no `.quality` folder."""
    for name, entry in tree.names_in(folder).items():
        if not entry.is_folder:
            yield layout.join(folder, name), entry
        elif name != layout.FOLDER:
            yield from files_in(tree, layout.join(folder, name))


def under_changed_rules(before: CommitState, after: CommitState, differences: list[Difference]) -> Iterator[str]:
    guidelines, rescoped = changed_guidelines(before, after), scope_files(differences, (before.tree, after.tree))
    if not guidelines and not rescoped:
        return
    entries = dict(files_in(after.tree))
    yield from (path for path in entries if any(not item.paths or item.matches(path) for item in guidelines))
    if rescoped:
        earlier, later = verdicts_by(before, entries), verdicts_by(after, entries)
        yield from (path for path in entries if earlier[path] != later[path])
