"""The code that a finding is about."""

from collections.abc import Iterable

from quality_studio.findings.listed import ListedFinding
from quality_studio.reports.report import Excerpt
from quality_studio.state.findings import source_reader
from quality_studio.state.working import WorkingState
from quality_studio.system.text import clip

DETAILED = 200  # the findings that get an excerpt
_AROUND, _MOST_LINES, _WIDTH = 2, 12, 200


def _excerpt(first: int | None, lines: list[str]) -> Excerpt:
    return Excerpt(first, [clip(line, _WIDTH) for line in lines[:_MOST_LINES]])


def quoted(findings: Iterable[ListedFinding]) -> dict[str, Excerpt]:
    """From the findings alone."""
    worst = [finding for finding in findings if finding.counts][:DETAILED]
    return {found.fingerprint: _excerpt(found.line, found.quote.split("\n")) for found in worst if found.quote}


def in_context(state: WorkingState, findings: list[ListedFinding]) -> dict[str, Excerpt]:
    """With the lines around them, where that shows no more than the reviewer was shown.

    The review may have masked more than this machine can. So a file in which a security sensor found something, and
    code that differs from its quote, are shown by the stored quote alone.
    """
    excerpts, page_of = quoted(findings), source_reader(state)
    flagged = {
        summary.path for _, summary in state.index.summaries.values() if summary.sensed and summary.sensed.findings
    }
    flagged |= {finding.path for finding in findings if finding.sensor}
    for finding in sorted((found for found in findings if found.fingerprint in excerpts), key=lambda found: found.path):
        source = state.hierarchy.files.get(finding.path)
        page = page_of(finding.path) if source and source.content_hash and finding.path not in flagged else None
        if page and finding.line and finding.quote:
            first, last = max(1, finding.line - _AROUND), finding.end_line or finding.line
            if finding.quote in "\n".join(page.lines[finding.line - 1 : last]):
                excerpts[finding.fingerprint] = _excerpt(first, page.lines[first - 1 : last + _AROUND])
    return excerpts
