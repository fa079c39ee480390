"""A secret that is known by its name, on its way through a review."""

import json
import shutil

import pytest

from quality_studio.source import named_secrets
from tests.support import reviewer

pytestmark = pytest.mark.slow

SECRETS = ("Tr0ub4dor-one", "Tr0ub4dor-two", "w3nt-on-the-next-line", "letmein")
SETTINGS = """\
def first():
    return connect(password="Tr0ub4dor-one")  # BUG


def second():
    return connect(password="Tr0ub4dor-two")  # BUG


SIGNING_SECRET = (
    "w3nt-on-the-next-line"  # BUG
)
ADMIN_PASSWORD = "letmein"  # BUG
"""
LINES = [2, 6, 10, 12]


def repeating_the_value(unit):
    """Reports each marked line as a model does, with the value in its own words too."""
    findings = reviewer.marked(unit)
    for finding in findings:
        value = finding["quote"].split('"')[1]
        finding |= {"title": f"Hard-coded {value}", "problem": f"Anyone can read {value}, and log in."}
    return findings


def secrets_in(text):
    return [secret for secret in SECRETS if secret in text]


def places(project):
    return sorted((finding["line"], finding["fingerprint"]) for finding in project.findings())


def test_a_hard_coded_secret_is_reported_at_its_line_and_is_never_seen(project, model):
    model.answer = lambda call: reviewer.review(call, repeating_the_value)
    project.write({"settings.py": SETTINGS})
    project.review()
    assert [line for line, _ in places(project)] == LINES
    assert not secrets_in(model.calls[0].prompt + json.dumps(project.sidecars()))
    stored = project.sidecars()
    project.review()
    assert project.sidecars() == stored


def test_the_manifests_in_a_digest_are_masked(project, model):
    project.write(
        {
            "a.py": "x = 1\n",
            "pyproject.toml": '[tool.index]\nurl = "https://ci:Tr0ub4dor-one@packages.example/simple"\n',
            "package.json": '{"config": {"deployToken": "Tr0ub4dor-two"}}\n',
            "pom.xml": "<properties><db.password>letmein</db.password></properties>\n",
            "build.gradle": 'credentials {\n  password "w3nt-on-the-next-line"\n}\n',
        }
    )
    project.review("--level", "project")
    prompt = model.calls[0].prompt
    assert "deployToken" in prompt and "<db.password>" in prompt and "packages.example" in prompt
    assert not secrets_in(prompt)


@pytest.fixture
def reviewed_unmasked(project, model, monkeypatch):
    """A clone whose review was made by a version that did not know secrets by their names."""
    model.answer = lambda call: reviewer.review(call, repeating_the_value, summary="It holds Tr0ub4dor-one.")
    project.write({"settings.py": SETTINGS})
    with monkeypatch.context() as patch:
        patch.setattr(named_secrets, "named_spans", lambda text, data: [])
        project.review()
    assert secrets_in(json.dumps(project.sidecars())) == list(SECRETS)
    shutil.rmtree(project.root / ".quality/reports")
    project.commit()
    model.calls.clear()
    model.answer = lambda call: reviewer.review(call, repeating_the_value)
    return project.clone()


def test_a_stored_secret_is_masked_with_no_call_and_its_finding_stays(reviewed_unmasked, model):
    project = reviewed_unmasked
    before = places(project)
    assert not secrets_in(json.dumps([finding["quote"] for finding in project.findings() if finding["line"] != 10]))

    project.review()

    assert not model.calls and not secrets_in(json.dumps(project.sidecars()))
    assert places(project) == before and project.states() == {"settings.py": "fresh"}
    project.write({"settings.py": "import os\n" + SETTINGS})
    assert places(project) == [(line + 1, fingerprint) for line, fingerprint in before]
    assert not any(finding.get("toRecheck") for finding in project.findings())


@pytest.mark.parametrize("arguments", [(), ("--force",)])
def test_a_stale_review_keeps_its_findings_and_sends_no_stored_secret(reviewed_unmasked, model, arguments):
    project = reviewed_unmasked
    before = places(project)
    project.write({"settings.py": "import os\n" + SETTINGS})

    project.review(*arguments)

    assert not secrets_in(model.calls[0].prompt + json.dumps(project.sidecars()))
    assert places(project) == [(line + 1, fingerprint) for line, fingerprint in before]


def test_a_stored_secret_that_has_left_the_code_is_not_sent(reviewed_unmasked, model):
    project = reviewed_unmasked
    project.write({"settings.py": "import os\n\nADMIN_PASSWORD = os.environ['PW']\n"})
    project.review()
    assert not secrets_in(model.calls[0].prompt + json.dumps(project.sidecars()))
