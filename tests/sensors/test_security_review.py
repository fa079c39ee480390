import base64
import functools
import json
import os
import shutil
import tarfile
import threading
import zlib
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from unittest import mock

import pytest

from quality_studio.source.gitleaks import release
from tests.support.reviewer import finding, review
from tests.support.shared import assert_valid_sidecars

# Only gitleaks knows this for a secret: it has no well-known shape.
SECRET = "q7Rz9Xw2Lm4Kp8Vn" + "3Tb6Yc1Hd5Jf0Gs"
LEAK = f'api_key = "{SECRET}"  # BUG(low)\n'
FILLER = "".join(f"def step_{n}(value):\n    return value * {n}\n\n\n" for n in range(120))
ROUTES = """\
from flask import Flask

app = Flask(__name__)


@app.post("/orders")
def order():
    return "ok"
"""


@pytest.fixture
def guarded(project, gitleaks):
    project.ask("sensors", "install", "--from", gitleaks)
    return project


def secure(project, *arguments):
    return project.review("--kind", "security", *arguments)


def scores(project, *arguments):
    return {unit["path"]: unit["score"] for unit in project.ask("status", "--kind", "security", *arguments)["units"]}


def scanned(project):
    [report] = project.ask("sensors", "run", "gitleaks")["sensors"]
    return report


def is_usable(project):
    with mock.patch.dict(os.environ, project.env, clear=True):
        return release.is_usable()


