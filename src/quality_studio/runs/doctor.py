"""What is installed, and what is wrong with it."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from quality_studio import __version__
from quality_studio.agents import registry
from quality_studio.catalog.models import load_catalog
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.formats.words import AgentName
from quality_studio.source.packaging.gaps import packaging_edits, packaging_warnings
from quality_studio.state.sensors import sensor_states
from quality_studio.state.working import WorkingState
from quality_studio.system import git, user_dirs
from quality_studio.system.repository import locate
from quality_studio.system.settings import load_settings
from quality_studio.system.text import printable


class Check(Record, frozen=True):
    name: str
    result: Literal["ok", "absent", "problem"]
    version: str | None = None
    detail: str | None = None
    fix: str | None = None


def examine(paths: list[Path]) -> list[Check]:
    try:
        base_url = load_settings(None, {})[0].base_url
    except QualityError as error:
        return [_problem("settings", error)]
    with ThreadPoolExecutor() as pool:
        agents = list(pool.map(partial(_agent, base_url), get_args(AgentName)))
    own = Check("quality", "ok", __version__, f"Python {sys.version.split()[0]}; settings in {user_dirs.config_dir()}")
    try:
        git_check = Check("git", "ok", (git.answer(Path.cwd(), "version") or "").removeprefix("git version "))
    except QualityError as error:
        return [own, _problem("git", error), *agents]
    return [own, git_check, *agents, *_repository(paths)]


def _problem(name: str, error: QualityError) -> Check:
    return Check(name, "problem", detail=error.cause, fix=error.next_step)


def _agent(base_url: str | None, name: AgentName) -> Check:
    health = registry.inspect(name)
    spec = registry.spec(name)
    if base_url and not spec.runs_locally and (health.found or spec.needs_only_endpoint):
        try:
            return Check(name, "ok", health.version, f"sends to {registry.connect(name, base_url).destination}")
        except QualityError as error:
            return _problem(name, error)
    detail = health.problem or (health.destination and f"sends to {health.destination}")
    return Check(
        name,
        "absent" if not health.found else "problem" if health.problem else "ok",
        health.version,
        detail,
        health.fix,
    )


def _repository(paths: list[Path]) -> list[Check]:
    try:
        load_catalog()
        repository, _ = locate(paths)
        settings, notes = load_settings(repository, {})
        state = WorkingState(repository)
    except QualityError as error:
        if error.code == "not-a-repository":
            return [Check("repository", "absent", detail=error.cause, fix=error.next_step)]
        return [_problem("repository", error)]
    root, listed = repository.root, list(state.tree.listed)
    checks = [Check("repository", "ok", detail=f"{printable(str(root))}: {len(state.hierarchy.files):,} source files")]
    checks += (Check("repository", "problem", detail=note) for note in (*notes, *state.triage.problems))
    checks += (
        Check(
            "sidecar",
            "problem",
            detail=f"{printable(file)} {broken.reason.removeprefix('its sidecar ')}.",
            fix="`quality review` replaces it." if broken.replaceable else None,
        )
        for file, broken in list(state.index.broken.items())[:20]
    )
    checks += (
        Check(state.id, "ok" if state.available else "absent", detail=state.unavailable_reason, fix=state.fix)
        for state in sensor_states(state, settings.sensors)
        if state.applies and state.enabled
    )
    if state.index.summaries:
        checks += (Check("packaging", "problem", detail=text) for text in packaging_warnings(root, listed))
        checks += (
            Check("packaging", "problem", detail=edit.why, fix=f"Add `{edit.line}` to {edit.path}.")
            for edit in packaging_edits(root, listed)
        )
    if os.name == "nt" and git.answer(root, "config", "--type=bool", "core.longpaths") != "true":
        detail = "A sidecar adds up to 131 characters to a path."
        checks.append(Check("git", "problem", detail=detail, fix="Run `git config core.longpaths true`."))
    return checks
