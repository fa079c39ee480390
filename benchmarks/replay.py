"""What it costs to keep a review current through a repository's real commits, against reading touched files in full."""

import subprocess
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from benchmarks.core.changes import restore
from benchmarks.core.sources import characters_in
from benchmarks.core.workspace import workspace

GROUPS = {"M": "modified", "R": "renamed", "A": "new"}


def add_arguments(parser):
    parser.add_argument("repository", nargs="?", type=Path, default=Path(__file__).parents[1], help="is only read")
    parser.add_argument("--commits", type=int, default=50, help="the most to replay, along first parents")
    parser.add_argument("--head", default="HEAD", metavar="REV", help="the last commit to replay")


def run(options, report):
    source = options.repository
    listed = _git(source, "rev-list", "--first-parent", "--reverse", f"-n{options.commits + 1}", options.head, "--")
    start, *commits = listed.decode().split()
    totals = defaultdict(Counter)
    with workspace({}) as project:
        empty = _git(source, "hash-object", "-t", "tree", "--stdin").decode().strip()
        _copy_change(project, source, empty, start)
        if project.states():
            project.review()
        project.commit("Review")
        for before, commit in zip([start, *commits], commits, strict=False):
            _review_change(project, _copy_change(project, source, before, commit), totals)
        left = [state for state in project.states().values() if state in ("stale", "missing")]
    report.check("files not reviewed at the end", len(left), at_most=0)
    totals["all"] = sum(totals.values(), Counter())
    rows = [_row(group, totals[group]) for group in [*GROUPS.values(), "all"] if totals[group]]
    report.table(f"{len(commits)} commits up to {[start, *commits][-1][:7]}, in characters", rows)


def _git(source, *arguments):
    return subprocess.run(["git", "-C", source, *arguments], input=b"", stdout=subprocess.PIPE, check=True).stdout


def _copy_change(project, source, before, after):
    """Commits the same change in the workspace, less links and the source's own reviews. Gives each path's group."""
    fields = iter(_git(source, "diff-tree", "-r", "-M", "-z", before, after).decode().split("\0")[:-1])
    files, groups, gone = {}, {}, []
    for header in fields:
        _, mode, _, blob, status = header.split()
        paths = [next(fields) for _ in range(2 if status[0] == "R" else 1)]
        if any(".quality" in PurePosixPath(path).parts for path in paths):
            continue
        gone.append(paths[0])
        if mode.startswith("100"):
            files[paths[-1]] = _git(source, "cat-file", "blob", blob)
            groups[paths[-1]] = GROUPS.get(status[0], "new")
    for path in gone:
        if (project.root / path).is_file():
            (project.root / path).unlink()
    project.write(files)
    project.commit(after)
    return groups


def _review_change(project, groups, totals):
    """Each group has a run of its own, so that no call is shared between two of them."""
    states = project.states()
    for group in GROUPS.values():
        paths = [path for path in groups if groups[path] == group and states.get(path, "unsupported") != "unsupported"]
        if not paths:
            continue
        full = None
        if group != "new":
            full = project.measure_review("--force", "--full", *paths)
            restore(project)
        spent = project.measure_review(*paths)
        project.commit("Review")
        source = characters_in({path: (project.root / path).read_bytes() for path in paths})
        totals[group].update(files=len(paths), source=source, full=(full or spent).characters, sent=spent.characters)


def _row(group, total):
    return {
        "touched files": group,
        "count": total["files"],
        "source": total["source"],
        "sent with --full": total["full"],
        "sent": total["sent"],
        "sent / full": total["sent"] / total["full"] if total["full"] else None,
        "sent / source": total["sent"] / total["source"] if total["source"] else None,
    }
