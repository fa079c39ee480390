"""Which reviews of a commit have a finding that rests on code in another file."""

import msgspec

from quality_studio.state.commit_sidecars import read_reviews
from quality_studio.state.sidecars import sidecar_home
from quality_studio.state.summaries import summary_of
from quality_studio.system import git, git_history
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.git_objects import GitObjects, GitTree
from quality_studio.system.repository import Repository


class _RestingReview(msgspec.Struct, array_like=True):
    path: str
    rests_on: list[str]


_BySidecar = dict[str, _RestingReview]


def files_resting_on(repository: Repository, commit: str, paths: set[str]) -> set[str]:
    """Returns the files whose review rests on one of `paths`.

    The first time, git searches every sidecar. After that, only those that changed since the last commit are read.
    """
    cache = CacheFile[_BySidecar](repository, "resting-reviews", _BySidecar)
    by_commit = cache.load()
    if commit not in by_commit:
        by_commit = {commit: _resting_reviews(repository, commit, by_commit)}
        cache.save(by_commit)
    return {review.path for review in by_commit[commit].values() if not paths.isdisjoint(review.rests_on)}


def _resting_reviews(repository: Repository, commit: str, known: dict[str, _BySidecar]) -> _BySidecar:
    root = repository.root
    earlier = next(iter(known), None)
    if earlier and git.commit_of(root, earlier):
        resting = known[earlier]
        differences = git_history.differences(root, earlier, commit, renames=False, within=git_history.SIDECARS)
        files = [difference.path for difference in differences if sidecar_home(difference.path)]
        for file in files:
            resting.pop(file, None)
    else:
        resting = {}
        files = git_history.sidecars_holding(root, commit, ['"restsOn"'])
    with GitObjects(root) as objects:
        reviews = read_reviews(objects, GitTree(objects, commit).entries(files))
    for file, review in reviews.items():
        dependencies = summary_of(file, review).dependencies
        if dependencies and review.unit.level == "file":
            resting[file] = _RestingReview(review.unit.path, sorted({one.path for one in dependencies}))
    return resting
