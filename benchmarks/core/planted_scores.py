"""Scores reviews against the planted lines. It looks at where a finding is, never at what it says."""

from dataclasses import dataclass

from quality_studio.formats.words import at_least


@dataclass(frozen=True)
class Score:
    """Of one twin. Only anchored findings that were not refuted can flag or alarm."""

    flagged: bool  # a finding touches the place
    exact: bool  # a finding lies wholly within it
    alarms: int  # findings of medium severity or above
    findings: int
    anchored: int
    refuted: int
    incremental: bool


def score(twin, review):
    anchored = [finding for finding in review.findings if finding.range]
    standing = [finding for finding in anchored if review.mark(finding).verdict != "refuted"]
    covered = [set(range(finding.range.start.line, finding.range.end.line + 1)) for finding in standing]
    return Score(
        flagged=any(lines & twin.place for lines in covered),
        exact=any(lines <= twin.place for lines in covered),
        alarms=sum(at_least(finding.severity, "medium") for finding in standing),
        findings=len(review.findings),
        anchored=len(anchored),
        refuted=len(anchored) - len(standing),
        incremental=review.reading.mode == "incremental",
    )


def pairs_of(cases, reviews):
    """(clean, planted) scores by case. A pair counts only when both twins were read."""
    return {
        case: tuple(score(twin, reviews[twin]) for twin in case.twins)
        for case in cases
        if all(twin in reviews for twin in case.twins)
    }


def rate(flags):
    flags = list(flags)
    return share(sum(map(bool, flags)), len(flags))


def share(count, total):
    return f"{count}/{total} ({count / total:.0%})" if total else None


def recall_row(mode, pairs, single):
    """`gained` and `lost` compare with `single`, on the pairs that both have read."""
    changes = [pairs[case][1].flagged - single[case][1].flagged for case in pairs if case in single]
    compared = mode != "single" and bool(changes)
    return {
        "mode": mode,
        "recall": rate(planted.flagged for _, planted in pairs.values()),
        "chance": rate(clean.flagged for clean, _ in pairs.values()),
        "planted twin only": rate(planted.flagged and not clean.flagged for clean, planted in pairs.values()),
        "gained": changes.count(1) if compared else None,
        "lost": changes.count(-1) if compared else None,
        "read incrementally": rate(planted.incremental for _, planted in pairs.values()),
    }


def findings_row(mode, pairs):
    """The incremental mode reads no clean twin itself."""
    clean = [pair[0] for pair in pairs.values() if mode != "incremental"]
    planted = [pair[1] for pair in pairs.values()]
    both = clean + planted
    return {
        "mode": mode,
        "clean twins with a false alarm": rate(one.alarms for one in clean),
        "false alarms": sum(one.alarms for one in clean) if clean else None,
        "findings anchored": share(sum(one.anchored for one in both), sum(one.findings for one in both)),
        "hits wholly in place": rate(one.exact for one in planted if one.flagged),
        "refuted": sum(one.refuted for one in both),
    }


def cost_row(mode, ledger):
    """A call that reported no usage, as an interrupted one, is counted beside the tokens and not as free."""
    paid = [(line, part) for line, part in ledger if not line.was_refused]
    known = [(line.tokens, part) for line, part in paid if line.tokens.total is not None]

    def total(field):
        return round(sum(getattr(tokens, field) * part for tokens, part in known)) if known or not paid else None

    return {
        "mode": mode,
        "model": ", ".join(sorted({line.model for line, _ in paid})) or None,
        "calls": len(paid),
        "files per call": sum(len(line.units) for line, _ in paid) / len(paid) if paid else None,
        "input tokens": total("input_tokens"),
        "output tokens": total("output_tokens"),
        "calls with unknown tokens": len(paid) - len(known),
    }


def group_rows(by_mode, cases):
    rows = []
    for trait in ("kind", "difficulty", "language"):
        for group in sorted({getattr(case, trait) for case in cases}):
            row = {"group": group}
            for mode, pairs in by_mode.items():
                row[mode] = rate(pair[1].flagged for case, pair in pairs.items() if getattr(case, trait) == group)
            rows.append(row)
    return rows


def case_rows(by_mode, cases):
    words = {(False, False): "neither", (False, True): "planted", (True, False): "clean", (True, True): "both"}

    def outcome(pair):
        return words[pair[0].flagged, pair[1].flagged] if pair else None

    return [
        {"case": case.name, "kind": case.kind, "difficulty": case.difficulty}
        | {mode: outcome(pairs.get(case)) for mode, pairs in by_mode.items()}
        for case in cases
    ]
