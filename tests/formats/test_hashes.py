import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_studio.formats import hashes, layout
from quality_studio.formats.grades import band_of, effective_score
from quality_studio.formats.usage import Usage
from quality_studio.system.text import decode
from tests.support.reviewer import finding, review


def test_a_review_reproduces_the_published_test_vector(project, model):
    project.write({"src/größe.py": "x = 1\n"})
    model.answer = lambda call: review(call, lambda unit: [finding("x = 1")])
    project.review()
    [file], [sidecar] = project.sidecar_files(), project.sidecars()
    key = "61fb3999a453ee8f60666e95131950102fa7ce979939ba396878ce276b6df1ab"
    assert file == project.root / f"src/.quality/reviews/files/file.{key}.review-meta.code.json"
    assert hashes.PROJECT_ID.endswith("/46ab9db12de05e389a8a87430e448e48da3af675cf220554c66f108ef52a1179")
    assert hashes.module_id(".").endswith("/10bcb9128eaf3e9355107e15fe5850d94f785edbd7dd483ac7bff8777b736cd5")
    assert sidecar["unit"]["id"].endswith("/481b5765b7be0753c63a54325b6d59963bab7a130c89a4c746686fc149b50df2")
    [covered], [found] = sidecar["subjectInputs"], sidecar["findings"]
    assert covered["contentHash"] == "sha256:9e26bf369911c45c243c684147b23fc9e1dcfcf257d299a1c632016a6fcd33f4"
    assert sidecar["reviewedHash"]["value"] == "c1f20bd26b87e24943f9ffb77f99886763e63ca4c6cad1c3575db1e2bc8fe09c"
    assert found["fingerprint"] == "sha256:33e65dbf7294b45413b12df18ef49405bebf5f96c1bfdb8b6c8f38e77dd7e943"


@given(st.dictionaries(st.text("abcXYZ"), st.lists(st.text() | st.booleans())))
def test_digests_use_the_canonical_form(value):
    canonical = json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    assert hashes.digest(value) == hashlib.sha256(canonical.encode()).hexdigest()


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\ufeff"))),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_the_content_hash_ignores_only_encoding_and_line_ends(lines, line_end, encoding):
    saved = line_end.join(lines).encode(encoding)
    assert hashes.content_hash(decode(saved)) == "sha256:" + hashlib.sha256("\n".join(lines).encode()).hexdigest()


def test_a_fingerprint_ignores_spacing_and_steps_past_taken_ones():
    first = hashes.fingerprint("a.py", "x  =\n 1 ", "rule")
    assert first == hashes.fingerprint("a.py", "x = 1", "rule") != hashes.fingerprint("a.py", "x = 1", "rule", {first})


@given(st.integers(0, 10**7), st.lists(st.integers(1, 50_000), min_size=1, max_size=9))
def test_shares_of_a_call_add_up(tokens, weights):
    usage = Usage(tokens, tokens // 3, None)
    assert Usage.sum(usage.shares(weights)) == usage


@pytest.mark.parametrize(
    ("score", "findings", "expected"),
    [
        (61, [("high", False)], 61),
        (61, [("high", True)], 81),
        (90, [("high", True)], 100),
        (75, [("medium", True), ("medium", False)], 85),
        (95, [("low", True), ("low", False)], 98),
        (50, [("info", True)], 50),
        (20, [("critical", True), ("low", False)], 60),
    ],
)
def test_the_effective_score(score, findings, expected):
    assert effective_score(score, findings) == expected


def test_bands():
    assert [band_of(score) for score in (100, 90, 89, 80, 79, 70, 69, 60, 59, 0)] == list("AABBCCDDFF")


def test_sidecars_stay_out_of_web_roots():
    assert [layout.home_of(folder) for folder in ("app/Public/js", "static", "src/staticfiles")] == [
        "app",
        ".",
        "src/staticfiles",
    ]
