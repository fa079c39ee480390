"""Repositories as they really are."""

import json
import os
import sys

import pytest

from tests.support.project import Project

BUGGY = "def f(a):\n    return a[0]  # BUG größe\n"


def tree(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_shallow_crlf_clone_is_fresh_and_looking_changes_nothing(project):
    project.write({"a.py": BUGGY, "lib/b.js": "let b;\n", ".quality/inputs/style.md": "Be\nclear.\n"})
    project.commit()
    project.review("--level", "all")
    project.commit()
    clone = project.clone("--depth", "1", "-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "a.py").read_bytes()
    os.utime(clone.root / "a.py", (1, 1))  # tempts git to refresh its index
    before, calls = tree(clone.root), len(project.model.calls)

    assert {unit["state"] for unit in clone.ask("status", "--level", "all")["units"]} == {"fresh"}
    assert {finding["line"] for finding in clone.findings()} == {2}
    assert clone.ask("estimate", "--level", "all")["operations"] == 0
    assert clone.ask("estimate", "--force", "--since", "HEAD")["operations"] == 0

    assert (tree(clone.root), len(project.model.calls)) == (before, calls)
    assert clone.git("status", "--porcelain") == ""
    assert "--unshallow" in clone.ask("estimate", "--since", "HEAD~1", code=2)["error"]["nextStep"]


def test_every_encoding_and_line_end_gives_the_same_line(project):
    same = {
        "plain.py": BUGGY,
        "bom.py": BUGGY.encode("utf-8-sig"),
        "little.py": BUGGY.encode("utf-16"),
        "big.py": ("\ufeff" + BUGGY).encode("utf-16-be"),
        "cr.py": BUGGY.replace("\n", "\r"),
    }
    others = {"latin.py": BUGGY.encode("latin-1"), "feed.py": "\f" + BUGGY, "ls.py": BUGGY.replace(":", ": #\u2028")}
    project.write(same | others)
    project.review()
    assert {item["path"]: item["line"] for item in project.findings()} == dict.fromkeys(same | others, 2)
    assert len({project.sidecar(name)["subjectInputs"][0]["contentHash"] for name in same}) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse or fold these names")
def test_odd_names(project):
    names = ["a b.py", "new\nline/x\n.py", "größe.py", "gro\u0308ße.py", "-x.py", "[id].py", "i.py", "\x1b[2J.py"]
    names += [":(top)*.py", 'q"t.py']
    unnameable = ["back\\slash.py", os.fsdecode(b"caf\xe9/a.py"), os.fsdecode(b"\xff.py")]
    project.write(dict.fromkeys(names + unnameable, BUGGY) | {os.fsdecode(b"\xfe/package.json"): "{}"})
    project.write({".gitattributes": "gen.py linguist-generated\n"})
    project.commit()
    project.review("--level", "all")
    states = project.states()
    assert {name for name in states if states[name] == "fresh"} == set(names)
    assert list(states.values()).count("unsupported") == len(unnameable)
    assert project.states("[id].py") == {"[id].py": "fresh"}
    assert project.states("./-x.py") == {"-x.py": "fresh"}
    assert list(project.states(unnameable[2]).values()) == ["unsupported"]
    assert project.quality("status", "--level", "all").code == project.quality("findings").code == 0
    project.write({".quality/inputs/rule.md": "---\npaths: [a.py]\n---\nRule."})
    assert project.ask("guidelines", ".", "--level", "all")["guidelines"][0]["files"] == 1


def test_files_that_cannot_be_read_never_stop_the_rest(project):
    project.write({"a.py": BUGGY, "empty.py": "", "binary.py": b"\0\1", "big.py": "x = 1\n" * 400_000})
    assert project.review()["counts"]["reviewed"] == 1
    status = project.ask("status")
    reasons = {unit["path"]: unit["reason"] for unit in status["units"] if unit["state"] == "unsupported"}
    assert reasons.keys() == {"binary.py", "big.py"}
    assert "2 MB" in reasons["big.py"]
    assert [(item["path"], item["category"]) for item in status["outOfScope"]] == [("empty.py", "empty")]


def test_submodules_and_nested_repositories_are_their_own(project, tmp_path):
    library = Project(tmp_path / "library", project.model)
    library.write({"inner.py": BUGGY})
    library.commit()
    for name in ("a-sub", "nested"):
        project.git("clone", "-q", str(library.root), name)
    project.git("add", "a-sub")
    project.write({"b.py": BUGGY})
    project.review()
    assert project.states() == {"b.py": "fresh"}
    outside = project.ask("status")["outOfScope"]
    assert [item["path"] for item in outside if item["category"] == "submodule"] == ["a-sub", "nested"]
    assert project.states("a-sub") == {"inner.py": "missing"}
    assert project.states("a-sub", "b.py", "nested") == {"b.py": "fresh"}  # as a shell expands `*`


def test_worktree(project, tmp_path):
    project.write({"a.py": BUGGY, "b.py": "b = 1\n"})
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "other"))
    project.write({".git/info/attributes": "b.py linguist-generated\n"})
    project.review(tmp_path / "other")
    assert project.states(tmp_path / "other") == {"a.py": "fresh"}
    assert project.states() == {"a.py": "missing"}


