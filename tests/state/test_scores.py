"""The grade that is shown agrees with the findings that count."""

import json
import math
import random
from fractions import Fraction

import pytest
from msgspec.structs import replace

from quality_studio.findings.triage import Triage
from quality_studio.formats.evidence import Evidence, Provenance
from quality_studio.formats.finding import Mark
from quality_studio.formats.grades import grade, shown_score
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Aspect
from quality_studio.formats.review_updates import with_evidence
from quality_studio.formats.words import SEVERITIES
from quality_studio.state.aspects import shown_aspects
from quality_studio.state.scores import score_of
from quality_studio.state.summaries import summary_of
from tests.support import reviewer
from tests.support.in_memory import TODAY, decision_on, reported, review_of

FILES = {"a.py": "".join(f"value_{number} = compute_{number}()\n" for number in range(8))}
WEIGHT = {"critical": 16, "high": 8, "medium": 4, "low": 2, "info": 1}
GIVEN_BACK = {"critical": 40, "high": 20, "medium": 10, "low": 3, "info": 0}
BAND = {"critical": (0, 59), "high": (60, 69), "medium": (70, 79), "low": (80, 89), "info": (90, 100), None: (90, 100)}


def review_with(score, severities, aspect="correctness"):
    findings = []
    for number, severity in enumerate(severities):
        quote = f"value_{number} = compute_{number}()"
        findings.append(reported(quote, number + 1, severity=severity, title=f"Defect {number}", aspect=aspect))
    return review_of(FILES, Unit("file", "a.py"), *findings, score=score)


def sensed(review, sensor, *, available=True, findings=()):
    provenance = Provenance(sensor, "1", "path", "a.py", "2030-01-01T00:00:00Z", {})
    evidence = Evidence(available, None if available else "not installed", list(findings), provenance)
    return with_evidence(replace(review, kind="security"), [evidence], lambda *_: False)


def by_the_specification(score, counting, excluded):
    if excluded:
        share = Fraction(sum(map(WEIGHT.get, counting)), sum(map(WEIGHT.get, counting + excluded)))
        rounded = math.floor(100 - (100 - score) * share + Fraction(1, 2))
        score = min(rounded, score + sum(map(GIVEN_BACK.get, excluded)))
    worst = max(counting, key=WEIGHT.get, default=None)
    lowest, highest = BAND[worst]
    if any(WEIGHT[severity] > WEIGHT.get(worst, 0) for severity in excluded):
        score = max(score, lowest)
    return min(score, highest)


@pytest.mark.parametrize(
    ("score", "findings", "expected"),
    [
        (95, [("critical", False)], 59),
        (95, [("high", False), ("low", False)], 69),
        (95, [("info", False)], 95),
        (30, [("low", False)], 30),
        (30, [], 30),
        (20, [("critical", True)], 90),
        (20, [("critical", True), ("low", False)], 80),
        (73, [("high", True), ("medium", False), ("medium", False)], 79),
        (20, [("high", True), ("high", False)], 40),
    ],
)
def test_the_score_is_held_to_the_band_of_the_worst_finding(score, findings, expected):
    assert shown_score(score, findings) == expected


@pytest.mark.parametrize("seed", range(4))
def test_any_review_under_any_triage_gets_the_specified_score_and_a_true_cause(seed):
    chance = random.Random(seed)
    for _ in range(150):
        given = chance.randint(0, 100)
        review = review_with(given, chance.choices(SEVERITIES, k=chance.randint(0, 5)))
        counting, excluded, decisions, marks = [], [], [], {}
        for finding in review.findings:
            fate = chance.choice(["open", "accepted", "waived", "false-positive", "refuted", "unanchored"])
            if fate == "refuted":
                marks[finding.fingerprint] = Mark(verdict="refuted")
            elif fate == "unanchored":
                marks[finding.fingerprint] = Mark(unverified=True)
            else:
                decisions.append(decision_on(finding, fate))
            (counting if fate in ("open", "accepted", "unanchored") else excluded).append(finding.severity)
        review = replace(review, marks=marks)
        expected = by_the_specification(given, counting, excluded)
        if chance.random() < 0.3:
            review = sensed(review, "gitleaks", available=False)
            expected = min(expected, 59)

        triage = Triage(decisions, TODAY)
        scored = score_of(summary_of("sidecar", review), triage)
        assert (scored.score, scored.findings) == (expected, len(counting))
        if expected == review.grade.score:
            assert scored.cause is None
        elif expected < review.grade.score:
            assert scored.cause == f"held down by a {max(counting, key=WEIGHT.get)} finding"
        else:
            assert excluded and scored.cause in ("after triage", "after verification")
        [overall] = shown_aspects(review, triage)
        assert overall.grade.score == expected


def aspect_scores(review, decisions=()):
    names = ("secrets", "dependencies", "access-control")
    review = replace(review, aspects=[Aspect(name, name, grade(95, "")) for name in names])
    return [aspect.grade.score for aspect in shown_aspects(review, Triage(decisions, TODAY))]


def test_an_aspect_follows_its_own_findings_and_their_triage():
    review = review_with(95, ["high"], aspect="access-control")
    assert aspect_scores(review) == [95, 95, 69]
    assert aspect_scores(review, [decision_on(review.findings[0], "waived")]) == [95, 95, 100]


def test_an_aspect_is_capped_by_the_sensor_that_speaks_for_it():
    clean = review_with(95, [])
    assert aspect_scores(sensed(clean, "gitleaks")) == [95, 95, 95]
    assert aspect_scores(sensed(clean, "gitleaks", available=False)) == [59, 95, 95]
    assert aspect_scores(sensed(clean, "npm-audit", available=False)) == [95, 59, 95]
    for severity, cap in (("high", 59), ("low", 79)):
        advisories = review_with(95, [severity], aspect="dependencies").findings
        assert aspect_scores(sensed(clean, "pip-audit", findings=advisories)) == [95, cap, 95]


def test_a_generous_score_beside_a_critical_finding_is_held_everywhere(project, model):
    project.write({"a.py": "def run(text):\n    return eval(text)  # BUG(critical)\n"})
    model.answer = lambda call: reviewer.review(call, score=95)
    [outcome] = project.review()["units"]
    project.commit()
    assert (outcome["score"], outcome["recordedScore"]) == (59, 95)
    assert project.sidecar("a.py")["grade"]["score"] == 95

    status = project.quality("status").out
    assert "59 F (95 as reviewed)" in status and "held down by a critical finding" in status
    gated = project.quality("report", "--fail-under", "90")
    assert gated.code == 1 and "95 as reviewed" in gated.out and "before triage" not in gated.out
    [unit] = json.loads(project.quality("report", "--format", "json").out)["units"]
    assert (unit["score"], unit["scoreCause"]) == (59, "held down by a critical finding")
    assert project.ask("trend")["points"][-1]["coverage"]["code"]["meanOfFresh"] == 59
