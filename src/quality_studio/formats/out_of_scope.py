"""What a figure of coverage leaves out."""

from quality_studio.formats.record import Record


class OutOfScopePlace(Record, frozen=True):
    path: str  # a folder's ends in a slash
    category: str
    files: int


class OutOfScopeSummary(Record, frozen=True):
    files: int
    categories: dict[str, int]  # the largest first
    places: list[OutOfScopePlace]  # where the vendored and excluded files and the submodules are, the largest first
    more_places: int  # those that are not listed
