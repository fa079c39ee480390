"""Finds the code of a decision whose finding no review holds, as when it was made on the report of another machine."""

from msgspec.structs import replace

from quality_studio.findings import holders
from quality_studio.findings.anchoring import own_line_hash
from quality_studio.findings.code_hashes import lines_with
from quality_studio.findings.distances import next_steps
from quality_studio.findings.holders import Body, bodies_of
from quality_studio.findings.identity import PriorFinding
from quality_studio.findings.likeness import is_made_in
from quality_studio.findings.placement import pin
from quality_studio.formats.decision import CodeHash, Decision
from quality_studio.formats.finding import Finding, Location, Mark
from quality_studio.units.source_file import SourceFile

_MOST_LINES = 8


def with_holder(code: CodeHash, claim: str | None, source: SourceFile) -> CodeHash:
    """Adds the definition that holds the code in this text, by which it is found after a rename or a move."""
    lines = _lines_in(_bodies_by_name(code, claim, source), code)
    if not lines and code.line in lines_with(code, enumerate(source.lines, 1)):
        lines = [code.line]  # the definition has been renamed since the finding's first report
    if code.line in lines:
        lines = [code.line]
    if len(lines) != 1:
        return code
    [line] = lines
    holder = holders.holder_at(source, line, source.lines[line - 1])
    last = _last_line(code, line, source)
    quotable = [*range(line, last + 1)[:_MOST_LINES], *next_steps(source, line, last)]
    hashes = " ".join(own_line_hash(source, number) for number in quotable)
    return replace(code, line=line, end_line=last, holder=holder, lines=hashes)


def _last_line(code: CodeHash, first: int, source: SourceFile) -> int:
    return min(first + max(0, code.end_line - code.line), len(source.lines))


def in_own_file(decision: Decision, source: SourceFile) -> PriorFinding | None:
    """Returns the decision's finding in today's text of its file, or None if its code is not there."""
    code = decision.code
    if code is None:
        return _as_prior(decision, source.path)
    bodies = _bodies_by_name(code, decision.claim, source)
    if not bodies and code.holder:
        bodies = [body for body in bodies_of(source).values() if body.is_renamed_from(code.holder)]
    return _placed(decision, code, bodies, is_in_doubt=False)


def in_other_file(decision: Decision, source: SourceFile) -> PriorFinding | None:
    """Returns the finding in a file that it may have moved to. A definition's name alone leaves that in doubt."""
    code = decision.code
    if code is None:
        return None
    if code.holder is None:
        return _placed(decision, code, _bodies_by_name(code, decision.claim, source), is_in_doubt=True)
    bodies = [body for body in bodies_of(source).values() if body.is_certainly(code.holder)]
    return _placed(decision, code, bodies, is_in_doubt=False)


def _bodies_by_name(code: CodeHash, claim: str | None, source: SourceFile) -> list[Body]:
    bodies = bodies_of(source).values()
    if code.holder:
        return [body for body in bodies if body.name == code.holder.name]
    return [body for body in bodies if claim is None or is_made_in(claim, body.name)]


def _lines_in(bodies: list[Body], code: CodeHash) -> list[int]:
    lines = []
    for body in bodies:
        lines += lines_with(code, [(number, body.source.lines[number - 1]) for number in body.lines])
    return lines


def _placed(decision: Decision, code: CodeHash, bodies: list[Body], *, is_in_doubt: bool) -> PriorFinding | None:
    """Of several copies of the code, only the one that is still on its line is certain."""
    lines = _lines_in(bodies, code)
    if not lines:
        return None
    source = bodies[0].source
    first = min(lines, key=lambda line: abs(line - code.line))
    last = _last_line(code, first, source)
    prior = _as_prior(decision, source.path)
    placed = pin(prior.finding, prior.mark, source, (source.span_of_line(first)[0], source.span_of_line(last)[1]))
    is_in_doubt = is_in_doubt or (len(lines) > 1 and first != code.line)
    return PriorFinding(placed.finding, replace(placed.mark, holder=code.holder), is_in_doubt=is_in_doubt)


def _as_prior(decision: Decision, path: str) -> PriorFinding:
    finding = Finding(
        id="",
        fingerprint=decision.fingerprint,
        aspect=decision.kind or "code",  # a decision records no aspect
        severity=decision.severity or "info",
        title=decision.title,
        description="",
        recommendation="",
        locations=[Location(path)],
    )
    return PriorFinding(finding, Mark(claim=decision.claim))
