"""A tree and its reviews in memory, so that the core can be tested without git, a process or HTTP."""

from datetime import date

from quality_studio.findings.triage import Triage
from quality_studio.formats.decision import Decision
from quality_studio.formats.layout import sidecar_path
from quality_studio.formats.review import Reading, Reviewer
from quality_studio.review.answers import ReportedFinding, UnitAnswer
from quality_studio.review.compose import compose
from quality_studio.review.subject import Subject
from quality_studio.source.file_info import FileInfo, classify_by_content, classify_by_name
from quality_studio.source.scope import Scope
from quality_studio.source.secrets import mask
from quality_studio.source.tree import Tree
from quality_studio.state.commit_sidecars import CommitSidecars
from quality_studio.state.summaries import ReviewIndex, summary_of
from quality_studio.state.tree_state import TreeState
from quality_studio.units.hierarchy import Hierarchy
from quality_studio.units.source_file import SourceFile

TODAY = date(2030, 6, 1)
_REGULAR_FILE = 0o100644


class MemoryTree(Tree):
    def __init__(self, files):
        self.files, self.repository, self.scope, self.listed = files, None, Scope(), {}
        for path, text in files.items():
            known = classify_by_name(self.scope, path, _REGULAR_FILE, {})
            is_decided = isinstance(known, FileInfo)
            self.listed[path] = known if is_decided else classify_by_content(path, text.encode(), known, {})

    def _read(self, path):
        return self.files[path].encode() if path in self.files else None

    def attributes_of(self, path):
        return {}

    def mask_versions(self, versions):
        return [mask(text) for _, text in versions]


def reported(quote, line=1, *, severity="high", title="It fails", aspect="correctness", path=""):
    return ReportedFinding(
        quote=quote, lines=(line, line), severity=severity, aspect=aspect, title=title, problem="", fix="", path=path
    )


def review_of(files, unit, *findings, score=65, guidelines=(), **known):
    """The review that an answer with these findings gives. `known` are the subject's prior and related findings."""
    hierarchy = Hierarchy(MemoryTree(files))
    function = hierarchy.function(unit)
    subject = Subject(
        unit=unit,
        unit_id=hierarchy.id_of(unit),
        inputs=hierarchy.inputs(unit),
        sources={path: SourceFile(path, files[path]) for path in hierarchy.files_of(unit)},
        reading=Reading("full"),
        span=function and function.span,
        aggregate=hierarchy.aggregate(unit) if unit.is_aggregate else None,
        guidelines=list(guidelines),
        **known,
    )
    answer = UnitAnswer(score=score, summary="Read.", aspects={}, findings=list(findings), withdrawn=frozenset())
    return compose(subject, [answer], "code", Reviewer("test", model="stand-in"), Reading("full"), lambda *_: False)


def decision_on(finding, state, until=None):
    fields = {"reason": "Known.", "author": "A", "decided_at": "2030-01-01T00:00:00Z", "title": finding.title}
    return Decision(1, finding.fingerprint, state, severity=finding.severity, path="", until=until, **fields)


def state_of(files, reviews=(), decisions=(), guidelines=()):
    by_file = {sidecar_path(review.subject, review.kind): review for review in reviews}
    sidecars = CommitSidecars(ReviewIndex(summary_of(file, review) for file, review in by_file.items()), by_file)
    return TreeState(Hierarchy(MemoryTree(files)), sidecars, list(guidelines), Triage(decisions, TODAY))
