"""The rule files that a team already has: what each would cost as a guideline, and making it one."""

from collections.abc import Sequence
from functools import cached_property

from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.guidelines.editing import with_id
from quality_studio.guidelines.guideline import Guideline
from quality_studio.guidelines.parsing import build_guideline, slug
from quality_studio.guidelines.references import BadReference, reference_to
from quality_studio.guidelines.rule_files import folder_of_rules, is_rule_file
from quality_studio.index.paths import below
from quality_studio.review.sizes import tokens_in
from quality_studio.source.paths import file_name
from quality_studio.source.secrets import mask
from quality_studio.state.summaries import UnitKey
from quality_studio.state.working import WorkingState
from quality_studio.system.text import printable


class Offer(Record, frozen=True):
    file: str
    guideline_file: str  # the one that would refer to it
    description: str = ""
    paths: tuple[str, ...] = ()
    files: int = 0  # the source files that its paths match
    tokens: int = 0  # what it adds to each call that it applies to
    drifting: int = 0  # the fresh reviews that it puts into drift
    problem: str | None = None  # why it cannot be added


def find_offers(state: WorkingState) -> list[Offer]:
    """Returns the rule files that no guideline refers to."""
    return _Offers(state).make(_rule_files(state, "."))


def add_references(state: WorkingState, paths: Sequence[str]) -> list[Offer]:
    """Writes a guideline for each file, and for each offer in a folder. If one cannot be used, none is written."""
    if not paths:
        raise QualityError("bad-guideline", "--add needs a file.", "`quality guidelines` lists those on offer.")
    files = []
    for path in paths:
        if not state.repository.is_folder(path):
            files.append(path)
        elif inside := _rule_files(state, path):
            files += inside
        else:
            raise QualityError("bad-guideline", f"{printable(path)} holds no known rule file.", "Name a file.")
    offers = _Offers(state).make(files)
    for offer in offers:
        if offer.problem:
            cause = f"{offer.file} cannot be added: {offer.problem}."
            raise QualityError("bad-guideline", cause, f"Name other files, or write the rules in {layout.GUIDELINES}/.")
    for offer in offers:
        guideline_id = file_name(offer.guideline_file).removesuffix(".md")
        state.repository.write(offer.guideline_file, with_id(reference_to(offer.file), guideline_id))
    return offers


def _rule_files(state: WorkingState, folder: str) -> list[str]:
    """Returns the rule files in a folder that are the project's own. A link comes after the file that it points to."""
    files = []
    links = []
    for path, info in state.tree.listed.items():
        if not is_rule_file(path) or not layout.is_within(path, folder):
            continue
        if info.category in ("scope", "secret", "vendored") or state.tree.scope.is_vendored(path):
            continue
        if info.category == "link":
            links.append(path)
        else:
            files.append(path)
    return sorted(files) + sorted(links)


def _source_of(guideline: Guideline) -> tuple[str, str]:
    """Returns the file that really holds a guideline's text, and the folder that it is for."""
    return guideline.referenced[-1], folder_of_rules(guideline.referenced[0])


class _Offers:
    """Makes offers that can all be taken together: each has a name of its own, and no two have the same source."""

    def __init__(self, state: WorkingState) -> None:
        self._state = state
        self._sources = {_source_of(guideline) for guideline in state.guidelines if guideline.referenced}
        self._names = {guideline.id for guideline in state.guidelines}
        for name in state.repository.names_in(layout.GUIDELINES):
            self._names.add(name.lower().removesuffix(".md"))

    def make(self, files: list[str]) -> list[Offer]:
        offers = []
        for file in files:
            if offer := self._offer(file):
                offers.append(offer)
        return offers

    def _offer(self, file: str) -> Offer | None:
        """Returns None if the file's rules are there already, perhaps under the name of a link."""
        name = self._free_name(file)
        guideline_file = f"{layout.GUIDELINES}/{name}.md"
        try:
            guideline = build_guideline(guideline_file, reference_to(file).decode(), self._state.tree)
        except (BadReference, ValueError) as error:
            return Offer(printable(file), guideline_file, problem=printable(mask(str(error))))
        if _source_of(guideline) in self._sources:
            return None
        self._sources.add(_source_of(guideline))
        self._names.add(name)
        files = self._files_under(guideline)
        return Offer(
            file=file,
            guideline_file=guideline_file,
            description=mask(guideline.description),
            paths=guideline.paths,
            files=len(files),
            tokens=tokens_in(guideline.text),
            drifting=self._count_drifting(guideline, files),
        )

    def _free_name(self, file: str) -> str:
        stem = file_name(file).lstrip(".").rsplit(".", 1)[0].removesuffix(".instructions")
        wanted = slug((folder_of_rules(file) + stem)[-100:])
        name = wanted
        number = 1
        while name in self._names:
            number += 1
            name = f"{wanted}-{number}"
        return name

    def _files_under(self, guideline: Guideline) -> list[str]:
        """A monorepo has rules for each package, so only the files of their own folder are tried."""
        _, folder = _source_of(guideline)
        paths = below(folder.removesuffix("/"), self._sorted_paths)
        return [path for path in paths if not guideline.paths or guideline.matches(path)]

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self._state.hierarchy.files)

    def _count_drifting(self, guideline: Guideline, files: list[str]) -> int:
        holders: set[Unit] = set()
        for path in files:
            holders.update([Unit("file", path), *self._state.hierarchy.above(path)])
        drifting = 0
        for holder in holders:
            for unit, kind in self._fresh_reviews.get(holder, ()):
                if not guideline.why_not(kind, unit.level, files):
                    drifting += 1
        return drifting

    @cached_property
    def _fresh_reviews(self) -> dict[Unit, list[UnitKey]]:
        """By unit. Those of functions are under their file."""
        state = self._state
        state.hierarchy.load_functions({unit.path for unit, _ in state.reviews.summaries if unit.symbol})
        fresh: dict[Unit, list[UnitKey]] = {}
        for unit, kind in state.reviews.summaries:
            if unit in state.hierarchy and state.status(unit, kind).state == "fresh":
                holder = unit if unit.is_aggregate else Unit("file", unit.path)
                fresh.setdefault(holder, []).append((unit, kind))
        return fresh