@pytest.mark.programs
def test_the_release_is_installed_from_an_archive_and_checked_before_every_use(project, gitleaks, tmp_path):
    project.write({"a.py": LEAK})
    with tarfile.open(tmp_path / "release.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(gitleaks, "gitleaks")
    (tmp_path / "other").write_bytes(b"#!/bin/sh\n")
    server = HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for name in ("other", "absent"):
        assert project.ask("sensors", "install", "--from", f"{url}/{name}", code=2)["error"]["code"] == "install-failed"
    assert project.ask("sensors", "install", code=2)["error"]["code"] == "no-consent"
    assert "not installed" in scanned(project)["unavailableReason"]
    assert not is_usable(project)
    installed = Path(project.ask("sensors", "install", "--from", f"{url}/release.tar.gz")["path"])
    server.shutdown()
    assert [item["line"] for item in scanned(project)["findings"]] == [1]
    assert is_usable(project)
    installed.write_bytes(installed.read_bytes() + b"\0")
    assert "checksum" in scanned(project)["unavailableReason"]
    assert not is_usable(project)


def test_nothing_in_a_repository_makes_gitleaks_look_away(guarded):
    hiding = {
        "allowed.py": LEAK.replace("BUG(low)", "gitleaks:allow"),
        "ignored.py": LEAK,
        "jquery-setup.js": LEAK,
        "wide.py": LEAK.encode("utf-16"),
        "magic.py": "%PDF-1.4\n" + LEAK,
        "encoded.py": f'blob = "{base64.b64encode(LEAK.encode()).decode()}"\n',
        "deploy/values.yaml": f"api_key: {SECRET}\n",
        ".env": f"API_KEY={SECRET}\n",
    }
    guarded.write(hiding | {".gitleaks.toml": "[allowlist]\npaths = ['.*']\n", "logo.dat": b"\0\1"})
    guarded.write({".gitleaksignore": "ignored.py:generic-api-key:1\n", ".gitignore": "out\n", "out/x.py": LEAK})
    report = scanned(guarded)
    assert report["available"] and "logo.dat" not in report["covered"]
    assert {item["path"] for item in report["findings"]} == set(hiding)


def test_a_source_too_large_to_review_is_scanned_and_a_huge_binary_is_no_gap(guarded):
    guarded.write({"large.py": LEAK + "\n" * 2_000_000, "weights.bin": b"\0" * 32_000_001})
    report = scanned(guarded)
    assert (report["available"], [item["path"] for item in report["findings"]]) == (True, ["large.py"])
    guarded.write({"weights.bin": b"1\n" * 16_000_001})
    assert "32 MB" in scanned(guarded)["notCovered"]["weights.bin"]


def test_a_time_out_is_unavailable(guarded):
    guarded.write({"a.py": LEAK})
    settings = Path(guarded.env["HOME"], "settings")
    settings.mkdir()
    (settings / "config.toml").write_text("[sensors]\ntimeout = 0.001\n")
    guarded.env["QUALITY_CONFIG_DIR"] = str(settings)
    assert "did not finish" in scanned(guarded)["unavailableReason"]


def test_a_repository_cannot_switch_a_sensor_off(guarded):
    guarded.write({"a.py": LEAK, ".quality/config.toml": '[sensors]\ndisabled = ["gitleaks"]\n'})
    secure(guarded)
    assert scores(guarded) == {"a.py": 59}


def test_a_secret_appears_nowhere(guarded, model):
    guarded.write({"a.py": FILLER + LEAK, "values.yaml": f"api_key: {SECRET}\n", "pyproject.toml": LEAK})
    guarded.commit()
    shown = [guarded.quality("estimate", "--show-prompts", "--level", "all")]
    guarded.review("--level", "all", "--verify")
    secure(guarded, "--level", "all")
    shown += (guarded.quality(*command) for command in (["findings", "--all"], ["sensors", "run"], ["runs", "show"]))
    guarded.commit()
    cache = Path(guarded.env["HOME"], ".cache")
    stored = [file.read_bytes() for file in (*cache.rglob("*"), *guarded.root.glob(".quality/**/*")) if file.is_file()]
    stored += (zlib.decompress(file.read_bytes()) for file in cache.glob("**/texts/*/*"))
    shutil.rmtree(cache)
    guarded.edit("a.py", LEAK, "")
    guarded.review()
    assert '-|api_key = "[MASKED]' in model.calls[-1].prompt
    texts = [*(call.text for call in model.calls), *(result.out + result.err for result in shown)]
    assert not any(SECRET[:12] in text for text in texts) and not any(SECRET[:12].encode() in data for data in stored)


def test_a_finding_on_a_masked_line_survives_a_machine_without_gitleaks(guarded, model):
    guarded.write({"a.py": FILLER + LEAK})
    guarded.review()
    [before] = guarded.findings()
    guarded.commit()
    clone = guarded.clone()
    clone.write({"a.py": "import os\n" + FILLER + LEAK})
    [after] = clone.findings()
    assert (after["line"], after["quote"]) == (before["line"] + 1, before["quote"])


def test_the_verdict_caps_the_grade_until_a_run_renews_it(guarded, model):
    guarded.write({"src/a.py": LEAK, "src/clean.py": "x = 1\n"})
    secure(guarded)
    assert "gitleaks:generic-api-key (high)" in model.calls[0].prompt
    sidecar = guarded.sidecar("src/a.py", "security")
    assert (sidecar["grade"]["score"], sidecar["x-agent-grade"]["score"]) == (59, 85)
    assert sidecar["security"]["verdict"] == "block" and len(sidecar["findings"]) == 1
    assert "block from gitleaks" in guarded.quality("status", "--kind", "security").out
    for item in guarded.findings():
        guarded.ask("triage", item["fingerprint"], "false-positive", "--reason", "A dummy", "--until", "2999-01-01")
    assert scores(guarded) == {"src/a.py": 59, "src/clean.py": 95}
    guarded.commit()
    guarded.git("mv", "src", "lib")
    assert guarded.ask("review", "--kind", "security")["operations"] == 0
    assert scores(guarded) == {"lib/a.py": 90, "lib/clean.py": 95}
    assert_valid_sidecars(guarded.sidecars())
    for file in guarded.root.glob(".quality/findings/*.json"):
        file.write_text(file.read_text().replace("2999", "2020"))
    assert scores(guarded)["lib/a.py"] == 59


def test_a_waiver_does_not_pass_to_another_secret(guarded):
    guarded.write({"a.py": LEAK})
    [found] = scanned(guarded)["findings"]
    guarded.ask("triage", found["fingerprint"][7:17], "waived", "--reason", "A dummy")
    guarded.write({"a.py": "\n\n" + LEAK})
    assert scanned(guarded)["findings"][0]["state"] == "waived"
    guarded.edit("a.py", SECRET, SECRET[::-1])
    assert scanned(guarded)["findings"][0]["state"] == "open"


def test_installing_a_sensor_later_pays_only_for_what_it_finds(project, model, gitleaks):
    project.write({"a/leak.py": LEAK.replace("BUG(low)", ""), "b/clean.py": "x = 1\n"})
    assert any("gitleaks is unavailable" in note for note in project.ask("estimate", "--kind", "security")["notes"])
    assert secure(project)["state"] == "done"
    assert scores(project) == {"a/leak.py": 59, "b/clean.py": 59}
    assert_valid_sidecars(project.sidecars())
    project.ask("sensors", "install", "--from", gitleaks)
    run = secure(project)
    assert (run["counts"]["reviewed"], run["counts"]["skippedFresh"]) == (1, 1)
    assert scores(project) == {"a/leak.py": 59, "b/clean.py": 95}
    project.commit()
    clone = project.clone()
    assert secure(clone)["operations"] == 0 and scores(clone) == scores(project)


def test_evidence_about_other_files_reaches_module_and_project(guarded):
    guarded.write({"app/pyproject.toml": "[project]\n", "app/main.py": "def run():\n    pass\n"})
    secure(guarded, "--level", "all")
    guarded.write({"app/values.yaml": f"api_key: {SECRET}\n"})
    assert secure(guarded, "--level", "all")["counts"]["reviewed"] == 2
    verdicts = {item["unit"]["level"]: item["security"]["verdict"] for item in guarded.sidecars()}
    assert verdicts == {"project": "block", "module": "block", "namespace": "pass", "file": "pass", "function": "pass"}
    assert [(item["path"], item["sensor"]) for item in guarded.findings()] == [("app/values.yaml", "gitleaks")]
    assert_valid_sidecars(guarded.sidecars())


def test_a_file_that_changes_after_the_scan_does_not_pass(guarded, model):
    def edit_the_other(call):
        guarded.write({path: LEAK for path in ("a/x.py", "b/x.py") if path not in call.prompt})
        model.answer = review
        return review(call)

    guarded.write({"a/x.py": "x = 1\n", "b/x.py": "y = 2\n"})
    model.answer = edit_the_other
    secure(guarded, "--jobs", "1")
    assert sorted(scores(guarded).values()) == [59, 95] and SECRET not in model.calls[1].prompt


def test_boundaries_reach_the_prompt_and_the_inventory(project, model):
    project.write({"app.py": ROUTES})
    secure(project)
    assert "entry point, http POST /orders, authentication unknown" in model.calls[0].prompt
    [boundary] = json.loads(project.read(".quality/boundaries/inventory.json"))["boundaries"]
    assert project.ask("sensors", "boundaries")["boundaries"] == [boundary]


def test_code_reviews_get_bounded_facts_and_keep_the_agents_grade(project, model):
    results = [
        {
            "ruleId": f"R{line}",
            "level": "error",
            "message": {"text": "Bad"},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": line}}}],
        }
        for line in range(1, 300)
    ]
    sarif = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}
    project.write({"a.py": FILLER, ".quality/config.toml": '[sensors]\nsarif = "lint.sarif"\n'})
    project.write({"lint.sarif": json.dumps(sarif), "lcov.info": "SF:a.py\nDA:1,1\nDA:2,0\nend_of_record\n"})
    model.answer = lambda call: review(call, lambda unit: [finding("return value * 7", severity="low")])
    project.review()
    prompt = model.calls[0].prompt
    assert (
        prompt.count("sarif:R") == 8
        and "291 more tool findings" in prompt
        and "tests run 1 of 2 lines; not 2" in prompt
    )
    sidecar = project.sidecar("a.py")
    assert sidecar["grade"]["score"] == 85 and len(sidecar["findings"]) == 1 and "security" not in sidecar
    assert_valid_sidecars([sidecar])


