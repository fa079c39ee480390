"""Each format, read by what will read it."""

import json
import random
import re
import subprocess
import sys
import zlib

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from quality_studio.reports import html, markdown, sarif, sarif_log
from quality_studio.reports.registry import FORMAT_NAMES, load_format
from quality_studio.reports.report import Report
from quality_studio.system.text import one_line, printable
from tests.support.browser import chromium
from tests.support.programs import TOOLS
from tests.support.reviewer import finding, review
from tests.support.studio import Served

MARKUP = "</pre><script>document.title=1</script><img src=x> ![i](x) [l](y) @octocat #1 a|b `c` www.example.test"
ODD = "a b#[x](y)%41é@octocat.py"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def odd(project, model):
    def find(unit):
        loud = finding("y = 2", 2, title=MARKUP, problem=MARKUP + "\n\n# H", fix="```")
        return [loud, finding("z = 3", 3, severity="low")] if unit.path == ODD else []

    model.answer = lambda call: review(call, find)
    project.write({ODD: f"# {MARKUP}\ny = 2\nz = 3\n", "lib/b.py": "b = 1\n"})
    project.commit()
    project.review()
    project.ask("triage", project.findings()[-1]["fingerprint"], "false-positive", "--reason", "No")
    project.commit()
    return project


def output(project, format, *arguments):
    return project.quality("report", "--format", format, *arguments).out


def sarif_run(project, *arguments):
    [run] = json.loads(output(project, "sarif", *arguments))["runs"]
    return run


@pytest.mark.programs
def test_the_command_line_lists_the_formats_without_importing_their_renderers():
    script = "import sys, quality_studio.cli.main as cli; cli.make_app(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in modules if name.startswith("quality_studio.reports.")] == [
        "quality_studio.reports.registry"
    ]


@pytest.mark.programs
def test_the_server_offers_every_format_and_writes_what_the_command_line_writes(odd):
    with Served(odd) as server:
        assert [row["name"] for row in server.get("/report/formats")] == list(FORMAT_NAMES)
        for name in FORMAT_NAMES:
            report_format = load_format(name)
            response = server.client.get("/report", params={"format": name})
            assert response.headers["content-type"].partition(";")[0] == report_format.media_type
            assert response.headers["content-disposition"].endswith(f'.{report_format.extension}"')
            if not report_format.shows_trend:
                assert response.content.decode() == output(odd, name)
        server.get("/report", status=400, format="registry")


def test_markup_stays_text_in_markdown(odd):
    text = output(odd, "markdown")
    page = PARSER.render(text)
    assert not re.search("<(script|img|a|h1|pre)\\b", page)
    assert not re.search(r"@octocat|#1|www\.", page)
    assert "[l](y) @octocat #1 a|b `c`" in page.replace("\u2060", "")


@given(st.text(st.sampled_from([*"\\`*_[]()<>&|~!#@:/.;=$- \n\r\x1b\u202ea1", "é"])))
def test_any_text_stays_in_its_table_cell_as_it_was_written(text):
    tokens = PARSER.parse(f"| a | b |\n|---|---|\n| x{markdown.text(text)}x | end |\n")
    *_, cell, last = (token for token in tokens if token.type == "inline")
    assert last.content == "end" and {child.type for child in cell.children} == {"text"}
    shown = "".join(child.content for child in cell.children).replace("\u2060", "")
    assert shown == f"x{printable(one_line(text, 400))}x"


def test_a_finding_in_a_brief_row_of_the_page_still_names_its_sensor(odd, monkeypatch):
    report = msgspec.json.decode(output(odd, "json"), type=Report)
    monkeypatch.setattr(html, "DETAILED", 0)
    assert "reported by ruff" in html.render(replace(report, findings=[replace(report.findings[0], sensor="ruff")]))


