"""Divides a job whose call was rejected, so that only the unit at fault fails, or is read in parts that fit."""

import dataclasses
from math import ceil

from msgspec.structs import replace

from quality_studio.calls.call_errors import PlannedTooLarge, Rejected, TooLarge
from quality_studio.catalog.routing import Route
from quality_studio.formats.record import T
from quality_studio.review.packing import Batch, limits_to_halve
from quality_studio.review.sizes import MOST_HALVINGS, SMALLEST_CONTEXT
from quality_studio.runs.plan import ReviewJob
from quality_studio.runs.planner import PlannedReview

# Halving would send the unit at fault, and pay for its refusal, once more at each step.
_MOST_GROUPS = 8


def smaller_jobs(planned: PlannedReview, job: ReviewJob, batch: Batch | None, error: Rejected) -> list[ReviewJob]:
    """Returns the jobs that take the place of one, or none if that cannot help.

    `batch` is what was being asked, if its unit may be read in smaller parts.
    """
    prompts = planned.prompts
    route = route_after(job.route, error)
    if route != job.route:
        jobs = prompts.review_jobs(job.tasks, route)
        is_same_request = [new.sizes for new in jobs] == [job.sizes]
        if isinstance(error, PlannedTooLarge) or not is_same_request:
            return jobs

    if len(job.tasks) > 1:
        jobs = []
        for group in in_groups(job.tasks):
            jobs += prompts.review_jobs(group, route)
        return jobs

    if not isinstance(error, TooLarge) or batch is None or job.halvings >= MOST_HALVINGS:
        return []
    limits = limits_to_halve(batch, job.limits or planned.router.limits(route))
    if limits is None:
        return []
    task = dataclasses.replace(job.tasks[0], may_be_incremental=False)
    jobs = []
    for halved in prompts.review_jobs([task], route, limits):
        jobs.append(dataclasses.replace(halved, halvings=job.halvings + 1))
    return jobs


def route_after(route: Route, error: Rejected) -> Route:
    """Returns the route with the context that a rejection has shown."""
    if isinstance(error, TooLarge) and error.context_tokens:
        return replace(route, context_tokens=error.context_tokens)
    return route


def route_for_shorter_prompt(route: Route, error: Rejected, prompt_tokens: int) -> Route:
    """Returns a route under which a prompt that was too large gets shorter, or the same route if there is none."""
    smaller = route_after(route, error)
    if smaller == route and isinstance(error, TooLarge) and SMALLEST_CONTEXT < prompt_tokens < route.context_tokens:
        return replace(route, context_tokens=prompt_tokens)
    return smaller


def in_groups(members: list[T]) -> list[list[T]]:
    """Returns each member by itself or, if they are many, in a few groups."""
    size = max(1, ceil(len(members) / _MOST_GROUPS))
    groups = []
    for start in range(0, len(members), size):
        groups.append(members[start : start + size])
    return groups
