"""Finds the files that take the largest part of an estimate."""

from collections import defaultdict

from quality_studio.calls.forecast import Forecast
from quality_studio.formats.record import Record
from quality_studio.runs.plan import ReviewJob

_MOST_FILES = 5


class CostlyFile(Record, frozen=True):
    path: str
    tokens: int  # in and out
    cost: float | None
    share: float  # of the tokens of all reviews, from 0 to 1


def costliest_files(jobs: list[ReviewJob], forecast: Forecast) -> list[CostlyFile]:
    """Returns the files with the most tokens. A shared call is divided by the length of each unit's text."""
    tokens_by_path: dict[str, float] = defaultdict(float)
    cost_by_path: dict[str, float] = defaultdict(float)
    unpriced = set()
    total = 0
    for job in jobs:
        for size in job.sizes:
            usage = forecast.usage(job.route, size)
            tokens = usage.total or 0
            cost = forecast.cost(job.route, usage)
            total += tokens
            for path, share in job.file_shares.items():
                tokens_by_path[path] += tokens * share
                if cost is None:
                    unpriced.add(path)
                else:
                    cost_by_path[path] += cost * share

    files = []
    for path in sorted(tokens_by_path, key=lambda path: (-tokens_by_path[path], path))[:_MOST_FILES]:
        file = CostlyFile(
            path=path,
            tokens=round(tokens_by_path[path]),
            cost=None if path in unpriced else round(cost_by_path[path], 6),
            share=round(tokens_by_path[path] / max(total, 1), 4),
        )
        files.append(file)
    return files
