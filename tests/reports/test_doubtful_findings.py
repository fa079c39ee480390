"""A finding that is unanchored, or is to be rechecked, counts in every reader and is never shown at a false place."""

import json

import jsonschema
import pytest

from tests.support.programs import TOOLS
from tests.support.reviewer import finding, review

SOURCE = "def run(name, text):\n    return eval(name)\n"


def report(project, name, *arguments):
    return project.quality("report", "--format", name, *arguments).out


def sarif_results(project):
    log = json.loads(report(project, "sarif"))
    schema = TOOLS / "sarif-schema" / "sarif-2.1.0-rtm.5.json"
    if schema.exists():
        jsonschema.Draft4Validator(json.loads(schema.read_bytes())).validate(log)
    return log["runs"][0]["results"]


@pytest.mark.parametrize(
    ("level", "path", "whole"),
    [("file", "a.py", "this file"), ("function", "a.py", "run"), ("project", ".", "this project")],
)
def test_an_unanchored_finding_stands_on_its_unit(project, model, level, path, whole):
    project.write({"a.py": SOURCE})
    model.answer = lambda call: review(call, lambda unit: [finding("nowhere at all", 2, path="")], score=95)
    project.review("--level", level)

    gated = project.quality("report", "--fail-on", "high")
    assert gated.code == 1 and "1 finding: 1 high. Unanchored, with no known line: 1." in gated.out
    assert f"`{path}` **(unanchored)**" in gated.out
    [result] = sarif_results(project)
    assert result["locations"] == [{"physicalLocation": {"artifactLocation": {"uri": path}}}]
    assert f"(in {whole}, at no known line)" in result["message"]["text"] and result["properties"]["unanchored"]
    [issue] = json.loads(report(project, "gitlab"))
    assert issue["location"] == {"path": path, "lines": {"begin": 1, "end": 1}}
    assert "at no known line" in issue["description"]
    task = project.quality("findings", "--format", "prompt").out
    assert "Caution: unanchored" in task and "which was not found in the code:\n| nowhere at all" in task


def test_a_finding_to_be_rechecked_keeps_its_alert_and_shows_its_quote_as_earlier_code(project, model):
    project.write({"a.py": SOURCE.replace("eval(name)", "eval(text)")})
    model.answer = lambda call: review(call, lambda unit: [finding("eval(text)", 2)])
    project.review()
    [before] = sarif_results(project)
    [issue_before] = json.loads(report(project, "gitlab"))
    sidecar = project.sidecar("a.py")
    [stored] = sidecar["findings"]
    stored["evidence"] = "eval(name)"
    sidecar["x-findings"][stored["fingerprint"]]["toRecheck"] = True
    project.sidecar_files()[0].write_text(json.dumps(sidecar))

    gated = project.quality("report", "--fail-on", "high")
    assert gated.code == 1 and "`a.py:2` **(to be rechecked)**" in gated.out and "To be rechecked" in gated.out
    [result] = sarif_results(project)
    for field in ("partialFingerprints", "ruleId", "locations"):
        assert result[field] == before[field]
    assert "to be rechecked" in result["message"]["text"] and result["properties"]["toRecheck"]
    [issue] = json.loads(report(project, "gitlab"))
    assert (issue["fingerprint"], issue["location"]) == (issue_before["fingerprint"], issue_before["location"])
    [excerpt] = json.loads(report(project, "json"))["excerpts"].values()
    assert excerpt == {"firstLine": None, "lines": ["eval(name)"]}
    assert "The code before it was edited" in report(project, "html")
    assert "The code before it was edited:\n| eval(name)" in project.quality("findings", "--format", "prompt").out
