import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.planted_cases import balanced, load_cases
from quality_studio.index.parsing import parse
from quality_studio.review.change_view import view_change
from quality_studio.review.sizes import PromptLimits
from quality_studio.units.source_file import SourceFile
from tests.support.reviewer import finding, review, units_in
from tests.support.stand_in import Fault

CASES = load_cases()
FOUR = {case.name: case for case in CASES if case.name in ("mailing", "markets", "mirrors", "terrain")}
TELLING = re.compile(r"(?i)\b(bug|defect|planted|clean|twin|todo|fixme|(un)?safe|insecure|vulnerab|leak|slow|wrong)")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_pair_applies_parses_and_gives_nothing_away(case):
    clean, planted = case.twins
    assert case.clean.count(case.old) == 1
    assert f"\n{case.old}" in case.clean and case.old.endswith("\n") and case.new.endswith("\n")
    assert clean.text != planted.text
    for twin in case.twins:
        lines = [line.strip() for line in twin.text.splitlines()]
        assert not parse(case.file, twin.text).root_node.has_error
        assert 20 <= len(lines) <= 45
        assert all(lines.count(line) == 1 for line in case.also)
        assert 1 <= len(twin.place) <= 5
        assert not TELLING.search(twin.path(shared=False) + "\n" + twin.text)
    assert not re.search(r"(^|\s)(//|#|/\*|\"\"\")", case.old + case.new), "the twins differ in a comment"
    assert view_change(SourceFile(case.file, clean.text), SourceFile(case.file, planted.text), 0, PromptLimits())


def test_the_corpus_is_even_and_so_is_every_subset():
    assert len({(case.kind, case.language, case.difficulty) for case in CASES}) == len(CASES) == 30
    assert len({case.file.lower() for case in CASES}) == len(CASES)
    assert 10 <= sum(case.twins[1].path(shared=True).startswith("east") for case in CASES) <= 20
    assert balanced(CASES, 1) == balanced(CASES, 1) != balanced(CASES, 2)
    for seed in range(5):
        ordered = balanced(CASES, seed)
        for limit in range(5, 31):
            for trait, groups, spread in (("kind", 2, 1), ("language", 5, 2)):
                counts = Counter(getattr(case, trait) for case in ordered[:limit]).values()
                assert len(counts) == groups and max(counts) - min(counts) <= spread


def benchmark(project, *arguments, code=0):
    reviewer = ["--agent", "api", "--base-url", project.model.url, "--results", project.folder / "results"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", "planted", "--json", *reviewer, *arguments],
        cwd=Path(__file__).parents[1],
        env=project.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done


def rows_of(done):
    """All that the tables say about each mode."""
    rows = {}
    for table in json.loads(done.stdout)["tables"].values():
        for row in table:
            rows.setdefault(row.get("mode"), {}).update(row)
    return rows


def scripted(call):
    """mailing is found, but not in a shared call. markets is flagged in both twins. mirrors is found, then refuted.

    terrain is missed: its planted twin gets an invented quote and a finding elsewhere, its clean twin a low finding.
    """
    if "f1" in call.schema["properties"]:
        return {"f1": {"reason": "Traced.", "verdict": "refuted" if "fastest.go" in call.prompt else "upheld"}}

    def find(unit):
        shown = {text.strip(): number for _, number, text in unit.lines}
        wanted = {
            FOUR["mailing"].new.strip(): "high" if len(units_in(call)) == 1 else None,
            FOUR["markets"].old.strip(): "medium",
            FOUR["markets"].new.strip(): "medium",
            FOUR["mirrors"].new.strip(): "high",
        }
        found = [
            finding(text, shown[text], severity=level) for text, level in wanted.items() if level and text in shown
        ]
        first_line = unit.lines[0][2]
        if "return column ^ row;" in shown:
            invented = finding("queue.discard(everything)", shown["return column ^ row;"])
            found += [invented, finding(first_line, severity="medium")]
        elif "return column * SIDE + row;" in shown:
            found.append(finding(first_line, severity="low"))
        return found

    return review(call, find)


@pytest.mark.programs
def test_scripted_answers_are_scored_in_every_mode_and_paid_for_once(project, model):
    model.answer = scripted
    done = benchmark(project, "--yes", "--cases", *FOUR)
    rows = rows_of(done)

    def column(heading):
        return [rows[mode][heading] for mode in ("single", "verify", "incremental", "shared")]

    assert column("recall") == ["3/4 (75%)", "2/4 (50%)", "3/4 (75%)", "2/4 (50%)"]
    assert column("chance") == ["1/4 (25%)"] * 4
    assert column("planted twin only") == ["2/4 (50%)", "1/4 (25%)", "2/4 (50%)", "1/4 (25%)"]
    assert (column("gained"), column("lost")) == ([None, 0, 0, 0], [None, 1, 0, 1])
    assert column("read incrementally") == ["0/4 (0%)", "0/4 (0%)", "4/4 (100%)", "0/4 (0%)"]
    assert column("clean twins with a false alarm") == ["1/4 (25%)", "1/4 (25%)", None, "1/4 (25%)"]
    assert rows["single"]["findings anchored"] == "6/7 (86%)"
    assert column("refuted") == [0, 1, 0, 0]
    assert column("calls") == [8, 2, 4, 2] and len(model.calls) == 16
    assert sum(column("input tokens")) == sum(call.input_tokens for call in model.calls)
    assert sum(column("output tokens")) == sum(call.output_tokens for call in model.calls)
    for call in model.calls:
        files = [Path(unit.path).name for unit in units_in(call)]
        assert len(files) == len(set(files)), "twins shared a call"
        assert "planted_" not in call.prompt and not any(case.defect in call.prompt for case in FOUR.values())

    assert benchmark(project, "--cases", *FOUR).stdout == done.stdout
    assert len(model.calls) == 16


@pytest.mark.programs
def test_nothing_is_spent_without_consent(project, model):
    done = benchmark(project, "--limit", "1", code=2)
    assert "Estimate for single" in done.stderr and "2 calls" in done.stderr and "--yes" in done.stderr
    assert not model.calls


@pytest.mark.programs
def test_an_unread_pair_is_no_miss_and_is_continued(project, model):
    arguments = ["--yes", "--modes", "single", "--cases", "mailing", "mirrors"]
    model.answer = lambda call: Fault(answer="No.") if "excluded = [normalise" in call.prompt else scripted(call)
    assert rows_of(benchmark(project, *arguments, code=1))["single"]["recall"] == "1/1 (100%)"
    model.answer, before = scripted, len(model.calls)
    assert rows_of(benchmark(project, *arguments))["single"]["recall"] == "2/2 (100%)"
    assert len(model.calls) == before + 1
