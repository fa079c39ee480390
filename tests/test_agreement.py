"""Every interface says the same of a finding: where it is, what state it is in, and whether it counts."""

import asyncio
import json
import re
import sys
from dataclasses import dataclass, replace

import msgspec
import pytest
from mcp import Client, StdioServerParameters

from quality_studio import api
from quality_studio.reports.registry import FORMAT_NAMES
from tests.support.programs import use_environment
from tests.support.project import Project
from tests.support.reviewer import finding, review, units_in
from tests.support.stand_in import StandIn
from tests.support.studio import Served

pytestmark = pytest.mark.programs


@dataclass(frozen=True)
class Facts:
    place: str
    state: str = "open"
    counts: bool = True
    labels: tuple[str, ...] = ()


# By title. Each is reported on line 2 of the file that has its name.
EXPECTED = {
    "open": Facts("open.py:2"),
    "accepted": Facts("accepted.py:2", state="accepted", labels=("accepted",)),
    "waived": Facts("waived.py:2", state="waived", counts=False, labels=("waived",)),
    "wrong": Facts("wrong.py:2", state="false-positive", counts=False, labels=("false-positive",)),
    "refuted": Facts("refuted.py:2", counts=False, labels=("refuted",)),
    "unanchored": Facts("unanchored.py", labels=("unanchored",)),
    "shifted": Facts("shifted.py:5", labels=("stale",)),
    "edited": Facts("edited.py:2", labels=("stale", "to be rechecked")),
    "deleted": Facts("deleted.py", counts=False, labels=("stale", "code gone")),
    "moved": Facts("new_name.py:2"),
    "moved_module": Facts("new_name.py:3", labels=("stale",)),
    "moved_project": Facts("new_name.py:4", labels=("stale",)),
}
COUNTING = {title: facts for title, facts in EXPECTED.items() if facts.counts}
NOT_COUNTED = {"waived": 1, "false-positive": 1, "refuted": 1, "code gone": 1}
FILES = ("open", "accepted", "waived", "wrong", "refuted", "unanchored", "shifted", "edited", "deleted", "moved")


def defect(title):
    return f"{title}_ratio = {title}_total / 0"


def report_one_defect(unit):
    title = unit.path.removesuffix(".py")
    if title == "unanchored":
        return [finding("nothing like this is there", 2, title=title, severity="medium")]
    severity = "high" if title == "refuted" else "medium"  # only a high finding is verified
    return [finding(defect(title), 2, title=title, severity=severity)]


def review_or_refute(call):
    if units_in(call):
        return review(call, report_one_defect)
    return {"f1": {"verdict": "refuted", "reason": "It is never reached."}}


def review_aggregate(project, level, line):
    title = f"moved_{level}"
    reported = finding(defect(title), line, title=title, path="moved.py", severity="medium")
    project.model.answer = lambda call: review(call, lambda unit: [reported])
    project.review("--level", level)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with StandIn(review_or_refute) as model:
        project = Project(tmp_path_factory.mktemp("agreement"), model)
        for title in FILES:
            lines = [f"{title}_total = 1", defect(title)]
            if title == "moved":
                lines += [defect("moved_module"), defect("moved_project")]
            if title == "deleted":
                lines = ["def ratio(deleted_total):", "    " + defect(title), "KEPT = 1"]
            project.write({f"{title}.py": "\n".join(lines) + "\n"})
        project.review("--verify")
        review_aggregate(project, "module", 3)
        review_aggregate(project, "project", 4)
        for listed in project.findings():
            state = EXPECTED[listed["title"]].state
            if state != "open":
                project.ask("triage", listed["fingerprint"], state, "--reason", "We looked.")
        project.commit()
        project.write({"shifted.py": "import os\n\n\n" + project.read("shifted.py")})
        project.edit("edited.py", "edited_total / 0", "edited_total / 0.0 + 1")
        project.edit("edited.py", "edited_ratio", "share")
        project.write({"deleted.py": "KEPT = 1\n"})
        project.git("mv", "moved.py", "new_name.py")
        yield project


@pytest.fixture(scope="module")
def studio(project):
    with Served(project) as served:
        yield served


def place_of(listed):
    if listed["line"]:
        return f"{listed['path']}:{listed['line']}"
    return listed["path"]


def by_title(findings):
    titled = {listed["title"]: listed for listed in findings}
    assert len(titled) == len(findings)
    return titled


def assert_agrees(everything, counting):
    """Checks an interface whose findings have no labels, and which tells what counts by leaving the others out."""
    counting_titles = by_title(counting)
    facts = {}
    for title, listed in by_title(everything).items():
        facts[title] = Facts(place_of(listed), listed["state"], counts=title in counting_titles)
    assert facts == {title: replace(expected, labels=()) for title, expected in EXPECTED.items()}
    assert counting_titles.keys() == COUNTING.keys()


def facts_from_http(findings):
    facts = {}
    for title, listed in by_title(findings).items():
        assert listed["place"] == place_of(listed)
        labels = tuple(label["name"] for label in listed["labels"])
        facts[title] = Facts(listed["place"], listed["state"], counts=listed["counts"], labels=labels)
    return facts


def printed_findings(project, *flags):
    """Returns the place, the short id and the labels that `quality findings` prints, by title."""
    printed = {}
    text = project.quality("findings", *flags).out
    for place, title, tags in re.findall(r"^(\S+)  \w+  (\w+)\n(?:.+\n)*?  ([0-9a-f]{12} · .*)", text, re.MULTILINE):
        short_id, _aspect, *rest = tags.split(" · ")
        labels = tuple(tag.partition(":")[0] for tag in rest if not re.fullmatch(r"\w+ review", tag))
        printed[title] = {"place": place, "shortId": short_id, "labels": labels}
    return printed


