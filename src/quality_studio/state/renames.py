"""Finds the statements that files left behind when they were renamed."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.words import Kind
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState

_SIMILAR = 0.5
_TELLING = 20  # a line or a function that more files than this share tells nothing
Renames = dict[Unit, tuple[str, ReviewSummary]]


def find_renames(state: WorkingState, kind: Kind) -> Renames:
    """For each file or function with no statement of its own, the sidecar that it had under its file's old name."""
    left: dict[str, list[tuple[str, ReviewSummary]]] = {}
    for (unit, its_kind), found in state.index.summaries.items():
        if its_kind == kind and unit.path not in state.tree.listed and not unit.is_aggregate:
            left.setdefault(unit.path, []).append(found)
    left = {path: found for path, found in left.items() if path not in state.tree.not_checked_out}
    if not left:
        return {}
    files = state.hierarchy.files
    new = [path for path in files if files[path].content_hash and not state.index.find(Unit("file", path), kind)]
    renames = {}
    pairs = _gone_ahead(state, kind, left)
    rest = {old: left[old] for old in left.keys() - pairs.values()}
    for path, old in (pairs | _pair_files(state, rest, new)).items():
        for file, summary in left[old]:
            unit = Unit(summary.level, path, summary.symbol)
            if unit in state.hierarchy and not state.index.find(unit, kind):
                renames[unit] = (file, summary)
    return renames


def _gone_ahead(state: WorkingState, kind: Kind, left: Mapping[str, list[tuple[str, ReviewSummary]]]) -> dict[str, str]:
    """New path to old path, where a file's statement has moved and those of its edited functions stayed behind."""
    behind = {
        old: min(summary.reviewed_at for _, summary in found)
        for old, found in left.items()
        if all(summary.symbol for _, summary in found) and any(summary.fingerprints for _, summary in found)
    }
    pairs = {}
    since = min(behind.values(), default="")
    for _, summary in state.index.summaries.values() if behind else ():
        if summary.level == "file" and summary.kind == kind and summary.reviewed_at >= since:
            review = state.review(summary.unit, kind)
            if review and review.reading and review.reading.renamed_from in behind:
                pairs[summary.path] = review.reading.renamed_from
    return pairs


def _pair_files(
    state: WorkingState, left: Mapping[str, list[tuple[str, ReviewSummary]]], new: list[str]
) -> dict[str, str]:
    """New path to old path, by the best evidence first: same text, similar text, same functions, same name."""
    pairs: dict[str, str] = {}

    def pair(old: Mapping[str, set[str]], features: Callable[[str], set[str]]) -> None:
        if old:
            pairs.update(_best_pairs(old, ((path, features(path)) for path in new if path not in pairs)))

    def unpaired(level: str) -> list[tuple[str, ReviewSummary]]:
        taken = set(pairs.values())
        return [found for old in left if old not in taken for found in left[old] if found[1].level == level]

    pair(
        {
            summary.path: {item[2] for item in summary.covered if item[0] == summary.path}
            for _, summary in unpaired("file")
        },
        lambda path: {state.hierarchy.files[path].content_hash or ""},
    )
    reviews = []
    for file, _ in unpaired("file"):
        with suppress(Unreadable):
            reviews.append(state.sidecars.read(file))
    texts = ReviewedTexts(state.repository).find(reviews)
    pair(
        {found.unit.path: _lines(texts[found.own_hash]) for found in reviews if found.own_hash in texts},
        lambda path: _lines(state.tree.unmasked_text(path) or ""),
    )
    functions: dict[str, set[str]] = {}
    for _, summary in unpaired("function"):
        functions.setdefault(summary.path, set()).update(item[2] for item in summary.covered)
    if functions:
        state.hierarchy.load_functions(new)
    pair(functions, lambda path: {function.content_hash for function in state.hierarchy.functions(path).values()})
    lost = {found.unit.path for found in reviews if found.own_hash not in texts} - set(pairs.values())
    pair({old: {_name(old)} for old in lost}, lambda path: {_name(path)})
    return pairs


def _best_pairs(old: Mapping[str, set[str]], new: Iterable[tuple[str, set[str]]]) -> dict[str, str]:
    holders: dict[str, list[str]] = {}
    for path, features in old.items():
        for feature in features:
            holders.setdefault(feature, []).append(path)
    candidates = []
    for path, features in new:
        telling = (
            found for feature in features if len(found := holders.get(feature, [])) <= _TELLING or len(features) == 1
        )
        for former in {former for found in telling for former in found}:
            similarity = len(features & old[former]) / max(len(features), len(old[former]))
            if similarity >= _SIMILAR:
                candidates.append((-similarity, -_common_tail(path, former), path, former))
    pairs: dict[str, str] = {}
    taken: set[str] = set()
    for *_, path, former in sorted(candidates):
        if path not in pairs and former not in taken:
            pairs[path] = former
            taken.add(former)
    return pairs


def _common_tail(path: str, former: str) -> int:
    pairs = zip(reversed(path.split("/")), reversed(former.split("/")), strict=False)
    return next((depth for depth, (ours, theirs) in enumerate(pairs) if ours != theirs), path.count("/") + 1)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}


def _name(path: str) -> str:
    return path.rpartition("/")[2]
