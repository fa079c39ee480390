from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_studio.errors import QualityError
from quality_studio.guidelines.loading import guidelines_from
from tests.support.in_memory import MemoryTree

NO_FILES = MemoryTree({})


def read(front, name="rule.md"):
    [guideline] = guidelines_from([(name, f"---\n{front}\n---\nText.\n".encode())], NO_FILES)
    return guideline


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_front_matter_as_people_type_it(encoding):
    text = "\n--- \nKinds: Code, SECURITY,\nlevels: all\npriority: '3'\nowner: us\npaths:\n---\nText.\n"
    [found] = guidelines_from([("a/Größe Rules.MD", text.replace("\n", "\r\n").encode(encoding))], NO_FILES)
    assert (found.id, found.kinds, len(found.levels)) == ("grosse-rules", ("code", "security"), 5)
    assert (found.priority, found.paths, found.text) == (3, (), "Text.")


@pytest.mark.parametrize(
    ("paths", "inside", "outside"),
    [
        ("./src", "src/a.py", "lib/src/a.py"),
        (r"src\api\*.py", "src/api/a.py", "src/a.py"),
        (r"app/\[id\]/", "app/[id]/page.ts", "app/i/page.ts"),
        ("größe/", "gro\u0308ße/a.py", "a.py"),
        ("['*.py', '!tests/']", "a.py", "tests/a.py"),
        ("['!tests/']", "a.py", "tests/a.py"),
    ],
)
def test_paths(paths, inside, outside):
    guideline = read(f"paths: {paths}")
    assert (guideline.matches(inside), guideline.matches(outside)) == (True, False)


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("id: ok\npaths: *.py", "line 3.*needs quotes"),
        ("kinds: [style]", "`style` is not one of the kinds: code, security, performance"),
        ("enable: false", "`enabled`, not `enable`"),
        ("path: src", "`paths`, not `path`"),
        ("files: src", "`paths`, not `files`"),
        ("text-from: a.md", "`textFrom`, not `text-from`"),
        ("kind: style", "`style` is not one of the kinds"),
        ("paths: [src/a.{js,ts}]", "braces needs quotes"),
        ("paths: [[a]]", "list of strings"),
        ("id: a b", "the id"),
        ("priority: high", "priority"),
        ("just words", "name: value"),
    ],
)
def test_slips_are_named(front, cause):
    with pytest.raises(QualityError, match=f"rule.md: .*{cause}"):
        read(front)


def test_two_files_with_one_id():
    with pytest.raises(QualityError, match=r"a/rule\.md and b/rule\.md"):
        guidelines_from([("a/rule.md", b"A"), ("b/rule.md", b"B")], NO_FILES)


@given(
    st.lists(
        st.sampled_from(
            [*"\n\t[]{}*&!'\\,-a1", "paths: ", "id: ", "globs: ", "textFrom: ", "kinds: ", "2020-13-01", "!!int "]
        )
    )
)
def test_any_front_matter_is_read_or_refused(parts):
    with suppress(QualityError):
        assert read("".join(parts)).text.endswith("Text.")
