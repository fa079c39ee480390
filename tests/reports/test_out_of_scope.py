import json

import pytest

from quality_studio.mcp.knowledge import list_findings
from quality_studio.source.file_info import FileInfo
from quality_studio.source.out_of_scope import describe_out_of_scope, summarize_out_of_scope

SOURCE = FileInfo("sha256:0", 1)
VENDORED = FileInfo(category="vendored", reason="It has a licence.")


def sentences(listed, *paths):
    return list(describe_out_of_scope(summarize_out_of_scope(listed, paths)))


def test_a_folder_is_named_only_if_all_of_it_is_left_out():
    listed = {
        "docs/index.md": FileInfo(category="prose", reason="prose"),
        "docs/vendor/a/a.js": VENDORED,
        "docs/vendor/b/b.js": VENDORED,
        "docs/vendor/b/key.pem": FileInfo(category="secret", reason="may hold secrets"),
        "js/app.js": SOURCE,
        "js/jquery.js": VENDORED,
    }
    assert sentences(listed) == [
        "Out of scope: 3 vendored, 1 prose, 1 secret.",
        "Vendored: docs/vendor/ (2 files), js/jquery.js.",
    ]
    assert sentences(listed, "docs/vendor/a") == ["Out of scope: 1 vendored.", "Vendored: docs/vendor/a/ (1 file)."]
    assert sentences(listed, "js/app.js") == []


def test_many_places_are_cut_and_say_so():
    listed = {f"js/{number:02}.js": VENDORED for number in range(60)} | {"js/app.js": SOURCE}
    summary = summarize_out_of_scope(listed)
    assert (len(summary.places), summary.more_places) == (50, 10)
    assert sentences(listed)[1].endswith("js/04.js, and 55 more elsewhere.")


@pytest.mark.slow
def test_every_claim_of_coverage_says_what_is_out_of_scope(project):
    rules = [{"action": "exclude", "pattern": "<old>/", "reason": "Being replaced."}]
    project.write({"a.py": "a = 1\n", "README.md": "Hello.\n", "vendor/six/six.py": "b = 1\n"})
    project.commit()
    project.write({".quality/scope.json": json.dumps({"rules": rules}), "<old>/c.py": "c = 1\n"})
    project.write({"vendor/six/LICENSE": "MIT\n"})
    run = project.review()["runId"]
    project.commit()
    expected = {
        "files": 4,
        "categories": {"vendored": 2, "prose": 1, "scope": 1},
        "places": [
            {"path": "vendor/", "category": "vendored", "files": 2},
            {"path": "<old>/", "category": "scope", "files": 1},
        ],
        "morePlaces": 0,
    }
    assert project.ask("status")["outOfScopeSummary"] == project.ask("findings")["outOfScope"] == expected
    trend = project.ask("trend")
    assert trend["outOfScope"] == expected
    assert [point["outOfScope"] for point in trend["points"]] == [{"prose": 1}, expected["categories"]]
    assert list_findings(project.root, ".", None, "info", False, 10, 0).out_of_scope.files == 4

    commands = [["status"], ["findings"], ["trend"], ["report", "--run", run]]
    commands += [["report", "--format", name] for name in ("markdown", "html", "sarif", "gitlab")]
    for command in commands:
        result = project.quality(*command)
        output = " ".join((result.out + result.err).split())
        assert "Out of scope: 2 vendored, 1 prose, 1 scope." in output, command
        assert "Vendored: vendor/ (2 files)." in output, command
    for name in ("markdown", "html"):
        assert "&lt;old&gt;/ (1 file)" in project.quality("report", "--format", name).out

    (project.root / ".quality/scope.json").unlink()
    assert project.quality("report", "--run", run, "--format", "json").json["outOfScope"] == expected
