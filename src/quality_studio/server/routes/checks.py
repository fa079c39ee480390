"""The branch and the working tree, as `quality check` sees them."""

from litestar import get, post
from msgspec.structs import asdict

from quality_studio.changes.check.result import CheckedFinding, CheckedFindings, CheckResult
from quality_studio.findings.labels import Label, labels_of
from quality_studio.server.check_activity import CheckActivity, StartedCheck, check_activity, stop_check
from quality_studio.server.check_process import CheckPreview, StudioCheckRequest, preview_check, start_check
from quality_studio.server.studio import Studio

# See `shown.py` for why the lists that are narrowed below need an exemption from mypy.


class ShownCheckedFinding(CheckedFinding, frozen=True, kw_only=True):
    counts: bool
    short_id: str
    place: str
    labels: list[Label]


class ShownCheckedFindings(CheckedFindings, frozen=True, kw_only=True):
    new: list[ShownCheckedFinding]  # type: ignore[assignment]
    resolved: list[ShownCheckedFinding]  # type: ignore[assignment]
    persisting: list[ShownCheckedFinding]  # type: ignore[assignment]
    gone_since_last_check: list[ShownCheckedFinding]  # type: ignore[assignment]


class ShownCheckResult(CheckResult, frozen=True, kw_only=True):
    findings: ShownCheckedFindings


class ShownCheckPreview(CheckPreview, frozen=True):
    result: ShownCheckResult


def _shown_finding(finding: CheckedFinding) -> ShownCheckedFinding:
    return ShownCheckedFinding(
        **asdict(finding),
        counts=finding.counts,
        short_id=finding.short_id,
        place=finding.place,
        labels=labels_of(finding),
    )


def _shown_result(result: CheckResult) -> ShownCheckResult:
    lists = {}
    for name, findings in asdict(result.findings).items():
        lists[name] = [_shown_finding(finding) for finding in findings]
    fields = asdict(result)
    fields.update(findings=ShownCheckedFindings(**lists))
    return ShownCheckResult(**fields)


@post("/check/preview", status_code=200, sync_to_thread=True)
def preview(studio: Studio, data: StudioCheckRequest) -> ShownCheckPreview:
    """The check's result from the answers that this machine has, and an estimate for the rest. It calls no model."""
    found = preview_check(studio.repository, studio.flags, data)
    return ShownCheckPreview(result=_shown_result(found.result), to_read=found.to_read, quote=found.quote)


@post("/check", sync_to_thread=True)
def start(studio: Studio, data: StudioCheckRequest) -> StartedCheck:
    """Starts a check, and asks no question. Once it has ended, a preview has its result."""
    return start_check(studio.repository, studio.flags, data)


@get("/check", sync_to_thread=True)
def activity(studio: Studio) -> CheckActivity:
    return check_activity(studio.repository)


@post("/check/stop", status_code=204, sync_to_thread=True)
def stop(studio: Studio) -> None:
    stop_check(studio.repository)


ROUTES = (preview, start, activity, stop)
