"""Small automatic changes inside the solution's regions. A strong suite notices each one."""

import ast
import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from grader.course.assignment import Assignment
from grader.course.markers import regions

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
SIBLINGS = {
    "sum": "mean",
    "mean": "sum",
    "max": "min",
    "min": "max",
    "argmax": "argmin",
    "any": "all",
    "all": "any",
}


class Mutant(NamedTuple):
    file: str
    line: int
    definition: str
    before: str  # the lines that it touches
    after: str
    source: str

    @property
    def name(self) -> str:
        """It survives edits elsewhere in the file."""
        words = f"without {self.before}" if self.after.strip() == "pass" else self.after
        return f"{self.definition}: {' '.join(words.split())}"


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    vars(changed := copy.copy(node)).update(fields)
    return changed


def _changes(node: Any, names: list[str]) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_with(node, op=other()) for other in OPERATORS.get(type(node.op), ()))
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=0)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Break | ast.Continue | ast.Raise):
        yield ast.Pass()
    elif isinstance(node, ast.Compare):
        yield from (_with(node, ops=[other(), *node.ops[1:]]) for other in OPERATORS[type(node.ops[0])])
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield ast.Constant(node.value + 1)
        if node.value == 1:  # it may be an axis
            yield ast.Constant(0)
    elif isinstance(node, ast.Attribute) and node.attr in ("T", "mT"):
        yield node.value
    elif isinstance(node, ast.Attribute) and node.attr in SIBLINGS:
        yield _with(node, attr=SIBLINGS[node.attr])
    elif isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("t", "transpose", "detach"):
            yield node.func.value
        for dropped in (k for k in node.keywords if k.arg != "strict"):  # zip's only guards the caller
            yield _with(node, keywords=[keyword for keyword in node.keywords if keyword is not dropped])
    elif (
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in names and len(names) > 1
    ):
        # A neighbour in the signature, or in an unpacking, is the likeliest to fit unnoticed.
        yield ast.Name(names[names.index(node.id) - 1 if node.id != names[0] else 1])


def _local_names(definition: ast.AST) -> list[str]:
    found = [
        (node.lineno, node.col_offset, node.arg if isinstance(node, ast.arg) else node.id)
        for node in ast.walk(definition)
        if isinstance(node, ast.arg) or isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    return list(dict.fromkeys(name for _, _, name in sorted(found) if name not in ("self", "_")))


def _in_file(file: str, text: str) -> Iterator[Mutant]:
    lines = text.split("\n")
    inside = {number + 1 for region in regions(text, file) for number in range(*region)}
    for definition in ast.parse(text).body:
        for function in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
            names = _local_names(function)
            in_text = {
                part
                for node in ast.walk(function)
                if isinstance(node, ast.JoinedStr)
                for part in ast.walk(node)
            }
            nodes: list[Any] = [node for node in ast.walk(function) if getattr(node, "lineno", 0) in inside]
            for node in sorted(set(nodes) - in_text, key=nodes.index):
                first, last = node.lineno - 1, node.end_lineno
                head = lines[first].encode()[: node.col_offset].decode()
                tail = lines[last - 1].encode()[node.end_col_offset :].decode()
                for changed in _changes(node, names):
                    is_compound = isinstance(changed, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp)
                    after = (
                        head + (f"({ast.unparse(changed)})" if is_compound else ast.unparse(changed)) + tail
                    )
                    source = "\n".join([*lines[:first], after, *lines[last:]])
                    before = "\n".join(lines[first:last])
                    yield Mutant(file, node.lineno, getattr(definition, "name", ""), before, after, source)


def mutants(assignment: Assignment) -> list[Mutant]:
    found = (
        mutant for file in assignment.answer_files for mutant in _in_file(file, assignment.sources[file])
    )
    return sorted({mutant.source: mutant for mutant in found}.values())
