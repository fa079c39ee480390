import pytest
from msgspec.structs import replace

from quality_studio.findings.comparison import UnitFindings, compare_findings
from quality_studio.findings.listed import list_as_recorded
from quality_studio.formats.layout import Unit
from tests.support.in_memory import reported, review_of

FILE = Unit("file", "a.py")
[FINDING] = list_as_recorded(review_of({"a.py": "x = 1 / 0\n"}, FILE, reported("x = 1 / 0")))


def held(before=(), after=(), unit=FILE, kind="code", is_reviewed=True, checked_by=(), ended=None):
    return UnitFindings(
        unit=unit, kind=kind, before=before, after=after, is_reviewed=is_reviewed, checked_by=checked_by, ended=ended
    )


def fates(*units):
    return [change.fate for change in compare_findings(units)]


@pytest.mark.parametrize(
    ("finding", "later", "expected"),
    [
        ({}, {}, ["resolved"]),
        ({}, {"is_reviewed": False}, ["unreviewed"]),
        ({"code_gone": True}, {"is_reviewed": False}, ["resolved"]),
        ({"sensor": "gitleaks"}, {"checked_by": ["gitleaks"]}, ["resolved"]),
        ({"sensor": "gitleaks"}, {"checked_by": ["osv-scanner"]}, ["unscanned"]),
        ({"unverified": True}, {}, ["resolved"]),
        ({}, {"ended": []}, ["dropped"]),
        ({}, {"ended": [FINDING.short_id]}, ["resolved"]),
    ],
)
def test_a_missing_finding_is_resolved_only_if_its_code_is_gone_or_someone_looked(finding, later, expected):
    assert fates(held([replace(FINDING, **finding)], **later)) == expected


def test_a_finding_that_moved_to_another_unit_is_kept():
    function = Unit("function", "a.py", "f")
    [change] = compare_findings([held([FINDING]), held([], [replace(FINDING, severity="low")], function)])
    assert (change.fate, change.holder.unit, change.before) == ("kept", function, FINDING)


def test_kinds_are_compared_apart():
    assert fates(held([FINDING]), held([], [FINDING], kind="security")) == ["resolved", "new"]
