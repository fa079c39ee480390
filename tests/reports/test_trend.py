import os
import sys

import pytest

from quality_studio.formats.layout import Unit
from quality_studio.formats.words import KINDS
from quality_studio.reports.trend import trend
from quality_studio.state.committed import CommitState
from quality_studio.state.working import WorkingState
from quality_studio.system.git_objects import GitObjects
from quality_studio.system.repository import Repository
from tests.support.random_history import History

POSIX = pytest.mark.skipif(sys.platform != "linux", reason="needs links and any bytes in file names")


def coverage_by_status(project, *paths):
    summaries = project.ask("status", "--kind", "all", *paths)["summaries"]
    return {item["kind"]: {key: item[key] for key in item.keys() - {"kind", "level"}} for item in summaries}


def coverages(project, *arguments):
    return {point["commit"]: point["coverage"] for point in project.ask("trend", *arguments)["points"]}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_every_commit_of_a_random_history_equals_status(project, seed):
    project.write({"app/start.py": "x = 1\n", "app/notes.md": "Notes.\n"})
    whole, below, units = {}, {}, {}
    for step in History(project, seed).steps():
        step()
        commit = project.commit(step.__name__)
        whole[commit], below[commit] = coverage_by_status(project), coverage_by_status(project, "app")
        listed = project.ask("status", "--kind", "all")["units"]
        units[commit] = [(unit["path"], unit["kind"], unit["state"], unit["score"]) for unit in listed]

    assert list(coverages(project).items()) == list(whole.items())
    assert coverages(project, "app") == below
    assert coverages(project, "--last", 7) == dict(list(whole.items())[-7:])
    seen = {state for listed in units.values() for _, _, state, _ in listed}
    assert seen == {"fresh", "stale", "policyDrift", "missing", "invalid"}
    for commit, listed in list(units.items())[1::3]:
        with CommitState(Repository(project.root), commit, {path for path, *_ in listed}) as then:
            found = (then.status(unit, kind) for unit in then.hierarchy.units("file") for kind in KINDS)
            assert [(status.path, status.kind, status.state, status.score) for status in found] == listed


@pytest.fixture
def read_ids(monkeypatch):
    """Every object that is asked of git."""
    asked, contents = [], GitObjects.contents
    monkeypatch.setattr(
        GitObjects, "contents", lambda self, ids, limit: asked.extend(ids) or contents(self, ids, limit)
    )
    return asked


def test_only_what_changed_or_was_asked_for_is_read(project, read_ids):
    project.write({f"app/m{number}.py": f"x = {number}\n" for number in range(9)})
    project.review()
    project.commit()
    for number in range(3):
        project.edit("app/m0.py", "\n", f"\ny{number} = 1\n")
        project.review()
        project.write({".quality/scope.json": '{"rules": []}' + " " * number})
        project.commit()
    lines = (line.split() for line in project.git("ls-tree", "-r", "HEAD", "app").splitlines())
    blobs = {blob for _, _, blob, name in lines if name.endswith((".py", ".json"))}

    trend(Repository(project.root))
    assert sorted(name for name in read_ids if name in blobs) == sorted(blobs)
    read_ids.clear()
    assert CommitState(Repository(project.root), "HEAD", ["app/m4.py"]).reviews.summaries
    assert len(blobs & set(read_ids)) == 2


def test_a_commit_gives_its_own_texts_reviews_and_attributes(project, monkeypatch):
    project.write({"lib/a.py": "def f():\n    return 1  # BUG\n", "lib/package.json": "{}", "lib/b.py": "b = 1\n"})
    project.write({"lib/.gitattributes": "b.py linguist-generated\n", ".env": "KEY=1\n"})
    project.review("--level", "all")
    commit = project.commit()
    monkeypatch.setenv("QUALITY_CACHE_DIR", str(project.folder / "cache"))
    heads = WorkingState(Repository(project.root)).reviews.summaries
    project.write({"lib/a.py": "a = 2\n", "lib/.gitattributes": "a.py linguist-generated\n"})
    project.commit()
    index = (project.root / ".git/index").read_bytes()

    with CommitState(Repository(project.root), commit, ["lib/a.py", "lib/b.py", "lib/none.py"]) as then:
        assert {path: found.category for path, found in then.tree.listed.items()} == {
            "lib/a.py": None,
            "lib/b.py": "generated",
        }
        assert then.reviews.summaries == heads and len(heads) == 5
        assert then.status(Unit("function", "lib/a.py", "f"), "code").state == "fresh"
        assert then.review(Unit("module", "lib"), "code").aggregate.members[0].path == "lib/a.py"
        assert (then.tree.text("lib/b.py"), then.tree.text(".env")) == ("b = 1\n", None)
    assert (project.root / ".git/index").read_bytes() == index


