"""Pairs of files with and without a defect, one pair in each TOML file. A model wrote and labelled them.

`clean` is the clean twin. Putting the lines `new` for the lines `old` plants the defect. Its place is those lines, and
the lines in `also`, which both twins have. A reviewer sees the twin, `file` and the case's name, and nothing else.
"""

import random
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from quality_studio.formats.words import Kind

LANGUAGES = {".py": "Python", ".ts": "TypeScript", ".go": "Go", ".java": "Java", ".cs": "C#"}


class Twin(msgspec.Struct, frozen=True):
    case: "Case"
    planted: bool

    @property
    def text(self):
        return self.case.clean.replace(self.case.old, self.case.new) if self.planted else self.case.clean

    @property
    def place(self):
        """The numbers of the lines that hold the defect, or of their counterparts in the clean twin."""
        case = self.case
        first = case.clean.count("\n", 0, case.clean.index(case.old)) + 1
        replaced = range(first, first + (case.new if self.planted else case.old).count("\n"))
        lines = enumerate(self.text.splitlines(), 1)
        return {*replaced, *(number for number, line in lines if line.strip() in case.also)}

    def path(self, shared):
        """Only files of one folder share a call. Twins are on opposite sides, and neither side is the clean one."""
        side = ("east", "west")[(sha256(self.case.name.encode()).digest()[0] + self.planted) % 2]
        folder = side if shared else f"{side}/{self.case.name}"
        return f"{folder}/service/{self.case.file}"


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    kind: Kind
    difficulty: Literal["plain", "moderate", "subtle"]
    defect: str
    old: str
    new: str
    clean: str
    also: tuple[str, ...] = ()
    name: str = ""

    @property
    def language(self):
        return LANGUAGES[Path(self.file).suffix]

    @property
    def twins(self):
        """The clean one, then the planted one."""
        return Twin(self, False), Twin(self, True)


def load_cases():
    return [
        msgspec.structs.replace(msgspec.toml.decode(file.read_bytes(), type=Case), name=file.stem)
        for file in sorted(Path(__file__).parent.glob("*.toml"))
    ]


def balanced(cases, seed):
    """A seeded order in which every beginning is spread over kinds, languages and difficulties."""
    left, ordered, used = random.Random(seed).sample(cases, len(cases)), [], Counter()

    def traits(case):
        return case.kind, case.language, case.difficulty, (case.kind, case.language), (case.kind, case.difficulty)

    while left:
        ordered.append(min(left, key=lambda case: [used[trait] for trait in traits(case)]))
        left.remove(ordered[-1])
        used.update(traits(ordered[-1]))
    return ordered
