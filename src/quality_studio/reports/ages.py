"""How long findings have been open."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from statistics import median_low

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.words import SEVERITIES
from quality_studio.reports.overview import Age, SeverityAges

UNKNOWN_AGE = Age(days=0, at_least=True)


def age_of(finding: ListedFinding, as_of: str | None) -> Age:
    try:
        time_open = date.fromisoformat(as_of or "") - date.fromisoformat(finding.first_seen or "")
    except ValueError:
        return UNKNOWN_AGE
    return Age(days=max(0, time_open.days), at_least=finding.may_be_older)


def oldest(ages: Collection[Age]) -> Age:
    days = 0
    at_least = False
    for age in ages:
        days = max(days, age.days)
        if age.at_least:  # a younger one may really be the oldest
            at_least = True
    return Age(days=days, at_least=at_least)


def ages_by_severity(findings: list[ListedFinding], as_of: str | None) -> list[SeverityAges]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.severity].append(age_of(finding, as_of))
    rows = []
    for severity in SEVERITIES:
        if ages := groups[severity]:
            rows.append(SeverityAges(severity=severity, median=_median(ages), oldest=oldest(ages)))
    return rows


def _median(ages: list[Age]) -> Age:
    days = median_low(age.days for age in ages)
    return Age(days=days, at_least=any(age.at_least and age.days <= days for age in ages))
