"""TypeScript with JSX. It has its own grammar, because `<T>x` is a cast in one and an element in the other."""

from msgspec.structs import replace

from quality_studio.index.languages import javascript

LANGUAGE = replace(
    javascript.LANGUAGE,
    name="tsx",
    extensions=(".tsx",),
    grammar=javascript.TSX_GRAMMAR,
    member_of="javascript",
)
