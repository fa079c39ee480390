"""What a verifier is shown, and what becomes of a severity that it lowers."""

import pytest

from tests.identity.scripted import Defect, commit_and_diff, id_of, listed, padding, report_fails_on_high, review

pytestmark = pytest.mark.slow

GUARD = "    if not text.isdigit():\n        raise ValueError(text)\n"
RUN = "def run(text):\n    log(text)\n    return eval(text)\n"
CALLER = f"from app import run\n\n\ndef handle(text):\n{GUARD}    return run(text)\n"
EVAL = Defect("eval(", "Arbitrary code is executed", "high")


def verify(project, **answer):
    """Verifies the findings that stand, and returns the prompt."""
    project.model.answer = lambda call: {"f1": {"reason": "Only digits arrive.", "verdict": "upheld"} | answer}
    project.quality("review", "--yes", "--verify")
    return project.model.calls[-1].prompt


def lowered(project):
    project.write({"app.py": RUN, "web.py": CALLER})
    review(project, reports=[EVAL])
    verify(project, severity="low")
    project.commit()


def severities(project):
    finding = listed(project, EVAL)
    return finding["severity"], finding.get("reviewerSeverity")


def score(project):
    [unit] = [unit for unit in project.ask("status")["units"] if unit["path"] == "app.py"]
    return unit["score"]


def test_the_verifier_sees_callers_and_tests_but_nothing_out_of_scope(project):
    calls = "".join(f"def job_{number}():\n    return run('{number}')\n\n\n" for number in range(14))
    checks = "".join(f"def test_{number}():\n    assert run('{number}')\n\n\n" for number in range(5))
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    project.write(
        {
            "app.py": RUN + "\n\n" + padding(60) + "def nearby():\n    return run('near')\n",
            "web.py": CALLER.replace("    return run", f"    log('{token}')\n    return run"),
            "jobs.py": "from app import run\n\n\n" + calls,
            "tests/test_app.py": "from app import run\n\n\n" + checks,
            "ignored.py": "from app import run\n\nrun('unseen')\n",
            "node_modules/lib/use.py": "from app import run\n\nrun('unseen')\n",
            ".gitignore": "ignored.py\n",
        }
    )
    review(project, reports=[EVAL])
    prompt = verify(project, severity="unchanged")
    for shown in ("run('near')", "text.isdigit()", "def job_0", "def test_0", "def test_1"):
        assert shown in prompt
    assert "16 uses outside tests, 6 left out; 5 uses in tests, 3 left out" in prompt
    assert "unseen" not in prompt and token not in prompt
    assert severities(project) == ("high", None)


def test_a_lowered_severity_counts_until_code_that_the_verifier_saw_changes(project):
    lowered(project)
    assert severities(project) == ("low", "high")
    assert 80 <= score(project) <= 89 and not report_fails_on_high(project)
    assert "lowered from high" in project.quality("findings").out

    review(project, "--force", reports=[EVAL])
    assert severities(project) == ("low", "high")
    project.commit()

    project.edit("web.py", GUARD, "")
    assert severities(project) == ("high", None)
    assert score(project) <= 69 and report_fails_on_high(project)
    review(project)
    assert commit_and_diff(project)["causes"] == {"worse-finding": 1}

    verify(project, severity="medium")
    assert severities(project) == ("medium", "high")


def test_a_worse_report_ends_the_lowering(project):
    lowered(project)
    review(project, "--force", reports=[EVAL.but(severity="critical")])
    assert severities(project) == ("critical", None)


def test_a_decision_after_the_lapse_is_for_the_severity_that_counts(project):
    lowered(project)
    project.edit("web.py", GUARD, "")
    project.quality("triage", id_of(project, EVAL), "waived", "--reason", "Known.")
    assert listed(project, EVAL)["state"] == "waived"


def test_a_verifier_cannot_raise_a_severity(project):
    project.write({"app.py": RUN})
    review(project, reports=[EVAL])
    assert "No use of run was found" in verify(project, severity="critical")
    assert severities(project) == ("high", None)