def test_a_dismissed_secret_in_a_file_that_is_no_unit_stays_dismissed_after_a_rename(guarded):
    guarded.write({"a.yml": f'api_key: "{SECRET}"\n'})
    [found] = scanned(guarded)["findings"]
    guarded.ask("triage", found["fingerprint"], "false-positive", "--reason", "A dummy")
    (guarded.root / "a.yml").rename(guarded.root / "b.yml")
    guarded.write({"c.yml": f'api_key: "{SECRET[::-1]}"\n'})
    states = {found["path"]: found["state"] for found in scanned(guarded)["findings"]}
    assert states == {"b.yml": "false-positive", "c.yml": "open"}


def test_a_change_starts_from_the_agents_own_score_and_hides_no_new_evidence(project, model, gitleaks):
    project.write({"a.py": LEAK + FILLER})
    secure(project)
    project.edit("a.py", "* 60", "* 6")
    secure(project)
    assert "Last review: 85" in model.calls[-1].prompt
    project.ask("sensors", "install", "--from", gitleaks)
    project.edit("a.py", "* 70", "* 7")
    secure(project)
    assert "line 1 gitleaks:" in model.calls[-1].prompt


@pytest.mark.parametrize("name", ["a.py", "renamed.py"])
def test_a_secret_that_was_quoted_before_gitleaks_came_is_not_copied_again(project, gitleaks, name):
    project.write({"a.py": LEAK})
    project.review()
    shutil.rmtree(project.root / ".quality/reports")
    project.ask("sensors", "install", "--from", gitleaks)
    (project.root / "a.py").rename(project.root / name)
    run = project.review()
    assert run["counts"]["reviewed"] == 0 and SECRET not in json.dumps(run)
    [found] = project.findings()
    project.ask("triage", found["fingerprint"], "waived", "--reason", f"{SECRET} is a dummy")
    assert [file for file in project.root.rglob("*.json") if SECRET in file.read_text()] == []


