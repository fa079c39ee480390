"""The order and the groups of the inbox, and undoing triage."""

import random

import pytest
from msgspec.structs import replace

from quality_studio.findings.arranging import examples_of, in_order
from quality_studio.findings.filtering import is_like
from quality_studio.findings.listed import ListedFinding
from tests.support.reviewer import marked, review
from tests.support.studio import Served

PLAIN = ListedFinding(
    fingerprint="sha256:" + "0" * 64,
    path="a.py",
    line=1,
    severity="low",
    title="plain",
    state="open",
    kind="code",
    level="file",
    aspect="correctness",
    rule_id="built-in:code",
    description="",
    recommendation="",
    first_seen="2026-01-31",
)


@pytest.mark.parametrize(
    ("order", "titles"),
    [
        ("severity", "worst verified new churn plain"),
        ("verified", "verified worst new churn plain"),
        ("new", "new worst verified churn plain"),
        ("churn", "churn worst verified new plain"),
        ("path", "plain churn new verified worst"),
    ],
)
def test_each_order_falls_back_on_the_others(order, titles):
    findings = [
        PLAIN,
        replace(PLAIN, title="churn", path="b.py"),
        replace(PLAIN, title="new", path="c.py", first_seen="2026-02-01"),
        replace(PLAIN, title="verified", path="d.py", verdict="upheld"),
        replace(PLAIN, title="worst", path="e.py", severity="high"),
    ]
    assert [finding.title for finding in in_order(findings, order, {"b.py": 3})] == titles.split()


def test_a_finding_starts_a_group_only_if_it_is_like_no_earlier_example():
    chance = random.Random(1)
    words = [f"word{letter}" for letter in "abcdefghijklmn"]
    findings = [replace(PLAIN, line=n, title=" ".join(chance.sample(words, chance.randint(1, 8)))) for n in range(400)]
    earlier = []
    for finding, example in zip(findings, examples_of(findings), strict=True):
        assert is_like(finding, example)
        if example is finding:
            assert not any(is_like(finding, other) for other in earlier)
            earlier.append(finding)
    assert 20 < len(earlier) < 300


@pytest.fixture
def studio(project, model):
    titles = {"api/a.py": "`load_a` is not checked", "api/b.py": "Slow loop", "c.py": "`load_c` is not checked"}
    model.answer = lambda call: review(call, lambda unit: [one | {"title": titles[unit.path]} for one in marked(unit)])
    project.write({"api/a.py": "a = 1  # BUG(critical)\n", "api/b.py": "b = 1  # BUG(low)\n", "c.py": "c = 1  # BUG\n"})
    project.write({"CODEOWNERS": "/api/ @api @ops\n"})
    project.commit("Start")
    project.write({"api/b.py": "b = 2  # BUG(low)\n"})
    project.commit("Change b")
    project.review()
    with Served(project) as server:
        yield server


def grouped(studio, **query):
    inbox = studio.get("/findings/inbox", **query)
    return [(inbox["groups"][row["group"]], row["place"].removesuffix(".py:1")) for row in inbox["rows"]]


@pytest.mark.programs
def test_groups_follow_their_worst_finding_and_stay_where_they_are(studio):
    assert grouped(studio, group="folder") == [("api", "api/a"), ("api", "api/b"), ("(root)", "c")]
    assert grouped(studio, group="owner") == [("@api, @ops", "api/a"), ("@api, @ops", "api/b"), ("No owner", "c")]
    assert grouped(studio, group="file", order="churn")[0] == ("api/b.py", "api/b")
    like = "`load_a` is not checked"
    assert grouped(studio, group="like") == [(like, "api/a"), (like, "c"), ("Slow loop", "api/b")]
    worst = studio.get("/findings/inbox")["rows"][0]["fingerprint"]
    studio.post("/triage", {"fingerprints": [worst], "state": "waived", "reason": "Known"})
    assert grouped(studio, group="folder") == [("api", "api/b"), ("(root)", "c")]


@pytest.mark.programs
def test_a_request_is_carried_out_once_and_undone_where_nobody_decided_since(studio):
    fingerprints = [row["fingerprint"] for row in studio.get("/findings/inbox")["rows"]]
    request = {"fingerprints": fingerprints, "state": "waived", "reason": "Known", "id": "one"}
    decisions = studio.post("/triage", request)
    studio.post("/triage", {"fingerprints": fingerprints[:1], "state": "accepted", "reason": "No, it is real"})
    assert studio.post("/triage", request) == decisions
    assert studio.post("/triage/undo", {"id": "one"}) == {
        "restored": fingerprints[1:],
        "changedSince": fingerprints[:1],
    }
    assert [row["state"] for row in studio.get("/findings/inbox")["rows"]] == ["accepted", "open", "open"]
    assert studio.post("/triage/undo", {"id": "other"}, status=400)["error"]["code"] == "bad-triage"


@pytest.mark.programs
def test_an_excerpt_comes_only_from_a_listed_file(studio):
    (studio.project.folder / "outside.py").write_text("x = 1\n")
    assert studio.get("/source/excerpt", path="c.py", line=1)["lines"] == ["c = 1  # BUG"]
    assert studio.get("/source/excerpt", path="c.py", line=2) is None
    assert studio.get("/source/excerpt", path="../outside.py", line=1) is None
