"""What a token count says of its prompt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_studio.calls.cuts import find_cut
from quality_studio.formats.usage import Usage
from quality_studio.review.prompts import Prompt
from quality_studio.review.sizes import BYTES_PER_TOKEN

CODE = "12|total += weigh(item, 7) * factor_of(item)\n"


def prompt_of(tokens, line=CODE):
    return Prompt("", line * round(tokens * BYTES_PER_TOKEN / len(line)), {})


def cut_in(prompt, counted, cached=None, shared_tokens=0, largest_read=0):
    usage = Usage(input_tokens=counted, output_tokens=100, cached_input_tokens=cached)
    return find_cut(prompt, usage, shared_tokens=shared_tokens, largest_read=largest_read)


@pytest.mark.parametrize(
    ("sent", "counted", "context", "is_certain"),
    [
        (11_030, 4096, 4096, True),
        (5000, 4096, 4096, True),
        (5000, 4095, 4096, True),
        (3300, 4096, 4096, False),  # a greedy tokenizer
        (4200, 2050, 4096, True),
        (9000, 4098, 8192, True),
        (5000, 1502, 3000, True),
        (7000, 6000, 6000, False),
        (5400, 6000, 6000, False),
        (12_000, 3210, 3210, True),
        (3000, 1024, 1024, True),
    ],
)
def test_a_cut_is_found(sent, counted, context, is_certain):
    assert cut_in(prompt_of(sent), counted) == (context, is_certain)


@pytest.mark.parametrize("counted", [None, 0, 1, 10, 100, 1000, 1234])
def test_a_count_that_says_nothing_is_no_cut(counted):
    assert cut_in(prompt_of(12_000), counted) is None


def test_white_space_and_rules_take_few_tokens():
    assert cut_in(prompt_of(12_000, " " * 200 + CODE), 2222) is None
    assert cut_in(prompt_of(12_000, "#" + "=" * 200 + CODE), 2222) is None


def test_cached_tokens_may_be_left_out_of_the_count():
    assert cut_in(prompt_of(12_000), 2222, cached=9500) is None
    assert cut_in(prompt_of(12_000), 2222, shared_tokens=9500) is None


def test_a_round_count_is_no_cut_once_a_longer_prompt_was_read():
    assert cut_in(prompt_of(5000), 4096, largest_read=6543) is None


@given(st.integers(300, 30_000), st.floats(0.6, 2.0))
def test_an_honest_count_that_is_not_round_is_no_cut(sent, ratio):
    counted = round(sent * ratio)
    if min(counted % 500, -counted % 500, counted % 256, -counted % 256) > 5:
        assert cut_in(prompt_of(sent), counted) is None
