"""What a report adds up from its units and findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import get_args

from msgspec.structs import asdict

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.grades import Band, band_of
from quality_studio.formats.layout import folder_of, rolled_up
from quality_studio.formats.words import STATES, Kind, Level
from quality_studio.reports.report import Folder, ReportedUnit, ReportState, Section, Tally, UnavailableSensor

_FEW_FOLDERS = 24


def fresh_scores(units: Iterable[ReportedUnit]) -> list[int]:
    return [unit.score for unit in units if unit.state == "fresh" and unit.score is not None]


def _tally(units: list[ReportedUnit]) -> Tally:
    scores = fresh_scores(units)
    recorded = [unit.recorded_score or 0 for unit in units if unit.state == "fresh"]
    states: dict[ReportState, int] = dict.fromkeys(STATES, 0)
    states.update(Counter(unit.state for unit in units))
    bands = Counter(map(band_of, scores))
    return Tally(
        len(units),
        states,
        round(fmean(scores), 1) if scores else None,
        round(fmean(recorded), 1) if scores else None,
        {band: bands[band] for band in get_args(Band)},
    )


def section_of(kind: Kind, level: Level, units: list[ReportedUnit]) -> Section:
    shares = [unit.share_seen for unit in units if unit.state == "fresh" and unit.share_seen is not None]
    return Section(
        **asdict(_tally(units)),
        kind=kind,
        level=level,
        capped=sum(unit.state == "fresh" and bool(unit.cap) for unit in units),
        share_seen=fmean(shares) if shares else None,
        folders=_folders(units) if level == "file" else [],
    )


def _folders(units: list[ReportedUnit]) -> list[Folder]:
    homes = rolled_up({folder_of(unit.path) for unit in units}, _FEW_FOLDERS)
    groups = defaultdict(list)
    for unit in units:
        groups[homes[folder_of(unit.path)]].append(unit)
    folders = [
        Folder(**asdict(_tally(members)), path=path, findings=sum(unit.findings for unit in members))
        for path, members in groups.items()
    ]
    return sorted(folders, key=lambda folder: (-folder.findings, -folder.units, folder.path))


def unavailable_of(units: Iterable[ReportedUnit]) -> list[UnavailableSensor]:
    reasons: dict[tuple[Kind, str], Counter[str]] = defaultdict(Counter)
    for unit in units:
        for sensor, reason in unit.unavailable.items():
            reasons[unit.kind, sensor][reason] += 1
    return [
        UnavailableSensor(kind, sensor, found.most_common(1)[0][0], found.total())
        for (kind, sensor), found in sorted(reasons.items())
    ]


def not_counted(findings: Iterable[ListedFinding]) -> dict[str, int]:
    return dict(Counter(_why_not(finding) for finding in findings if not finding.counts))


def _why_not(finding: ListedFinding) -> str:
    if finding.state in ("waived", "false-positive"):
        return finding.state
    return "refuted" if finding.verdict == "refuted" else "unanchored"
