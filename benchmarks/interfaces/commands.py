"""Every command, each in a process of its own."""

import shutil

from benchmarks.core.reviewed import PER_FOLDER, path_of
from benchmarks.core.timing import QUALITY, timed
from benchmarks.interfaces import EDITED, edit, unanswered
from tests.support.project import wait_for

COLD, WARM, SWEEP = "status, no cache", "status, after one edit", "review, first sweep"
CHECK = "check, ten files"
LOOKS = (
    *("status --json", "status --kind all", "status --level all", "findings", "findings --json", "estimate"),
    *("estimate --kind security", "diff --last 1 --no-agent --no-write", "trend", "guidelines", "prune"),
    *(f"report --format {form}" for form in ("markdown", "html", "json", "sarif", "gitlab")),
    *("sensors list", "sensors run", "sensors boundaries", "runs list", "usage", "quota", "doctor", "models"),
    *("trust", "trust --revoke"),
)
# They never look at the repository.
UNTIMED = ("demo", "worker", "models sync", "sensors install")


def _quality(place, line, **options):
    return timed(place, *QUALITY, *line.split(), **options)


def status(place, runs):
    def best(*command, before=lambda: None):
        taken = [before() or timed(place, *command) for _ in range(runs)]
        return min(taken)._replace(megabytes=max(one.megabytes for one in taken))

    yield "--help", best(*QUALITY, "--help")
    yield COLD, best(*QUALITY, "status", before=lambda: _forget_scans(place))
    yield "git status", best("git", "status", before=lambda: edit(place))
    yield WARM, best(*QUALITY, "status", before=lambda: edit(place))


def looking(place):
    """Once each, so the first that needs a cache other than that of `status` fills it."""
    for line in LOOKS:
        yield line, _quality(place, line)


def checking(place, runs):
    """Each time, ten files in ten folders have a new text. The first check fills the index."""
    paths = [path_of(number * PER_FOLDER + 1) for number in range(10)]
    taken = []
    for attempt in range(runs + 1):
        for path in paths:
            place.edit(path, "return sum(chosen)\n", f"return sum(chosen) + {attempt + 1}\n")
        taken.append(_quality(place, "check --yes"))
        place.git("checkout", "--", *paths)
    yield "check, the first", taken[0]
    yield CHECK, min(taken[1:])


def _forget_scans(place):
    """All but the journal, which `status` never opens."""
    for file in place.folder.glob("cache/repositories/*/*"):
        if file.is_dir():
            shutil.rmtree(file)
        elif not file.name.startswith("journal"):
            file.unlink()


def sweeping(place):
    yield SWEEP, _quality(place, "review --yes")


def acting(place):
    place.git("checkout", "--", EDITED)
    yield "diff, of the sweep's commit", _quality(place, "diff --head HEAD~1 --last 1 --no-agent --no-write")
    yield "runs pin", _quality(place, "runs pin")
    yield "review, no change", _quality(place, "review --yes")
    edit(place)
    yield "review, after one edit", _quality(place, "review --yes")
    for line in ("runs show", "runs compare", "runs unpin"):
        yield line, _quality(place, line)
    [finding] = place.findings(EDITED)
    yield "triage", _quality(place, f"triage {finding['fingerprint']} accepted --reason Known.")
    with unanswered(place), place.spawn("review", "--yes", "--force") as run:
        wait_for(lambda: place.model.calls, 600)
        for line in ("runs pause", "runs resume", "runs cancel"):
            yield line, _quality(place, line)
        run.communicate()
