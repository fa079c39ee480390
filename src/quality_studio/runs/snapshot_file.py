"""How a snapshot is stored: a line for each unit, and nothing in it that follows from the rest."""

from collections import Counter
from typing import Any

import msgspec
from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding, without_quote
from quality_studio.formats.record import Record, Unreadable, read_versioned, to_compact_json
from quality_studio.formats.run import VERSION, Run, Unlisted
from quality_studio.runs.snapshot import OutcomeName, Snapshot
from quality_studio.system.repository import Repository
from quality_studio.system.text import without_folders

MAX_BYTES = 1_000_000_000
Json = dict[str, Any]
_LISTS_OF_FINDINGS = ("findings", "resolved", "reworded")
_IMPLIED_OF_UNIT: Json = {"level": "file", "outcome": "reviewed", "unavailable": 0, "ended": []}
_NOT_WORKED_ON: dict[OutcomeName, str] = {"notStarted": "not_started", "unsupported": "unsupported"}  # see `Unlisted`
_NAMED_UNITS = 10  # of each of those outcomes


class _StoredUnits(Record, frozen=True):
    units: list[Json]
    unavailable: list[dict[str, str]] = []  # each once; a unit gives the place of its own in this list


def portable(repository: Repository, snapshot: Snapshot) -> Snapshot:
    """Returns the snapshot without source text, and without the folders of this machine that errors name."""
    units = []
    for unit in snapshot.units:
        for name in _LISTS_OF_FINDINGS:
            if findings := getattr(unit, name):
                unit = replace(unit, **{name: [without_quote(finding) for finding in findings]})
        if unit.reason:
            unit = replace(unit, reason=_portable_text(repository, unit.reason))
        units.append(unit)
    if snapshot.reason:
        snapshot = replace(snapshot, reason=_portable_text(repository, snapshot.reason))
    return replace(snapshot, units=units)


def _portable_text(repository: Repository, text: str) -> str:
    return without_folders(text.replace(repository.prefix, ""))


def shortened(snapshot: Snapshot) -> Snapshot:
    """Returns what a run commits. Of the units that it did not work on, it names a few and counts the rest."""
    units = []
    passed_over: Counter[OutcomeName] = Counter()
    unlisted = {counts.level: counts for counts in snapshot.unlisted}
    for unit in snapshot.units:
        field = _NOT_WORKED_ON.get(unit.outcome)
        passed_over[unit.outcome] += 1
        if field and passed_over[unit.outcome] > _NAMED_UNITS:
            counts = unlisted.get(unit.level) or Unlisted(unit.level)
            unlisted[unit.level] = replace(counts, **{field: getattr(counts, field) + 1})
        else:
            units.append(replace(unit, findings=[_without_words(finding) for finding in unit.findings]))
    return replace(snapshot, units=units, unlisted=list(unlisted.values()))


def _without_words(finding: ListedFinding) -> ListedFinding:
    """Leaves out what a reviewer wrote at length, which `runs/finding_words.py` finds again."""
    if finding.sensor:  # a sensor's finding can end with no record
        return finding
    return replace(finding, description="", recommendation="")


def encode_snapshot(snapshot: Snapshot) -> bytes:
    document = msgspec.to_builtins(replace(snapshot, schema_version=VERSION))
    units = document.pop("units")
    places: dict[tuple[tuple[str, str], ...], int] = {}
    for unit in units:
        unit["unavailable"] = places.setdefault(tuple(unit.get("unavailable", {}).items()), len(places))
        new = unit.pop("new", ())
        for finding in unit.get("findings", ()):
            if finding["fingerprint"] in new:
                finding["new"] = True
        for finding in _findings_in(unit):
            _leave_out(finding, _implied_of_finding(snapshot, unit, finding))
        _leave_out(unit, _IMPLIED_OF_UNIT)
    document["unavailable"] = [dict(reasons) for reasons in places]
    document["units"] = units
    return to_compact_json(document, ["unavailable", "units"])


def _leave_out(record: Json, implied: Json) -> None:
    """Removes the implied values. A field that has no value at all then has to say so."""
    for name, value in implied.items():
        if record.setdefault(name, None) == value:
            del record[name]


def decode_snapshot(text: str) -> Snapshot:
    """Raises `Unreadable`."""
    run = read_versioned(text, Run, VERSION)
    if run.schema_version == 1:
        return read_versioned(text, Snapshot, VERSION)
    try:
        stored = msgspec.json.decode(text, type=_StoredUnits)
        units = [_in_full(run, unit, stored.unavailable) for unit in stored.units]
        return msgspec.convert(msgspec.to_builtins(run) | {"units": units}, Snapshot)
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError) as error:
        raise Unreadable(f"is not valid: {error}") from None


def _in_full(run: Run, stored_unit: Json, unavailable: list[dict[str, str]]) -> Json:
    unit = _IMPLIED_OF_UNIT | stored_unit
    unit["unavailable"] = unavailable[unit["unavailable"]]
    unit["new"] = [finding["fingerprint"] for finding in unit.get("findings", ()) if finding.get("new")]
    for finding in _findings_in(unit):
        finding.update(_implied_of_finding(run, unit, finding) | finding)
    return unit


def _findings_in(unit: Json) -> list[Json]:
    findings = []
    for name in _LISTS_OF_FINDINGS:
        findings += unit.get(name, [])
    return findings


def _implied_of_finding(run: Run, unit: Json, finding: Json) -> Json:
    return {
        "path": unit["path"],
        "endLine": finding["line"],
        "state": "open",
        "kind": run.kind,
        "level": unit["level"],
        "ruleId": f"built-in:{run.kind}",
        "firstSeen": run.created_at[:10],
        "description": "",
        "recommendation": "",
    }
