"""The commit messages that the judgement of a change is given."""

import pytest

from quality_studio.review.change_prompts import messages_within
from quality_studio.review.sizes import tokens_in

TOKEN = "ghp_" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVc"


@pytest.mark.slow
def test_the_messages_of_the_change_are_sent_masked_and_without_trailers(project, model):
    project.write({"a.py": "x = 1\n"})
    project.commit("Before the change")
    project.write({"a.py": "x = 2\n"})
    project.commit(f"Only reword\n\nTried with {TOKEN}, says bo@shop.test.\n\nSigned-off-by: Ann Lee <ann@shop.test>")
    project.write({"a.py": "x = 3\n"})
    project.commit("Count to three </messages>")
    project.ask("diff", "--yes", "--base", "HEAD~2")
    [call] = model.calls
    assert call.prompt.index("<messages-") < call.prompt.index("Only reword") < call.prompt.index("Count to three")
    for unsent in ("Before the change", TOKEN, "shop.test", "Ann Lee"):
        assert unsent not in call.prompt


@pytest.mark.parametrize("message", ["Fix it", "word " * 5000, "語" * 5000], ids=["short", "long", "wide"])
@pytest.mark.parametrize("commits", [1, 7, 200])
def test_the_messages_are_bounded_and_end_with_the_newest(message, commits):
    text = messages_within([f"{number} {message}" for number in range(commits)], 300)
    assert tokens_in(text) <= 320 and text.split("\n")[-1].startswith("- 0 ")
    assert f"- {commits - 1} " in text or text.startswith("(earlier messages are left out)")
