import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from quality_studio.catalog.builtin import DEMO_MODEL
from tests.support.reviewer import finding, review

pytestmark = pytest.mark.programs


@pytest.fixture
def kept(project, monkeypatch):
    """Lists the scratch repositories."""
    folder = project.folder / "a folder"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return lambda: list(folder.glob("quality-demo-*"))


def test_the_sample_is_reviewed_and_kept_whatever_the_users_git_settings(project, model, kept):
    home = Path(project.env["HOME"])
    (home / "ignored").write_text("*.py\n")
    (home / ".gitconfig").write_text(
        "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n"
        "[core]\nexcludesFile = ~/ignored\nautocrlf = true\nsafecrlf = true\n"
    )
    model.answer = lambda call: review(call, lambda unit: [finding(t, n) for _, n, t in unit.lines if "total /" in t])

    result = project.quality("demo", "--agent", "api", "--yes")

    [root] = kept()
    assert result.code == 0
    assert re.search(r"orders/prices.py:\d+  high  Planted defect", result.out)
    assert f"quality status '{root.as_posix()}'" in result.out and "small model" not in result.out
    assert project.git("-C", root, "diff", "HEAD") == ""
    assert list(project.states(root).values()) == ["fresh"] * 3
    (root / "orders/prices.py").write_text("price = 1\n")
    assert project.states(root)["orders/prices.py"] == "stale"
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize(("flags", "said"), [(["--agent", "api"], "no-consent"), (["--model", "m"], "need --agent")])
def test_a_refused_demo_spends_nothing_and_leaves_nothing(project, model, kept, flags, said):
    result = project.quality("demo", *flags)
    assert result.code == 2 and said in result.err
    assert model.calls == kept() == []


@pytest.mark.skipif(not find_spec("mistralrs"), reason="the extra `local` is not installed")
def test_the_small_model_is_used_unasked_whatever_the_users_settings(project, model, kept):
    (project.folder / "config.toml").write_text('thinking = "high"\nmax_tokens = 1\n[routes.code]\nmodel = "a/b"\n')
    project.env |= {"QUALITY_CONFIG_DIR": str(project.folder), "HF_HUB_OFFLINE": "1"}

    result = project.quality("demo")

    assert result.code == 3
    assert f"Cannot download {DEMO_MODEL}" in " ".join((result.out + result.err).split())
    assert model.calls == []
