"""Guidelines that refer to the files a team already has, in a working tree and in commits."""

import pytest

from tests.support.reviewer import units_in

pytestmark = pytest.mark.slow

LEAK = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
RULES = {
    "AGENTS.md": f"Name every constant.\n{LEAK}\n",
    "api/AGENTS.md": "Validate every request.\n",
    ".cursor/rules/web.mdc": "---\ndescription: Web\nglobs: *.js,*.ts\nalwaysApply: false\n---\nEscape output.\n",
    "docs/agents.md": "A page of the manual.\n",
    "node_modules/left/AGENTS.md": "Not ours.\n",
}


@pytest.fixture
def team(project):
    project.write({"api/a.py": "a = 1\n", "b.py": "b = 1\n", "c.js": "let c;\n", **RULES})
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    return project


def link(project, name, target):
    (project.root / ".quality/inputs").mkdir(parents=True, exist_ok=True)
    (project.root / ".quality/inputs" / name).symlink_to(target)


def drifted(project):
    return {path for path, state in project.states().items() if state == "policyDrift"}


def test_files_are_offered_with_their_cost_and_used_only_when_added(team, model):
    team.review()
    assert not any("every request" in call.text or "Escape output" in call.text for call in model.calls)
    offers = team.ask("guidelines")["offers"]
    costs = {offer["file"]: offer["drifting"] for offer in offers}
    assert costs == {".cursor/rules/web.mdc": 1, "AGENTS.md": 3, "api/AGENTS.md": 1}
    assert all(offer["tokens"] > 0 for offer in offers)
    assert "quality guidelines --add FILE" in team.quality("guidelines").out

    assert "Wrote .quality/inputs/api-agents.md" in team.quality("guidelines", "--add", "api/AGENTS.md").out
    assert drifted(team) == {"api/a.py"}
    assert len(team.ask("guidelines", "--add", ".")["added"]) == 2
    assert team.ask("guidelines", "--add", "CLAUDE.md")["added"] == team.ask("guidelines")["offers"] == []
    model.calls.clear()
    team.review()
    assert not any(LEAK in call.text for call in model.calls)
    told = {}
    for call in model.calls:
        for unit in units_in(call):
            told[unit.path] = [rule in call.text for rule in ("Name every", "Validate every", "Escape output")]
    assert told == {"api/a.py": [True, True, False], "b.py": [True, False, False], "c.js": [True, False, True]}


@pytest.mark.parametrize("as_link", [False, True])
def test_an_edit_to_the_file_is_drift_in_every_view(team, as_link):
    if as_link:
        link(team, "team.md", "../../CLAUDE.md")
    else:
        team.ask("guidelines", "--add", "CLAUDE.md")
    team.review()
    team.commit()
    team.write({"AGENTS.md": f"Name  every\nconstant. {LEAK}\n\n"})
    assert drifted(team) == set()
    team.commit()
    team.write({"AGENTS.md": "Name no constant.\n"})
    assert len(drifted(team)) == 3
    team.commit()
    [change] = team.ask("diff", "--last", "1", "--no-agent", "--no-write", "--fail-on-regression")["changes"]
    assert [(rule["subject"], rule["path"]) for rule in change["delta"]["policy"]] == [("guideline", "AGENTS.md")]
    assert [unit["state"] for unit in change["delta"]["newlyStale"]] == ["policyDrift"] * 3

    (team.root / "AGENTS.md").unlink()
    assert "AGENTS.md is missing" in team.ask("status", code=2)["error"]["cause"]
    team.commit()
    team.write(RULES)
    team.commit()
    points = team.ask("trend")["points"]
    assert [point["coverage"] and point["coverage"]["code"]["states"]["fresh"] for point in points] == [3, 3, 0, {}, 3]


def test_links_hold_in_a_sparse_checkout_and_where_git_makes_none(team):
    link(team, "team.md", "../../CLAUDE.md")
    link(team, "web.mdc", "../../.cursor/rules/web.mdc")
    team.review()
    team.commit()
    clone = team.clone("--config", "core.symlinks=false")
    assert not (clone.root / "CLAUDE.md").is_symlink()
    assert set(clone.states().values()) == {"fresh"}
    clone.git("sparse-checkout", "set", "api")
    assert not (clone.root / ".cursor").exists()
    assert set(clone.states().values()) == {"fresh"}


@pytest.mark.parametrize("target", ["notes.md", ".git/config", "hop.md", "folder/outside.md", ".env", "api", "loop.md"])
def test_no_link_reaches_what_may_not_be_sent(team, model, tmp_path, target):
    (tmp_path / "outside.md").write_text("Private.")
    team.write({".gitignore": "notes.md\n", "notes.md": "Private.", ".env": "Private."})
    for name, destination in {"hop.md": tmp_path / "outside.md", "folder": tmp_path, "loop.md": "loop.md"}.items():
        (team.root / name).symlink_to(destination)
    link(team, "rule.md", f"../../{target}")
    result = team.quality("review", "--yes")
    assert (result.code, model.calls) == (2, [])
    assert "Private" not in repr(result)
    team.commit()
    assert "rule.md refers to" in team.ask("trend")["points"][-1]["problem"]


def test_nothing_is_added_if_one_file_cannot_be(team):
    team.write({"CONTRIBUTING.md": "Be brief. " * 7000})
    assert "CONTRIBUTING.md cannot be added" in team.quality("guidelines").out
    assert "64 kB" in team.ask("guidelines", "--add", ".", code=2)["error"]["cause"]
    assert not (team.root / ".quality").exists()