def test_every_format_for_people_and_sarif_are_bounded_and_say_what_they_leave_out(odd, monkeypatch):
    small, chance = msgspec.json.decode(output(odd, "json"), type=Report), random.Random(1)
    many = [
        replace(small.findings[0], fingerprint=f"sha256:{chance.randbytes(32).hex()}", title="😀<" * 200)
        for _ in range(2500)
    ]
    large = replace(small, findings=many, notes=["<" * 900] * 100)
    text = markdown.render(large)
    assert 50_000 < len(text.encode()) <= markdown.MAX_BYTES
    assert f"Left out: {2500 - text.count('- **high**'):,} more findings" in text
    assert "Left out: 500 more findings" in html.render(large)
    monkeypatch.setattr(sarif_log, "MAX_COMPRESSED_BYTES", 100_000)
    text = sarif.render(large)
    kept = len(json.loads(text)["runs"][0]["results"])
    assert kept and len(zlib.compress(text.encode())) <= 100_000
    assert f"GitHub's limits: {2500 - kept:,} findings" in text


@pytest.mark.programs
def test_the_page_needs_no_script_makes_no_request_and_keeps_markup_as_text(odd, tmp_path):
    file = tmp_path / "report.html"
    output(odd, "html", "--output", file)
    with chromium() as browser:
        page, requests, complaints = browser.new_page(viewport={"width": 380, "height": 800}), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(file.as_uri())
        assert (requests, complaints) == ([file.as_uri()], [])
        assert page.locator("script, img, a").count() == 0
        assert page.inner_text("article h3").strip() == MARKUP
        assert page.inner_text("pre .meant") == "y = 2" and MARKUP in page.inner_text("pre")
        assert page.locator(".trend path.grade").get_attribute("d").startswith("M50")  # no score before the review
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        light = page.evaluate("getComputedStyle(document.body).color")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).color") != light


def test_sarif_is_valid(odd):
    schema = TOOLS / "sarif-schema" / "sarif-2.1.0-rtm.5.json"
    if not schema.exists():
        pytest.skip("the SARIF schema is not in the test tools (see tools/sensors/sarif-schema)")
    odd.review("--kind", "security")
    log = json.loads(output(odd, "sarif", "--fail-on", "high"))
    jsonschema.Draft4Validator(json.loads(schema.read_bytes())).validate(log)
    code, security = log["runs"]
    assert [run["automationDetails"]["id"] for run in log["runs"]] == [
        "quality-studio/code/",
        "quality-studio/security/",
    ]
    assert [run["invocations"][0]["executionSuccessful"] for run in (code, security)] == [True, False]
    rule = security["tool"]["driver"]["rules"][security["results"][0]["ruleIndex"]]
    assert (rule["id"], rule["properties"]["security-severity"]) == (security["results"][0]["ruleId"], "8.0")


def test_sarif_reads_back_through_the_sensor_without_dismissed_findings(odd):
    odd.write({".quality/config.toml": '[sensors]\nsarif = ["out.sarif"]\n'})
    output(odd, "sarif", "--output", "out.sarif")
    [sensor] = odd.ask("sensors", "run", "sarif")["sensors"]
    assert [(item["path"], item["line"], item["severity"]) for item in sensor["findings"]] == [(ODD, 2, "high")]


def test_alerts_keep_their_identity_when_lines_move(odd):
    [result], [issue] = sarif_run(odd)["results"], json.loads(output(odd, "gitlab"))
    assert (issue["severity"], issue["location"]) == ("critical", {"path": ODD, "lines": {"begin": 2, "end": 2}})
    odd.edit(ODD, "y = 2", "x = 1\ny = 2")
    [moved], [moved_issue] = sarif_run(odd)["results"], json.loads(output(odd, "gitlab"))
    assert (moved["partialFingerprints"], moved["ruleId"]) == (result["partialFingerprints"], result["ruleId"])
    assert (moved_issue["fingerprint"], moved_issue["location"]["lines"]["begin"]) == (issue["fingerprint"], 3)


def test_sarif_that_may_lack_findings_cannot_close_alerts(odd):
    def successful(*arguments):
        return sarif_run(odd, *arguments)["invocations"][0]["executionSuccessful"]

    assert successful() and not successful("--kind", "performance")
    assert sarif_run(odd, "lib")["automationDetails"] != sarif_run(odd)["automationDetails"]
    assert sarif_run(odd, ".", "lib")["automationDetails"] == sarif_run(odd)["automationDetails"]
    capped = odd.review("--force", "--max-tokens", "1", code=3)["runId"]
    assert not successful("--run", capped)
    odd.sidecar_files()[0].write_text("{")
    assert not successful()