def test_the_command_lines_text(project):
    printed = printed_findings(project, "--all")
    assert printed.keys() == EXPECTED.keys()
    for title, expected in EXPECTED.items():
        assert (printed[title]["place"], printed[title]["labels"]) == (expected.place, expected.labels)
    assert printed_findings(project).keys() == COUNTING.keys()


def test_the_command_lines_json(project):
    assert_agrees(project.findings("--all"), project.findings())


def test_the_python_api(project, monkeypatch):
    use_environment(monkeypatch, project.env)
    everything = api.findings(project.root, everything=True)
    assert_agrees(msgspec.to_builtins(everything), msgspec.to_builtins(api.findings(project.root)))
    assert {listed.title for listed in everything if listed.counts} == COUNTING.keys()


def test_the_http_list(project, studio):
    everything = studio.get("/findings", show="all")["findings"]
    assert facts_from_http(everything) == EXPECTED
    assert facts_from_http(studio.get("/findings")["findings"]) == COUNTING
    printed = printed_findings(project, "--all")
    for listed in everything:
        assert listed["shortId"] == printed[listed["title"]]["shortId"]


def test_the_http_units(project, studio):
    findings = []
    for path in project.states():
        findings += studio.get("/unit", id=f"file:{path}")["findings"]
    assert facts_from_http(findings) == EXPECTED
    for level in ("module", "project"):
        title = f"moved_{level}"
        assert facts_from_http(studio.get("/unit", id=f"{level}:.")["findings"]) == {title: EXPECTED[title]}


def test_mcp(project):
    async def ask(client, tool, **arguments):
        result = await client.call_tool(tool, arguments)
        return json.loads(result.content[0].text)

    async def session(paths):
        arguments = ["-m", "quality_studio", "mcp", "--repo", str(project.root)]
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=project.env)) as client:
            everything = (await ask(client, "list_findings", everything=True))["findings"]["items"]
            assert_agrees(everything, (await ask(client, "list_findings"))["findings"]["items"])
            counting = []
            dismissed = []
            for path in paths:
                about = await ask(client, "about_file", path=path)
                counting += about["findings"]["items"]
                dismissed += about["dismissed"]["items"]
            assert_agrees(everything, counting)
            assert by_title(dismissed).keys() == {"waived", "wrong", "refuted"}
            assert all(listed in everything for listed in counting + dismissed)

    asyncio.run(session(list(project.states())))


def places_in_markdown(text):
    rows = re.findall(r"^- \*\*\w+\*\* `(\S+)`(?: \*\*\(.*?\)\*\*)* (\S+) \(", text, re.MULTILINE)
    return [(title.replace("\\", ""), place) for place, title in rows]


def places_in_html(text):
    return re.findall(r"<h3>(\w+).*</h3>\s*<div class=\"quiet\"><code>(.*?)</code>", text)


def places_in_json(text):
    return [(listed["title"], place_of(listed)) for listed in json.loads(text)["findings"]]


def places_in_sarif(text):
    [run] = json.loads(text)["runs"]
    places = []
    for result in run["results"]:
        location = result["locations"][0]["physicalLocation"]
        place = location["artifactLocation"]["uri"]
        if "region" in location:
            place += f":{location['region']['startLine']}"
        places.append((result["message"]["text"].split()[0], place))
    return places


def places_in_gitlab(text):
    places = []
    for issue in json.loads(text):
        location = issue["location"]
        place = location["path"]
        if "at no known line" not in issue["description"]:
            place += f":{location['lines']['begin']}"
        places.append((issue["description"].split()[0], place))
    return places


# Each returns the title and the place of the findings that a report lists. A new format needs one too.
READERS = {
    "markdown": places_in_markdown,
    "html": places_in_html,
    "json": places_in_json,
    "sarif": places_in_sarif,
    "gitlab": places_in_gitlab,
}


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_a_report_lists_the_findings_that_count(project, studio, name):
    expected = sorted((title, facts.place) for title, facts in COUNTING.items())
    assert sorted(READERS[name](project.quality("report", "--format", name).out)) == expected
    assert sorted(READERS[name](studio.client.get("/report", params={"format": name}).text)) == expected


def test_the_reports_that_show_states_show_the_same(project):
    for listed in json.loads(project.quality("report", "--format", "json").out)["findings"]:
        assert listed["state"] == EXPECTED[listed["title"]].state
    page = project.quality("report", "--format", "html").out
    for title, expected in COUNTING.items():
        [tags] = re.findall(rf"<h3>{title}\b(.*)</h3>", page)
        assert tuple(re.findall(r"<span[^>]*>([^:<]*)", tags)) == expected.labels


def test_a_report_tells_a_finding_on_deleted_code_from_an_unanchored_one(project):
    assert json.loads(project.quality("report", "--format", "json").out)["notCounted"] == NOT_COUNTED
    for name in ("markdown", "html"):
        text = project.quality("report", "--format", name).out
        assert "1 code gone" in text and "Unanchored, with no known line: 1." in text


def test_a_runs_page_counts_as_the_command_line_does(project, studio):
    first = project.ask("runs", "list")["runs"][-1]["runId"]
    units = studio.get(f"/runs/{first}")["units"]
    printed = project.quality("runs", "show", first).out
    for unit in units:
        [listed] = unit["findings"]
        number = 0 if listed["title"] == "refuted" else 1  # the rest came after the run
        assert (listed["counts"], unit["findingCount"], unit["newCount"]) == (bool(number), number, number)
        assert re.search(
            rf"^{unit['path']} +reviewed +\d+( \(\d+ as reviewed\))? +{number}\b", printed, re.MULTILINE
        ), printed
    assert len(units) == len(FILES)
