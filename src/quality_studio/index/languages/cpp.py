"""C++. Every `.h` file counts as C++, so that its symbol ids do not depend on its content."""

from quality_studio.index.language import Grammar, Language
from quality_studio.index.languages import c

LANGUAGE = Language(
    name="cpp",
    extensions=(".cpp", ".cc", ".cxx", ".c++", ".h", ".hpp", ".hh", ".hxx", ".h++", ".inl", ".ipp", ".tpp"),
    grammar=Grammar("tree_sitter_cpp"),
    fallback_grammars={".h": c.LANGUAGE.grammar},
    definitions=c.definition_rules(has_overloads=True),
    imports=c.LANGUAGE.imports,
    member_of="c",
    calls={"call_expression", "new_expression"},
)