BARE = f'print("{SECRET}")  # BUG\n'  # gitleaks sees no secret here, so it is masked only once it is known
FILLER = "".join(f"def step_{n}(value):\n    return value * {n}\n\n\n" for n in range(120))


@pytest.mark.parametrize("kinds", ["code", "security"])
@pytest.mark.parametrize("edited", [FILLER, FILLER + BARE + "x = 1\n"], ids=["removed", "kept"])
def test_a_secret_that_is_known_from_a_guideline_alone_is_sent_nowhere(project, gitleaks, kinds, edited):
    project.write({"a.py": FILLER + BARE, ".quality/inputs/keys.md": f"---\nkinds: [{kinds}]\n---\nNever:\n{LEAK}"})
    project.review()
    project.ask("sensors", "install", "--from", gitleaks)
    project.write({"a.py": edited})
    assert SECRET not in json.dumps(project.ask("estimate", "--show-prompts"))


@pytest.mark.parametrize("name", ["a.py", "renamed.py"])
def test_a_secret_that_is_known_from_another_task_is_taken_out_of_a_standing_review(project, gitleaks, name):
    project.write({"a.py": BARE, "b.py": LEAK})
    project.review()
    project.ask("sensors", "install", "--from", gitleaks)
    (project.root / "a.py").rename(project.root / name)
    project.write({"b.py": LEAK + "x = 1\n"})
    project.review()
    assert SECRET not in json.dumps(project.sidecars())


def test_a_secret_that_is_known_from_a_later_finding_is_masked_in_an_earlier_one(project, gitleaks):
    project.write({"a.py": BARE, "z/b.py": LEAK})
    project.review("a.py")
    project.review("--level", "namespace", "z")
    project.write({"a.py": BARE + "x = 1\n"})
    project.ask("sensors", "install", "--from", gitleaks)
    findings = project.findings()
    assert len(findings) == 2 and SECRET not in json.dumps(findings)


@pytest.mark.parametrize("why", ["uninstalled", "switched off"])
def test_a_sensor_that_did_not_look_again_resolves_nothing(project, gitleaks, why):
    installed = Path(project.ask("sensors", "install", "--from", gitleaks)["path"])
    project.write({"a.py": LEAK.replace("  # BUG(low)", "")})
    first = secure(project)
    assert [item["sensor"] for item in first["units"][0]["findings"]] == ["gitleaks"]
    if why == "uninstalled":
        installed.unlink()
    else:
        settings = Path(project.env["HOME"], "settings")
        settings.mkdir()
        (settings / "config.toml").write_text('[sensors]\ndisabled = ["gitleaks"]\n')
        project.env["QUALITY_CONFIG_DIR"] = str(settings)
    project.edit("a.py", "api_key", "import os\n\napi_key")
    second = secure(project)
    project.ask("runs", "pin", first["runId"])
    compared = project.ask("runs", "compare", second["runId"])
    assert (second["units"][0].get("resolved", []), compared["resolved"]) == ([], [])