@POSIX
def test_links_submodules_large_files_and_odd_names_count_as_in_status(project):
    project.write({"a.py": "a = 1\n", "b.py": "b = 1\n", "line\nbreak/c.py": "c = 1\n"})
    project.review()
    project.commit()
    odd = {"large.py": "x = 1\n" * 400_000, "nul.py": b"\0\1", os.fsdecode(b"\xff/\xfe.py"): "x = 1\n"}
    project.write(odd | {"z.py": "z = 1\n"})
    (project.root / "link.py").symlink_to("a.py")
    (project.root / "sub.py").mkdir()
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub.py")
    sidecar = project.sidecar_files()[0]
    sidecar.unlink()
    sidecar.symlink_to("elsewhere")
    commit = project.commit()

    found = coverages(project)[commit]
    assert found == coverage_by_status(project)
    assert (found["code"]["states"]["unsupported"], found["code"]["states"]["invalid"]) == (3, 1)
    with CommitState(Repository(project.root), commit, [*odd, "link.py", "sub.py", "sub.py/x.py", "z.py"]) as then:
        assert [then.tree.listed[path].category for path in ("link.py", "sub.py")] == ["link", "submodule"]
        assert "limit of 2 MB" in then.tree.listed["large.py"].reason and then.tree.listed["z.py"].content_hash


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".quality/scope.json", "{"),
        (".quality/inputs/a.md", "---\nkinds: nope\n---\nx"),
        (".quality/inputs/a.md", None),
    ],
)
def test_a_commit_with_broken_rules_has_no_figures_and_the_walk_goes_on(project, file, text):
    project.write({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    project.review()
    project.commit()
    project.write({file: text or "x" * 70_000, "b.py": "b = 2\n"})
    broken = project.commit()
    (project.root / file).unlink()
    project.commit()

    points = project.ask("trend")["points"]
    assert [point["coverage"] and point["coverage"]["code"]["states"]["fresh"] for point in points] == [2, {}, 1]
    assert file in points[1]["problem"] and file in project.quality("trend").out
    assert file in CommitState(Repository(project.root), broken, ["a.py"]).problems[0]


def test_a_shallow_clone_says_that_history_is_cut(project):
    assert project.quality("trend").out == "There is no commit yet.\n"
    for number in range(3):
        project.write({"a.py": f"a = {number}\n"})
        project.commit()
    shallow = project.clone("--depth", "2")

    assert not project.ask("trend")["cut"] and not shallow.ask("trend", "--last", 2)["cut"]
    assert shallow.ask("trend")["cut"] and len(coverages(shallow)) == 2
    assert "git fetch --unshallow" in shallow.quality("trend").out


def test_a_clone_without_old_blobs_is_refused_by_name(project):
    for number in range(2):
        project.write({"a.py": f"a = {number}\n"})
        project.commit()
    project.git("config", "uploadpack.allowFilter", "true")

    assert project.clone("--filter=blob:none").ask("trend", code=2)["error"]["code"] == "missing-object"


def test_the_chart_shows_scores_with_their_coverage_and_no_secret(project):
    token = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    project.write({"a.py": "a = 1  # BUG\n", "b.py": "b = 1\n"})
    project.commit("Start")
    project.review()
    project.commit(f"Review with {token} \x1b[2J")
    project.edit("b.py", "1", "2")
    project.commit("Edit")

    out = project.quality("trend").out
    assert "  60  │····████▅▅▅▅" in out and "100%  │    ████\n" in out
    assert [line.split()[2:4] for line in out.splitlines() if "/2" in line] == [
        ["-", "0/2"],
        ["80.0", "2/2"],
        ["65.0", "1/2"],
    ]
    assert "No fresh security or performance review" in out
    assert token not in out + project.quality("trend", "--json").out and "\x1b" not in out
