"""What holds in a commit, by the rules of a working tree and with no checkout."""

from collections.abc import Iterable, Mapping
from typing import Self

import msgspec

from quality_studio.errors import QualityError
from quality_studio.findings.triage import Triage
from quality_studio.formats import layout
from quality_studio.formats.hashes import second_fingerprint
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.guidelines.loading import usable_committed_guidelines
from quality_studio.source.commit_tree import CommitTree
from quality_studio.source.paths import is_own
from quality_studio.state.commit_sidecars import HEX_KEY, sidecars_for
from quality_studio.state.decisions import is_decision_file, prevailing_decisions, read_committed_decisions, today
from quality_studio.state.summaries import ReviewIndex, ReviewSummary
from quality_studio.state.tree_state import TreeState, UnitStatus
from quality_studio.system import git, git_history
from quality_studio.system.git_objects import GitObjects, GitTree
from quality_studio.system.repository import Repository
from quality_studio.units.hierarchy import Hierarchy

_QUICKER_TO_READ = 200  # decisions, or paths to search them for


class CommitState(TreeState):
    """The states of some files and their functions in a commit, at a cost that follows `paths`.

    The tree lists those of `paths` that the commit has. `reviews` also has the reviews of those that it lacks, and
    those of the aggregates above them. A broken `scope.json` or guideline is named in `problems`, and counts as
    absent. Use it in a `with` block, which ends its git process.
    """

    tree: CommitTree

    def __init__(
        self, repository: Repository, commit: str, paths: Iterable[str], touched: Mapping[str, Review] | None = None
    ) -> None:
        """`touched` has the sidecars of this commit that the caller has read already."""
        self.commit = git.require_commit(repository.root, commit)
        self.paths = sorted(path for path in set(paths) if not is_own(path))
        self.problems: list[str] = []
        with GitObjects(repository.root) as objects:
            tree = CommitTree(repository, objects, self.commit)
            try:
                tree.scope = tree.read_scope()
            except QualityError as error:
                self.problems.append(problem_in_rules(error))
            guidelines, errors = usable_committed_guidelines(tree)
            self.problems += [problem_in_rules(error) for error in errors]
            tree.listed = tree.classify(self.paths)
            hierarchy = Hierarchy(tree, tree.manifests_above(self.paths))
            sidecars = sidecars_for(tree.git, hierarchy, self.paths, touched or {})
            super().__init__(hierarchy, sidecars, guidelines, _triage_of(tree.git, sidecars.index))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.tree.git.objects.close()

    def has(self, unit: Unit) -> bool:
        if unit.is_aggregate:
            return bool(self.tree.git.names_in(unit.path))
        return super().has(unit)

    def covers(self, unit: Unit, summary: ReviewSummary) -> bool:
        """That is never known of an aggregate, since only some of its files are listed."""
        return not unit.is_aggregate and super().covers(unit, summary)

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        if unit.is_aggregate:
            raise ValueError("the state of an aggregate needs all its files: see `AggregateFreshness`")
        return super().status(unit, kind)


def _triage_of(tree: GitTree, reviews: ReviewIndex) -> Triage:
    """Returns the commit's decisions on the findings of these reviews. They expire by today's date."""
    fingerprints = reviews.fingerprints()
    paths = set()
    for summary in reviews.summaries.values():
        for finding in summary.findings:
            fingerprints.add(second_fingerprint(finding.fingerprint, finding.claim or ""))
        if summary.findings and not summary.unit.is_aggregate:
            paths.update([summary.path, *summary.other_files])
    files = {layout.triage_path(fingerprint) for fingerprint in fingerprints}
    files |= _decisions_naming(tree, paths, files)
    for name in tree.names_in(layout.TRIAGE):
        if name.endswith(".json") and not HEX_KEY.fullmatch(name.removesuffix(".json")):
            files.add(f"{layout.TRIAGE}/{name}")  # its name does not tell which finding it is on
    decisions = read_committed_decisions(tree.objects, tree.entries(sorted(files)))
    return Triage(prevailing_decisions(decisions), today())


def _decisions_naming(tree: GitTree, paths: set[str], known: set[str]) -> set[str]:
    """Returns the further decisions that may be on these files. They may match a finding that has another id."""
    others = {f"{layout.TRIAGE}/{name}" for name in tree.names_in(layout.TRIAGE)} - known
    others = {file for file in others if is_decision_file(file)}
    if not paths:
        return set()
    if len(others) <= _QUICKER_TO_READ or len(paths) > _QUICKER_TO_READ:
        return others
    quoted = [msgspec.json.encode(path).decode() for path in sorted(paths)]
    return others.intersection(git_history.files_holding(tree.objects.root, tree.commit, layout.TRIAGE, quoted))


def problem_in_rules(error: QualityError) -> str:
    """Returns the cause of a fault in a commit's scope or guidelines. A fault in reading git is raised again."""
    if error.code == "missing-object":
        raise error
    return error.cause
