import subprocess
import sys
from collections import Counter

import pytest

from quality_studio.index import languages
from quality_studio.index.definitions import definitions
from quality_studio.index.imports import ModuleFinder, cycles_are_normal, file_imports, import_graph
from quality_studio.index.language import DefinitionRules, Grammar, Language, named
from quality_studio.index.languages import all_languages, find_language, language_of
from quality_studio.index.parsing import parse
from quality_studio.index.references import called_names, lines_mentioning
from quality_studio.index.values import FileValues


def test_no_two_languages_share_a_name_or_an_extension():
    uses = Counter()
    for language in all_languages():
        uses.update([language.name, *language.extensions])
    assert set(uses.values()) == {1}


def test_a_family_has_one_resolver():
    resolvers = {}
    for language in all_languages():
        if language.imports:
            assert resolvers.setdefault(language.family, language.imports.resolver) is language.imports.resolver


@pytest.mark.parametrize("language", all_languages(), ids=lambda language: language.name)
def test_every_extension_has_a_grammar_that_loads(language):
    for extension in language.extensions:
        assert language_of(f"a{extension.upper()}") == language.name
        assert definitions(f"a{extension}", "") == []


def test_a_language_may_leave_out_every_optional_part(monkeypatch):
    rules = DefinitionRules(readers={"function_definition": named("function")})
    minimal = Language(name="minimal", extensions=(".min",), grammar=Grammar("tree_sitter_python"), definitions=rules)
    monkeypatch.setitem(languages._by_extension(), ".min", minimal)
    files = {"a.min": "import b\ndef f(): g()  # b\n", "b.min": ""}

    assert [definition.symbol_id for definition in definitions("a.min", files["a.min"])] == ["f"]
    assert lines_mentioning("a.min", files["a.min"], ["b"]) == [1]
    assert called_names("a.min", files["a.min"], 1, 2) == []
    assert file_imports("a.min", files["a.min"]) is None
    assert import_graph(list(files), files.get) == {"a.min": set(), "b.min": set()}
    assert ModuleFinder(files, files.get).find("a.min", "b") is None
    assert not cycles_are_normal("a.min")


@pytest.mark.programs
def test_naming_a_language_loads_no_parser():
    code = (
        "import sys; import quality_studio.units.source_file; from quality_studio.index.languages import language_of;"
        "assert 'quality_studio.index.languages.go' not in sys.modules;"
        "assert language_of('a.go') == 'go';"
        "assert not [name for name in sys.modules if name.startswith('tree_sitter')]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("path", "text", "imported_name"),
    [
        ("a.py", "from p.q import f as g\ng()", "p.q.f"),
        ("a.py", "import p.q as r\nh = r.f\nh()", "p.q.f"),
        ("a.ts", "import {f as g} from './p'; g()", "./p.f"),
        ("a.js", "const {f: g} = require('p'); g()", "p.f"),
        ("a.go", 'package a\nimport q "x.io/p/v2"\nfunc F() { q.G() }', "x.io/p.G"),
        ("a.py", "from p import g\ndef f(g): g()", ""),
    ],
)
def test_a_call_is_followed_through_import_aliases(path, text, imported_name):
    values = FileValues(parse(path, text).root_node, find_language(path))
    assert values.imported_name(values.calls[-1].callee) == imported_name


def test_a_module_is_found_within_its_family():
    finder = ModuleFinder(["p/a.py", "p/b.py", "p/a.js", "p/b.tsx"], lambda path: None)
    assert finder.find("p/a.py", ".b") == "p/b.py"
    assert finder.find("p/a.js", "./b") == "p/b.tsx"
    assert finder.find("p/a.js", "./c") is None
