"""A finding that one machine reported is dismissed on a second, and stays dismissed in the readings of others."""

import base64
import json
import shlex

import msgspec
import pytest

from quality_studio.findings.listed import ListedFinding
from quality_studio.findings.long_ids import dismissal_command
from tests.identity.prompts import earlier_findings, finding_answer, unit_answer
from tests.identity.scripted import Defect, commit_and_diff, counting_titles, listed, padding, review
from tests.support.reviewer import units_in

pytestmark = pytest.mark.slow

SEARCH = """\
def search(request, cursor):
    limit = min(request.limit, 100)
    query = "select * from orders where name = " + request.name
    rows = cursor.execute(query)
    log.info("searched")
    return rows.fetchmany(limit)
"""
INJECTION = Defect("cursor.execute(query)", "SQL injection through the name")
REWORDED = Defect("+ request.name", "Untrusted text reaches the database", "medium", same_as=INJECTION.title)
NEARLY = INJECTION.but(code="rows = cursor", title="An SQL injection through name")
REASON = "The gateway allows only letters"


def command_for(machine, defect):
    findings = [one for one in machine.findings("--all") if one["title"] == defect.title]
    return [*shlex.split(dismissal_command(msgspec.convert(findings[0], ListedFinding)))[1:-1], REASON]


def reported_by_ci(project, defect=INJECTION):
    ci = project.clone()
    review(ci, reports=[defect])
    return command_for(ci, defect)


def run(machine, command):
    result = machine.quality(*command)
    assert result.code == 0, result.err
    return result.out


def prompts(project):
    return "\n".join(call.prompt for call in project.model.calls)


@pytest.fixture
def command(project):
    project.write({"db.py": padding(2) + SEARCH})
    project.commit()
    return reported_by_ci(project)


@pytest.fixture
def dismissed(project, command):
    """The decision is committed, and no sidecar is."""
    assert "It is now false-positive" in run(project, command)
    project.commit()
    return command[1].partition(".")[0]


@pytest.mark.parametrize(
    "defect",
    [INJECTION, REWORDED, NEARLY, INJECTION.but(code="+ request.name", severity="low")],
    ids=["the same", "named by the reviewer", "nearly the same", "the line before"],
)
def test_it_stays_dismissed_in_a_new_reading(project, dismissed, defect):
    project.write({"db.py": padding(5) + SEARCH})
    review(project, reports=[defect])
    assert REASON in prompts(project)
    finding = listed(project, defect)
    assert finding["state"] == "false-positive" and dismissed in finding["fingerprint"]
    assert commit_and_diff(project)["verdict"] != "regression"


@pytest.mark.parametrize(
    "defect",
    [
        INJECTION.but(title="The cursor is never closed"),
        INJECTION.but(severity="critical"),
        REWORDED.but(severity="critical"),
        INJECTION.but(code="log.info("),
        INJECTION.but(code="cursor.execute(rows.next)"),
    ],
    ids=["another defect", "worse", "named and worse", "an unrelated neighbour", "the mistake again"],
)
def test_what_the_person_did_not_judge_counts(project, dismissed, defect):
    project.edit("db.py", "    log.info(", "    cursor.execute(rows.next)\n    log.info(")
    review(project, reports=[defect])
    assert counting_titles(project) == [defect.title]


@pytest.mark.parametrize(
    "files",
    [
        {"db.py": SEARCH.replace("def search", "def find_orders")},
        {"db.py": SEARCH.replace("execute(query)", "execute(\n        query,\n    )").replace('"', "'")},
        {"db.py": padding(2), "store/orders.py": SEARCH},
        {"store/db.py": padding(2) + SEARCH},
    ],
    ids=["renamed function", "formatted", "moved function", "renamed file"],
)
def test_it_follows_its_code(project, dismissed, files):
    (project.root / "db.py").unlink()
    project.write(files)
    review(project, reports=[REWORDED])
    assert listed(project, REWORDED)["state"] == "false-positive"


def test_it_does_not_reach_a_copy(project, dismissed):
    project.write({"copy/db.py": SEARCH})
    review(project, reports=[INJECTION])
    assert [finding["path"] for finding in project.findings()] == ["copy/db.py"]


def test_it_costs_nothing_once_its_code_is_gone(project, dismissed):
    project.edit("db.py", "cursor.execute(query)", "cursor.run(SEARCH, request.name)")
    review(project)
    assert INJECTION.title not in prompts(project) and REASON not in prompts(project)


def test_it_can_be_dismissed_in_a_clone_that_lacks_the_code(project):
    project.commit()
    branch = project.clone()
    branch.write({"db.py": SEARCH})
    review(branch, reports=[INJECTION])
    run(project, command_for(branch, INJECTION))
    project.write({"db.py": padding(1) + SEARCH})
    review(project, reports=[NEARLY])
    assert listed(project, NEARLY)["state"] == "false-positive"


def test_a_finding_with_no_line_stays_dismissed(project, command):
    unanchored = INJECTION.but(quote="nowhere in the file")
    run(project, reported_by_ci(project, unanchored))
    review(project, reports=[REWORDED])
    assert listed(project, REWORDED)["state"] == "false-positive"


