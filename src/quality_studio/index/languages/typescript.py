"""TypeScript: the rules of JavaScript with another grammar."""

from msgspec.structs import replace

from quality_studio.index.language import Grammar
from quality_studio.index.languages import javascript

LANGUAGE = replace(
    javascript.LANGUAGE,
    name="typescript",
    extensions=(".ts", ".mts", ".cts"),
    grammar=Grammar("tree_sitter_typescript", "language_typescript"),
    member_of="javascript",
)
