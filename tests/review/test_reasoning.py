"""A model's reasoning is never its answer."""

import json
import random

import pytest

from quality_studio.review.answers import read_object

ANSWER = {"u1": {"findings": [], "summary": "Final.", "score": 40}}
TEXT = json.dumps(ANSWER)
DRAFT = json.dumps({"u1": {"findings": [], "summary": "Draft.", "score": 95}})
BLOCKS = [
    ("<think>", "</think>"),
    ("<THINKING>", "</THINKING>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]
THOUGHTS = [DRAFT, f"```json\n{DRAFT}\n```", DRAFT[:25], "if (x) { return; }", '{"a": ', "}}", '"', "\n", "`</think>` "]
THOUGHTS += ["{ x " * 300, '{"x" ' * 300]


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{DRAFT}",
        f"<think>{DRAFT}</think>",
        f"{DRAFT}</think>I cannot review this.",
        f"<think>{DRAFT}</think>{TEXT[:-9]}",
        f"<thinking><reflection>Hm.</reflection>{DRAFT}",
    ],
)
def test_a_draft_is_no_answer(text):
    assert read_object(text, ["u1"]) == {}


@pytest.mark.parametrize(
    "text",
    [
        f"The code strips <think> tags, and that is fine.\n{TEXT}",
        f"{TEXT}\nNote that it splits on `</think>`.",
        f"{TEXT}\n<think>Or rather {DRAFT}</think>",
        f"<think>It looks for </think>, so: {DRAFT}</think>{TEXT}",
        f"<think>{DRAFT}</think>{TEXT[:-1]},}}",
        f"<think>{DRAFT}\n```</think>```json\n{TEXT}\n```",
    ],
)
def test_the_answer_beside_a_tag_is_read(text):
    assert read_object(text, ["u1"]) == ANSWER


def test_no_reasoning_changes_the_answer():
    generator = random.Random(7)
    for _ in range(300):
        opening, closing = generator.choice(BLOCKS)
        quoted = " ".join(generator.choices([opening, closing, DRAFT, "\n", "{", "`"], k=generator.randint(0, 4)))
        answer = {"u1": {"findings": [{"quote": quoted}], "summary": "Final.", "score": 40}}
        text = json.dumps(answer, ensure_ascii=False, indent=generator.choice([None, 2]))
        text = generator.choice([text, f"```json\n{text}\n```", f"\n\nHere it is: {text} Done."])
        thoughts = " ".join(generator.choices(THOUGHTS, k=generator.randint(0, 6)))
        for reasoning in ("", f"{opening}{thoughts} {closing}", f"{thoughts}\n{closing}"):
            assert read_object(reasoning + text, ["u1"]) == answer, reasoning + text
        assert read_object(f"{opening}{thoughts}", ["u1"]) == {}
        assert read_object(f"{thoughts} {closing}", ["u1"]) == {}
