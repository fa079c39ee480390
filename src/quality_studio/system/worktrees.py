"""Lets the working trees of one clone find each other's caches, also after `git worktree remove`."""

from pathlib import Path

from quality_studio.system import git
from quality_studio.system.repository import Repository, cache_of

_LINKED = "linked-worktrees"  # in the main tree's cache: an empty file for each linked tree, named as its cache is


def register(repository: Repository) -> None:
    """Makes a linked tree's cache known to the other trees. Call it before anything is paid."""
    main = _main_cache(repository)
    if main != repository.cache:
        (main / _LINKED).mkdir(exist_ok=True)
        (main / _LINKED / repository.cache.name).touch()


def other_caches(repository: Repository) -> list[Path]:
    main = _main_cache(repository)
    caches = [main, *(main.parent / entry.name for entry in sorted(main.glob(f"{_LINKED}/*")))]
    return [cache for cache in caches if cache != repository.cache and cache.is_dir()]


def _main_cache(repository: Repository) -> Path:
    """A bare clone has no main tree, so its own folder names that cache."""
    if (repository.root / ".git").is_dir():
        return repository.cache
    shared = (repository.root / (git.answer(repository.root, "rev-parse", "--git-common-dir") or ".git")).resolve()
    return cache_of(shared.parent if shared.name == ".git" else shared)
