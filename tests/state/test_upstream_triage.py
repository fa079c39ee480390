"""Upstream's `.quality/findings/state.json` is read wherever our own decisions are, and is never written."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from quality_studio.formats.layout import UPSTREAM_TRIAGE, triage_path
from tests.support.project import wait_for
from tests.support.reviewer import finding, review
from tests.support.studio import Served

pytestmark = pytest.mark.slow


def entry(listed, state="waived", **fields):
    return {
        "fingerprint": listed["fingerprint"],
        "findingId": "finding-" + listed["fingerprint"].removeprefix("sha256:"),
        "path": listed["path"],
        "ruleId": "built-in:code",
        "state": state,
        "author": "Ada",
        "reason": "It is trusted.",
        "timestamp": "2026-09-01T08:56:12.7591475+00:00",
        "expiresAt": None,
    } | fields


def state_file(*entries, version=1):
    return json.dumps({"schemaVersion": version, "revision": len(entries), "findings": entries}, indent=2) + "\n"


def states(project):
    return [listed["state"] for listed in project.findings("--all")]


@pytest.fixture
def findings(project):
    """The high findings of a.py and b.py."""
    project.write({"a.py": "a = 1  # BUG\n", "b.py": "b = 2  # BUG\n"})
    project.review()
    project.commit()
    return project.findings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_its_decisions_apply_and_the_file_stays_as_it_is(project, findings, encoding):
    a, b = findings
    data = state_file(entry(a), entry(b, "resolved")).replace("\n", "\r\n").encode(encoding)
    project.write({UPSTREAM_TRIAGE: data})
    status = project.ask("status")
    assert ([unit["score"] for unit in status["units"]], status["notes"]) == ([90, 65], [])
    waived, untouched = project.findings("--all")
    assert (waived["state"], waived["triageNote"]) == ("waived", "It is trusted. (Ada)")
    assert untouched == b
    project.review("--force")
    project.ask("triage", b["fingerprint"], "accepted", "--reason", "Soon.")
    assert states(project) == ["waived", "accepted"]
    assert (project.root / UPSTREAM_TRIAGE).read_bytes() == data


def test_a_decision_of_ours_wins_even_if_it_is_older_or_broken(project, findings):
    a, b = findings
    project.ask("triage", a["fingerprint"], "open", "--reason", "It is not trusted.")
    later = {"timestamp": "2999-01-01T00:00:00Z"}
    project.write({UPSTREAM_TRIAGE: state_file(entry(a, **later), entry(b)), triage_path(b["fingerprint"]): "{"})
    assert states(project) == ["open", "open"]
    project.commit()
    assert project.ask("trend")["points"][-1]["coverage"]["code"]["findings"] == 2


def test_it_expires_at_the_moment_that_it_names(project, findings):
    a, b = findings
    now = datetime.now(UTC)
    past = entry(a, expiresAt=(now - timedelta(minutes=5)).isoformat())
    coming = entry(b, expiresAt=(now + timedelta(minutes=5)).isoformat())
    project.write({UPSTREAM_TRIAGE: state_file(past, coming)})
    assert states(project) == ["open", "waived"]
    project.write({UPSTREAM_TRIAGE: state_file(entry(a, expiresAt="9999-12-31T23:59:59.9999999+00:00"))})
    assert states(project) == ["waived", "open"]


@pytest.mark.parametrize("fault", [{"state": "ignored"}, {"expiresAt": "soon"}, {"fingerprint": "../x"}, {"author": 1}])
def test_a_bad_entry_is_named_and_spoils_no_other(project, findings, fault):
    a, b = findings
    project.write({UPSTREAM_TRIAGE: state_file(entry(a) | fault, None, entry(b))})
    assert states(project) == ["open", "waived"]
    [note] = project.ask("status")["notes"]
    assert note.startswith(UPSTREAM_TRIAGE) and "number 1" in note and "1 more fault" in note


def test_a_file_that_cannot_be_read_dismisses_nothing_and_says_why(project, findings):
    for text, why in (("{", "is not valid"), (state_file(entry(findings[0]), version=2), "upgrade")):
        project.write({UPSTREAM_TRIAGE: text})
        assert states(project) == ["open", "open"]
        assert why in project.ask("status")["notes"][0]


def test_in_a_merge_conflict_the_later_entry_on_each_finding_holds(project, findings):
    a, b = findings
    earlier = {"timestamp": "2026-09-02T09:00:00+02:00"}
    later = {"timestamp": "2026-09-02T08:00:00+00:00"}
    project.write({UPSTREAM_TRIAGE: state_file(entry(a, "open"), entry(b, "open"))})
    project.commit()
    project.git("checkout", "-q", "-b", "side")
    project.write({UPSTREAM_TRIAGE: state_file(entry(a, "false-positive", **later), entry(b, "waived", **earlier))})
    project.commit()
    project.git("checkout", "-q", "main")
    project.write({UPSTREAM_TRIAGE: state_file(entry(a, "accepted", **earlier), entry(b, "resolved", **later))})
    project.commit()
    project.git("merge", "side", check=False)
    conflict = project.read(UPSTREAM_TRIAGE)
    assert "<<<<<<<" in conflict and states(project) == ["false-positive", "open"]
    project.review("--force")
    assert project.read(UPSTREAM_TRIAGE) == conflict


def test_a_commit_that_changes_only_that_file_shows_in_diff_and_trend(project, findings):
    a, b = findings
    project.write({UPSTREAM_TRIAGE: state_file(entry(a), entry(b, "open"))})
    project.commit()
    project.write({UPSTREAM_TRIAGE: state_file(entry(a), entry(b, "false-positive", path="its/old/name.py"))})
    project.commit()
    [change] = project.ask("diff", "--no-write", "--no-agent", "--last", "1")["changes"]
    assert [(move["unitPath"], move["before"], move["after"]) for move in change["delta"]["grades"]] == [
        ("b.py", 65, 90)
    ]
    [policy] = change["delta"]["policy"]
    assert policy["description"] == "Planted defect: false-positive by Ada: It is trusted."
    project.git("rm", "-q", UPSTREAM_TRIAGE)
    project.commit()
    assert [point["coverage"]["code"]["findings"] for point in project.ask("trend")["points"]] == [2, 1, 0, 2]


@pytest.mark.programs
def test_the_server_follows_edits_to_it(project, findings):
    with Served(project) as server:
        assert len(server.get("/findings")["findings"]) == 2
        project.write({UPSTREAM_TRIAGE: state_file(entry(findings[0]))})
        wait_for(lambda: len(server.get("/findings")["findings"]) == 1)
        assert server.get("/unit", id="file:a.py")["node"]["statuses"]["code"]["score"] == 90


def test_a_rise_in_severity_reopens_a_finding(project, model, findings):
    project.write({UPSTREAM_TRIAGE: state_file(*[entry(listed) for listed in findings])})

    def raise_the_first(unit):
        [(_, _, text), *_] = unit.lines
        return [finding(text, severity="critical" if unit.path == "a.py" else "high")]

    model.answer = lambda call: review(call, raise_the_first)
    project.review("--force")

    raised, same = project.findings("--all")
    assert (raised["state"], raised["triageNote"]) == ("open", "reopened: it was waived when it was high")
    assert same["state"] == "waived" and not (project.root / triage_path(same["fingerprint"])).exists()
