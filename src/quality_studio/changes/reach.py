"""The paths whose standing a change can have altered. Only a change to the rules reaches past what it touches."""

from collections.abc import Iterable, Iterator, Sequence

from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.statement import Statement
from quality_studio.guidelines.guideline import Guideline
from quality_studio.repo import git_history
from quality_studio.repo.git_history import Difference
from quality_studio.repo.git_objects import Entry, Objects, Tree
from quality_studio.repo.scope import Verdict
from quality_studio.standing.committed import (
    Committed,
    attributes_at,
    read_decisions,
    read_sidecars,
    text_at,
    verdicts_on,
)
from quality_studio.units.sources import Source, is_own


class Written:
    """The sidecars and decisions that a change touches, as one of its two commits has them."""

    def __init__(self, objects: Objects, entries: dict[str, Entry]) -> None:
        self.sidecars = {file: entry for file, entry in entries.items() if is_sidecar(file)}
        self.statements = statements_in(objects, self.sidecars)
        decisions = {file: entry for file, entry in entries.items() if layout.folder_of(file) == layout.TRIAGE}
        self.decisions: dict[str, Decision] = read_decisions(objects, decisions)

    def paths(self) -> Iterator[str]:
        yield from paths_of(self.statements.values())
        yield from (decision.path for decision in self.decisions.values())


def is_sidecar(file: str) -> bool:
    return f"/{layout.SIDECAR_FOLDERS['project']}/" in "/" + file and layout.is_sidecar_name(file)


def statements_in(objects: Objects, entries: dict[str, Entry]) -> dict[str, Statement]:
    return {file: found for file, found in read_sidecars(objects, entries) if isinstance(found, Statement)}


def paths_of(statements: Iterable[Statement]) -> Iterator[str]:
    """An aggregate is reached through any path in its folder, whether that exists or not."""
    for statement in statements:
        unit = statement.subject
        yield layout.join(unit.path, "-") if unit.is_aggregate else unit.path


def paths_holding(side: Committed, fingerprints: list[str]) -> Iterator[str]:
    """For findings whose file was renamed since the decision on them."""
    files = git_history.sidecars_holding(side.tree.objects.root, side.commit, fingerprints) if fingerprints else []
    return paths_of(statements_in(side.tree.objects, side.tree.entries(files)).values())


def changed_guidelines(before: Committed, after: Committed) -> set[Guideline]:
    return set(before.guidelines) ^ set(after.guidelines)


def scope_files(differences: list[Difference], trees: Sequence[Tree]) -> list[str]:
    """The touched files that decide what is source."""
    paths = sorted({version.path for item in differences for version in item.versions})
    attributes = (path for path in paths if path.rpartition("/")[2] == ".gitattributes" and not is_own(path))
    linguist = [path for path in attributes if any("linguist-" in (text_at(tree, path) or "") for tree in trees)]
    return linguist + [layout.SCOPE] * (layout.SCOPE in paths)


def verdicts_by(rules: Committed, entries: dict[str, Entry]) -> dict[str, Source | Verdict]:
    """What one commit's scope says of files, which may be those of another."""
    return verdicts_on(entries, rules.scope, attributes_at(rules.tree, entries))


def files_in(tree: Tree, folder: str = ".") -> Iterator[tuple[str, Entry]]:
    """Enters no `.quality` folder."""
    for name, entry in tree.names_in(folder).items():
        if not entry.is_folder:
            yield layout.join(folder, name), entry
        elif name != layout.FOLDER:
            yield from files_in(tree, layout.join(folder, name))


def under_changed_rules(before: Committed, after: Committed, differences: list[Difference]) -> Iterator[str]:
    guidelines, rescoped = changed_guidelines(before, after), scope_files(differences, (before.tree, after.tree))
    if not guidelines and not rescoped:
        return
    entries = dict(files_in(after.tree))
    yield from (path for path in entries if any(not item.paths or item.matches(path) for item in guidelines))
    if rescoped:
        earlier, later = verdicts_by(before, entries), verdicts_by(after, entries)
        yield from (path for path in entries if earlier[path] != later[path])