def test_sparse_checkout_says_what_is_absent_and_prunes_none_of_it(project):
    project.write({"app/a.py": BUGGY, "static/b.js": "let b;\n"})
    project.review()
    project.commit()
    project.git("sparse-checkout", "set", "app", ".quality")
    status = project.ask("status")
    assert [unit["path"] for unit in status["units"]] == ["app/a.py"]
    assert (status["orphans"], "1 source file" in status["notes"][0]) == (0, True)
    assert project.ask("prune", "--yes")["removed"] == 0


def test_deleted_file_and_file_that_became_a_folder(project):
    project.write({"gone.py": BUGGY, "tool.py": "t = 1\n", "folder/x.js": "let x;\n"})
    project.review("gone.py", "tool.py")
    project.commit()
    for name in ("gone.py", "tool.py", "folder/x.js"):
        (project.root / name).unlink()
    (project.root / "folder").rmdir()
    project.write({"tool.py/main.py": "m = 1\n", "folder": "#!/bin/sh\nls\n"})
    status = project.ask("status")
    assert [unit["path"] for unit in status["units"]] == ["folder", "tool.py/main.py"]
    assert (status["outOfScope"], status["orphans"], project.findings()) == ([], 2, [])
    assert project.ask("prune")["removed"] == 0
    assert project.ask("prune", "--yes")["removed"] == 2
    assert project.sidecars() == []


def test_damaged_sidecars_are_invalid_and_a_review_mends_them(project):
    damage = {
        "merged.py": lambda old: b"<<<<<<< HEAD\n" + old + b"=======\n" + old + b">>>>>>> other\n",
        "garbage.py": lambda old: bytes(range(256)),
        "deep.py": lambda old: b'{"x":' + b"[" * 100_000,
        "huge.py": lambda old: old + b" " * 32_000_000,
        "empty.py": lambda old: b"",
    }
    project.write(dict.fromkeys([*damage, "good.py"], BUGGY))
    project.review()
    for file in project.sidecar_files():
        file.write_bytes(damage.get(json.loads(file.read_bytes())["unit"]["path"], bytes)(file.read_bytes()))
    assert project.states() == dict.fromkeys(damage, "invalid") | {"good.py": "fresh"}
    assert "merge markers" in project.quality("status").out
    assert [item["path"] for item in project.findings()] == ["good.py", "merged.py"]
    counts = project.review()["counts"]
    assert (counts["reviewed"], counts["carried"]) == (len(damage) - 1, 1)  # a side of the merge is of today's text
    assert set(project.states().values()) == {"fresh"}


def test_newer_sidecar_is_kept_and_nothing_is_spent_on_it(project):
    project.write({"a.py": BUGGY})
    project.review()
    [file] = project.sidecar_files()
    file.write_text('{"schemaVersion": 99}')
    project.review("--force", code=3)
    project.ask("prune", "--yes")
    assert (file.read_text(), len(project.model.calls)) == ('{"schemaVersion": 99}', 1)
    assert "upgrade" in project.ask("status")["units"][0]["reason"]


def test_paths(project, tmp_path):
    project.write({"a.py": BUGGY, "lib/b.py": BUGGY, "library/c.py": BUGGY, "out/d.py": BUGGY, ".gitignore": "out/\n"})
    (tmp_path / "shortcut").symlink_to(project.root)
    (project.root / "away").symlink_to(tmp_path / "home")

    def seen(cwd, *paths):
        result = project.quality("status", *paths, "--json", cwd=cwd).json
        return result["error"]["code"] if "error" in result else [unit["path"] for unit in result["units"]]

    everything, below = ["a.py", "lib/b.py", "library/c.py"], project.root / "lib"
    assert seen(below) == seen(tmp_path, "project") == seen(tmp_path, "shortcut") == everything
    assert seen(below, ".") == seen(tmp_path, "shortcut/lib/b.py") == ["lib/b.py"]
    assert seen(below, "../a.py") == seen(project.root, "away", "a.py") == ["a.py"]
    assert seen(tmp_path) == seen(project.root, "../home") == "not-a-repository"
    assert seen(below, "a.py") == "no-such-path"
    assert seen(below, "../a.py", tmp_path / "home/.gitconfig") == "outside-repository"
    assert "git ignores" in project.ask("status", "out")["notes"][0]


def test_since_starts_at_the_merge_base(project):
    project.write({name: f"{name[0]} = 1\n" for name in ("kept.py", "main.py", "branch.py", "edited.py", "touched.py")})
    assert project.ask("estimate", "--since", "HEAD", code=2)["error"]["code"] == "unknown-revision"
    project.commit()
    project.git("branch", "topic")
    project.write({"main.py": "m = 2\n"})
    project.commit()
    project.git("switch", "-q", "topic")
    project.write({"branch.py": "b = 2\n"})
    project.commit()
    project.write({"edited.py": "e = 2\n", "untracked.py": "u = 1\n"})
    os.utime(project.root / "touched.py", (1, 1))
    project.review("--since", "main")
    assert {item["unit"]["path"] for item in project.sidecars()} == {"branch.py", "edited.py", "untracked.py"}
    assert project.ask("estimate", "--since=--output=x", code=2)["error"]["code"] == "unknown-revision"


def test_no_sidecar_lies_in_a_web_root(project):
    project.write({"site/public/js/a.js": "let a;\n", "wwwroot/b.js": "let b;\n", "site/Static/package.json": "{}"})
    project.write({"site/Static/c.js": "function c() {}\n"})
    project.review("--level", "all")
    assert set(project.root.rglob(".quality")) == {project.root / ".quality", project.root / "site/.quality"}
    assert {unit["state"] for unit in project.ask("status", "--level", "all")["units"]} == {"fresh"}