def test_a_finding_at_a_caller_stays_dismissed(project):
    broken = Defect("total(items)", "The caller passes no rate")
    caller = "from prices import total\n\n\ndef pay(items):\n    return total(items) + 1\n"
    project.write({"prices.py": padding(60) + "def total(prices):\n    return sum(prices)\n", "pay.py": caller})
    review(project)
    project.commit()
    project.edit("prices.py", "def total(prices):", "def total(prices, rate):")
    project.commit()

    def report_in(machine, defect):
        def at_the_caller(call):
            [unit] = units_in(call)
            ids = {earlier.title: earlier.id for earlier in earlier_findings(unit)}
            fields = {"path": "pay.py", "quote": defect.code, "line": 5, "title": defect.title, "severity": "high"}
            return {"u1": unit_answer(call, [finding_answer(call, **fields, sameAs=ids.get(defect.same_as))], [])}

        machine.model.answer = at_the_caller
        machine.review()

    ci = project.clone()
    report_in(ci, broken)
    run(project, command_for(ci, broken))
    reworded = broken.but(title="An argument is missing", same_as=broken.title)
    report_in(project, reworded)
    assert (listed(project, reworded)["path"], listed(project, reworded)["state"]) == ("pay.py", "false-positive")


@pytest.mark.parametrize(
    "defect",
    [NEARLY, INJECTION.but(code="+ request.name"), INJECTION.but(title="Possible SQL injection through the name")],
    ids=["another quote", "the line before", "one fingerprint and another claim"],
)
def test_it_reaches_a_review_that_was_there_first(project, command, defect):
    review(project, reports=[defect])
    project.commit()
    run(project, command)
    assert counting_titles(project) == []
    assert project.ask("status")["units"][0]["findings"] == 0
    [kept] = commit_and_diff(project)["delta"]["findings"]["persisting"]
    assert kept["note"] == "false-positive"
    assert [point["findings"] for point in trend_of(project)][-2:] == [1, 0]

    project.git("mv", "db.py", "orders.py")
    review(project)
    assert listed(project, defect)["state"] == "false-positive"


def trend_of(project):
    return [point["coverage"]["code"] for point in project.ask("trend")["points"]]


def test_the_gate_finds_it_among_many_decisions(project, dismissed):
    [file] = (project.root / ".quality/findings").glob("*.json")
    decision = file.read_text()
    file.unlink()
    for number in range(250):
        name = f"{number:064x}"
        project.write({f".quality/findings/{name}.json": decision.replace(file.stem, name).replace("db.py", "x.py")})
    project.commit()
    project.edit("db.py", "rows = cursor", "rows = cursor ")
    review(project, reports=[NEARLY])
    file.write_text(decision)
    project.git("add", file)
    project.git("commit", "-qm", "The decision alone")
    change = commit_and_diff(project)
    assert [finding["note"] for finding in change["delta"]["findings"]["new"]] == ["false-positive"]
    assert change["verdict"] != "regression"


def test_a_local_finding_in_other_words_is_pointed_out_and_joined_by_the_next_review(project, command):
    local = REWORDED.but(same_as=None)
    review(project, reports=[local])
    assert local.title in run(project, command)
    assert counting_titles(project) == [local.title]
    review(project, "--force", reports=[REWORDED])
    assert counting_titles(project) == [] and listed(project, REWORDED)["state"] == "false-positive"


def test_it_does_not_replace_the_decision_on_another_finding_with_its_fingerprint(project, command):
    other = INJECTION.but(title="The cursor is never closed")
    review(project, reports=[other])
    project.ask("triage", listed(project, other)["fingerprint"], "waived", "--reason", "Short-lived")
    run(project, command)
    review(project, "--force", reports=[REWORDED])
    assert (listed(project, other)["state"], listed(project, REWORDED)["state"]) == ("waived", "false-positive")


def test_its_short_id_takes_the_decision_back(project, dismissed):
    project.ask("triage", dismissed, "open", "--reason", "The gateway is gone")
    review(project, reports=[INJECTION])
    assert counting_titles(project) == [INJECTION.title]


def test_a_damaged_command_changes_nothing(project, command):
    result = project.quality(command[0], command[1][:-9], *command[2:])
    assert result.code == 2 and "cut short or changed" in result.err
    result = project.quality(command[0], command[1][:-9])
    assert result.code == 2 and "cut short" in result.err
    assert not (project.root / ".quality").exists()


def test_neither_the_command_nor_the_decision_holds_source_text(project):
    project.write({"a.py": "def greet():\n    banner = 'rosebud-harbour-42'\n"})
    project.commit()
    quoting = Defect("banner = 'rosebud-harbour-42'", "The text rosebud-harbour-42 is fixed")
    command = reported_by_ci(project, quoting)
    assert b"rosebud" not in base64.urlsafe_b64decode(command[1].partition(".")[2] + "==")
    run(project, command)
    [file] = (project.root / ".quality/findings").glob("*.json")
    assert "rosebud" not in file.read_text() and "banner" not in file.read_text()


@pytest.mark.parametrize("path", ["app.py", "web/app.py"], ids=["in place", "renamed"])
def test_a_sensor_finding_stays_dismissed(project, path):
    def scanned(path, above):
        region = {"artifactLocation": {"uri": path}, "region": {"startLine": above.count("\n") + 4}}
        result = {"ruleId": "sqli", "level": "error", "message": {"text": "Tainted query"}}
        results = [result | {"locations": [{"physicalLocation": region}]}]
        sarif = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scan"}}, "results": results}]}
        return {path: above + SEARCH, "scan.sarif": json.dumps(sarif)}

    project.write(scanned("app.py", "") | {".quality/config.toml": '[sensors]\nsecurity_sarif = "scan.sarif"\n'})
    project.commit()
    ci = project.clone()
    ci.write(scanned("app.py", ""))
    review(ci, "--kind", "security")
    run(project, command_for(ci, Defect("", "Tainted query")))
    (project.root / "app.py").unlink()
    project.write(scanned(path, "import os\n"))
    review(project, "--kind", "security")
    assert [(one["sensor"], one["state"]) for one in project.findings("--all")] == [
        ("security-sarif", "false-positive")
    ]
