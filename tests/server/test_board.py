import os
import random
from unittest import mock

from quality_studio.formats.words import KINDS
from quality_studio.repo.repository import Repository
from quality_studio.server.board import Board
from quality_studio.standing.survey import Survey
from quality_studio.units.hierarchy import PROJECT


def coverages(board, branch=PROJECT):
    below = [coverages(board, child) for child in board.outline.branches(branch)]
    return [board.coverage(branch, kind) for kind in KINDS], below


def test_inherited_coverage_equals_a_new_count_and_leaves_the_earlier_board_alone(project):
    texts = {f"{folder}m{n}.py": f"x = {n}{'  # BUG' * n}\n" for folder in ("", "a/", "a/b/c/", "d/") for n in range(2)}
    project.write(texts | {"d/pyproject.toml": ""})
    project.review()
    chance = random.Random(1)
    with mock.patch.dict(os.environ, project.env, clear=True):
        board = Board(Survey(Repository(project.root)))
        for _ in range(12):
            before, paths = coverages(board), chance.sample(sorted(texts), 2)
            project.write({path: texts[path] + chance.choice(["", "y = 1\n"]) for path in paths})
            earlier, board = board, Board(board.survey.refreshed(paths), board)
            assert coverages(board) == coverages(Board(Survey(Repository(project.root))))
            assert coverages(earlier) == before
