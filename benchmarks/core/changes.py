"""Edits and renames that are chosen by a seed or a fixed rule, never by their result."""

import random
from dataclasses import dataclass
from pathlib import PurePosixPath

import tree_sitter_cpp
import tree_sitter_java
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Parser

from benchmarks.core.packages import CLICK
from benchmarks.core.sources import largest

_GRAMMARS = {
    "Python": tree_sitter_python.language,
    "JavaScript": tree_sitter_javascript.language,
    "TypeScript": tree_sitter_typescript.language_typescript,
    "Java": tree_sitter_java.language,
    "C++": tree_sitter_cpp.language,
}
_FUNCTIONS = {
    "function_definition",
    "function_declaration",
    "function_expression",
    "method_definition",
    "method_declaration",
}


@dataclass(frozen=True)
class Edit:
    """One statement, added before a line."""

    path: str
    line: int
    statement: str

    def __str__(self):
        return f"{PurePosixPath(self.path).name}:{self.line}"

    def applied_to(self, files):
        lines = files[self.path].splitlines(keepends=True)
        following = lines[self.line - 1]
        indent = following[: len(following) - len(following.lstrip())]
        lines.insert(self.line - 1, indent + self.statement.encode() + b"\n")
        return {self.path: b"".join(lines)}


def random_edits(language, files, count, seed):
    """Each is in another function, and all functions are equally likely."""
    parser = Parser(Language(_GRAMMARS[language]()))
    functions = [(path, lines) for path, content in files.items() for lines in _statement_lines(parser, content)]
    chance = random.Random(seed)
    statement = "record_step(1)" + ";" * (language != "Python")
    return [Edit(path, chance.choice(lines), statement) for path, lines in chance.sample(functions, count)]


def reference_edit(package):
    """In click, the edit inside `Context.invoke`. Elsewhere, a seeded one in the largest file that has a function."""
    files = package.files()
    if package == CLICK:
        line = files["click/core.py"].split(b"\n").index(b"        with augment_usage_errors(__self):") + 1
        return Edit("click/core.py", line, "record_step(1)")
    parser = Parser(Language(_GRAMMARS[package.language]()))
    path = largest({path: content for path, content in files.items() if any(_statement_lines(parser, content))})
    [edit] = random_edits(package.language, {path: files[path]}, 1, seed=0)
    return edit


def rename_largest(workspace, files):
    path = PurePosixPath(largest(files))
    workspace.git("mv", str(path), str(path.with_stem("renamed")))


def restore(workspace):
    """Back to the last commit, sidecars and ledger included."""
    workspace.git("reset", "-q", "--hard")
    workspace.git("clean", "-qfdx")


def _statement_lines(parser, content):
    """For each function, the numbers of the lines on which a statement of its body starts."""
    lines = content.split(b"\n")
    pending = [parser.parse(content).root_node]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type in _FUNCTIONS and (body := node.child_by_field_name("body")):
            starts = [child.start_point for child in body.named_children if not _is_prose(child)]
            if found := [row + 1 for row, column in starts if not lines[row][:column].strip()]:
                yield found


def _is_prose(node):
    return "comment" in node.type or [child.type for child in node.named_children] == ["string"]
