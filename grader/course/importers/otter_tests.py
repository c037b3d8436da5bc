"""Turn otter's test cells, doctests or functions, into plain Python that raises if the answer is wrong."""

import ast
import re
from typing import Any

import yaml

from grader.course.importers.labs import (
    Case,
    Lab,
    called_name,
    in_string,
    indented,
    literal,
    split_last_expression,
)
from grader.course.source_notebook import Cell

CONFIG = re.compile(
    r"""\A[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*\n?""",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
HIDDEN = re.compile(r"\A[ \t]*#.*\bhidden\b.*\n?", re.IGNORECASE)
PREDICATE = re.compile(
    r"is\w+|all|any|bool|allclose|array_equal|callable|equals?|hasattr|(?:starts|ends)with"
)


def _is_condition(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_condition, node.values))
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return isinstance(node, ast.Compare) or is_negation or bool(PREDICATE.fullmatch(called_name(node)))


def _from_doctest(code: str, cell: Cell, lab: Lab) -> str:
    """What the cell showed when it was saved is what it must show."""
    printed = "".join("".join(o.get("text", "")) for o in cell.outputs if o.get("name") != "stderr")
    results = (o.get("data", {}).get("text/plain", "") for o in cell.outputs)
    shown = "".join("".join(result) for result in results)
    before, value, text = split_last_expression(code)
    if value and _is_condition(value) and shown in ("True", "np.True_", ""):
        code = f"{before}assert {text}"
    elif value and shown:
        code = f"{before}assert_shows({text}, {literal(shown)})"
    elif value and not isinstance(value, ast.Call):
        lab.note(cell.number, "this test has no saved output, so any value passes. Run the notebook first.")
    return f"with assert_prints({literal(printed.rstrip())}):\n{indented(code)}" if printed.strip() else code


def _from_function(code: str, cell: Cell, lab: Lab) -> str:
    """Its body. Its parameters are names in the notebook, but for `env`, which holds all of those."""
    function = next(iter(ast.parse(code).body), None)
    if not isinstance(function, ast.FunctionDef):
        raise lab.error(cell.number, "with `ok_format: false`, a test cell must begin with a function.")
    first, kept = function.body[0], in_string(code)
    parameters = [argument.arg for argument in function.args.args]
    if any(isinstance(node, ast.Return) for node in ast.walk(function)) or first.lineno == function.lineno:
        body = f"{ast.get_source_segment(code, function)}\n{function.name}({', '.join(parameters)})"
    else:
        lines = list(enumerate(code.split("\n")))[first.lineno - 1 : function.end_lineno]
        margin = lines[0][1][: first.col_offset]
        body = "\n".join(line if n in kept else line.removeprefix(margin) for n, line in lines)
    return f"env = Variables(student)\n{body}" if "env" in parameters else body


def _shares(total: Any, own: list[Any]) -> list[float]:
    """Cases without points share what the question has left."""
    if isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    if isinstance(total, list):
        total, own = None, [points for points, _ in zip(total, own, strict=True)]
    stated = sum(points or 0 for points in own)
    left = (0 if stated else 1) if total is None else total - stated
    shares = [round(left / own.count(None), 10) if points is None else float(points) for points in own]
    if min(left, *shares) < -1e-9:
        raise ValueError
    return shares


def cases(cells: list[Cell], question: dict[str, Any], are_doctests: bool, lab: Lab) -> list[Case]:
    found, points = [], []
    for cell in cells:
        try:
            block = CONFIG.match(cell.source)
            config = dict(yaml.safe_load(block[1]) or {}) if block else {}
            code = HIDDEN.sub("", CONFIG.sub("", cell.source)).strip("\n")
            code = (_from_doctest if are_doctests else _from_function)(code, cell, lab)
        except (SyntaxError, ValueError, TypeError, yaml.YAMLError) as error:
            raise lab.error(cell.number, f"this test cannot be read ({error}).") from None
        if message := config.get("failure_message"):
            code = f"with failing_as({literal(str(message).strip())}):\n{indented(code.strip() or 'pass')}"
        if config.get("success_message"):
            lab.note(cell.number, "its success_message was left out.")
        found.append(Case("", cell.number, code, bool(config.get("hidden", HIDDEN.match(cell.source)))))
        points.append(config.get("points"))
    try:
        for case, share in zip(found, _shares(question.get("points"), points), strict=True):
            case.weight = share
    except (ValueError, TypeError):
        raise lab.error(cells[0].number, f"the points of {question['name']} do not fit its tests.") from None
    return _as_one(found) if question.get("all_or_nothing") and len(found) > 1 else found


def _as_one(cases: list[Case]) -> list[Case]:
    """One test that does all the checks holds all the points."""
    code, points = "\n\n".join(case.code for case in cases), sum(case.weight for case in cases)
    whole = Case("", cases[0].cell, code, any(case.hidden for case in cases), points, title="Every check")
    for case in cases:
        case.weight = 0
    return [*(case for case in cases if not case.hidden), whole]
