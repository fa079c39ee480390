"""Finds the compressed idioms that this project does not use, and counts how dense the code is.

Usage: python tools/plain_code.py [PATH...]. Exits with 1 if it finds one.
"""

import ast
import sys
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SEQUENCES = (ast.List, ast.Tuple)
NUMBER_FUNCTIONS = ("len", "max", "min", "round", "int")


def is_text(node):
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str | bytes))


def is_condition(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", None) in ("bool", "any", "all")
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    return isinstance(node, ast.Compare | ast.BoolOp)


def is_number(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", None) in NUMBER_FUNCTIONS
    if isinstance(node, ast.Name):
        return node.id.isupper()
    return isinstance(node, ast.Constant | ast.BinOp)


def multiplies_by_condition(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    if is_condition(node.left) or is_condition(node.right):
        return True
    return is_text(node.left) and not is_number(node.right)


def holds(node, types):
    """Whether a node of these types stands anywhere inside this one."""
    return any(isinstance(inner, types) and inner is not node for inner in ast.walk(node))


def fault_in_call(node):
    name = getattr(node.func, "id", "")
    if name == "filter" and getattr(node.args[0], "value", True) is None and isinstance(node.args[1], SEQUENCES):
        return "filter(None, [...]): use an if"
    unpacks = any(isinstance(argument, ast.Starred) for argument in node.args)
    if name.lstrip("_")[:1].isupper() and name != "Path" and unpacks:
        return "a record built from an unpacked tuple: use keyword arguments"
    return None


def fault_in(node):
    if multiplies_by_condition(node):
        return "multiplied by a condition: use an if"
    if isinstance(node, ast.IfExp) and holds(node, ast.IfExp):
        return "nested ternary: use an if"
    if isinstance(node, COMPREHENSIONS):
        if len(node.generators) > 1 or len(node.generators[0].ifs) > 1:
            return "comprehension with several clauses: use a loop"
        if holds(node, (*COMPREHENSIONS, ast.IfExp, ast.NamedExpr)):
            return "comprehension that holds another, a ternary or `:=`: use a loop"
    if isinstance(node, ast.For) and isinstance(node.iter, ast.IfExp):
        return "loop over a ternary: use an if"
    if isinstance(node, ast.Call):
        return fault_in_call(node)
    return None


def main(arguments):
    chosen = [Path(argument).resolve() for argument in arguments] or [SOURCE.resolve()]
    faults, classes = [], defaultdict(list)
    lines = dense = 0
    for file in sorted(SOURCE.resolve().rglob("*.py")):
        text = file.read_text(encoding="utf-8")
        is_chosen = any(file.is_relative_to(path) for path in chosen)
        if is_chosen:
            lines += sum(1 for line in text.splitlines() if line.strip())
        for node in ast.walk(ast.parse(text)):
            place = f"{file.relative_to(SOURCE.resolve().parent)}:{getattr(node, 'lineno', 1)}"
            if isinstance(node, ast.ClassDef):
                classes[node.name].append((place, is_chosen))
            if is_chosen and isinstance(node, (*COMPREHENSIONS, ast.IfExp)):
                dense += 1
            if is_chosen and (fault := fault_in(node)):
                faults.append(f"{place}: {fault}")
    for name, definitions in classes.items():
        if len(definitions) > 1 and any(is_chosen for _, is_chosen in definitions):
            faults.append(f"class {name} is defined more than once: {', '.join(place for place, _ in definitions)}")
    for fault in faults:
        print(fault)
    print(f"{len(faults)} faults. {100 * dense / lines:.1f} comprehensions and ternaries per 100 of {lines:,} lines.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
