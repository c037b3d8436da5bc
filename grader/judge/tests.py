"""Which question each test belongs to, what it is worth, and where it runs."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.course.assignment import MANIFEST, Assignment
from grader.errors import InputError
from grader.judge import plugin
from grader.judge.pytest_adapter import function_of, is_set_aside, node_id

MAX_TIMEOUT = 600


@dataclass(frozen=True)
class Test:
    __test__ = False

    id: str  # pytest's node id, within the assignment
    case: int = field(compare=False)  # its place among the cases of its function
    cases: int = field(compare=False)  # how many those are
    name: str = field(compare=False)
    question: str = field(compare=False)
    title: str = field(compare=False)
    hidden: bool = field(compare=False)
    weight: float = field(compare=False)
    is_partial: bool = field(compare=False)  # it may earn a part of its weight
    in_worker: bool = field(compare=False)
    timeout: float | None = field(compare=False)  # from its mark

    @property
    def file(self) -> str:
        return self.id.partition("::")[0]

    @property
    def function(self) -> str:
        return self.id.partition("[")[0]

    def seed(self, secret: str, purpose: str) -> int:
        return plugin.derived_seed(secret if self.hidden else "", self.file, self.name, purpose)


class _Claims:
    """The manifest's `tests` patterns. One that names a folder, file or class claims all within it."""

    def __init__(self, assignment: Assignment) -> None:
        self._patterns = {
            (question.id, text): re.compile(
                re.escape(text.rstrip("/")).replace(r"\*", ".*") + r"(?:$|/|::|\[)"
            )
            for question in assignment.manifest.questions
            for text in question.tests
        }
        self.unused = dict.fromkeys(self._patterns)

    def on(self, test: str) -> list[str]:
        matching = [key for key, pattern in self._patterns.items() if pattern.match(test)]
        for key in matching:
            self.unused.pop(key, None)
        return list(dict.fromkeys(question for question, _ in matching))


def _place(item: Any) -> str:
    line = (
        f":{item.function.__code__.co_firstlineno}"
        if hasattr(getattr(item, "function", None), "__code__")
        else ""
    )
    return f"{item.path}{line}: {getattr(item, 'originalname', item.name)}"


def _question(item: pytest.Item, assignment: Assignment, claims: _Claims) -> str | None:
    """None for a test of an existing suite that is worth nothing."""
    claimed, marks = claims.on(node_id(item, assignment.folder)), list(item.iter_markers("question"))
    if len(claimed) > 1:
        raise InputError(f"{_place(item)} is among the `tests` of both {claimed[0]} and {claimed[1]}.")
    if not marks:
        is_idle = is_set_aside(item) or not claimed and isinstance(item, pytest.DoctestItem)
        if is_idle and assignment.manifest.has_claims:
            return None
        if claimed:
            return claimed[0]
    if not marks or len(marks[0].args) != 1 or len(marks) > 1 and marks[1].args != marks[0].args:
        raise InputError(
            f'{_place(item)} needs one mark, such as @pytest.mark.question("softmax"), '
            "or a place among one question's `tests` in the manifest."
        )
    if (question := marks[0].args[0]) not in assignment.questions:
        raise InputError(f"{_place(item)} names {question!r}, which is not a question in the manifest.")
    if claimed not in ([], [question]):
        raise InputError(
            f"{_place(item)} is marked for {question}, but is among the `tests` of {claimed[0]}."
        )
    return question


def _options(item: pytest.Item) -> Mapping[str, Any]:
    return mark.kwargs if (mark := item.get_closest_marker("question")) else {}


def _weight(item: pytest.Item) -> float:
    weight = _options(item).get("weight", 1)
    is_number = isinstance(weight, int | float) and 0 <= weight < math.inf
    if set(_options(item)) - {"weight", "partial"} or not is_number:
        raise InputError(f"{_place(item)} may have only a `weight`, which is 0 or more, and `partial`.")
    return weight


def _timeout(item: pytest.Item) -> float | None:
    mark = item.get_closest_marker("timeout")
    seconds = mark and (mark.args[0] if mark.args else mark.kwargs.get("timeout"))
    return min(float(seconds), MAX_TIMEOUT) if seconds else None


def _title(item: Any) -> str:
    if not isinstance(item, pytest.Function):
        return f"The examples in {item.name.rpartition('.')[2] if item.path.suffix == '.py' else item.name}"
    title = (item.function.__doc__ or "").strip().partition("\n")[0]
    return title or item.originalname.removeprefix("test_").replace("_", " ").capitalize()


def describe_all(items: list[pytest.Item], assignment: Assignment) -> dict[Test, pytest.Item]:
    """In pytest's order."""
    folder, claims = assignment.folder, _Claims(assignment)
    owned = [(item, function_of(item, folder), _question(item, assignment, claims)) for item in items]
    cases = Counter((function, question) for _, function, question in owned)
    totals, seen = Counter(function for _, function, _ in owned), Counter[str]()
    found = {}
    for item, function, question in owned:
        seen[function] += 1
        if question is None:
            continue
        hidden, title = plugin.is_hidden(assignment, function.partition("::")[0]), _title(item)
        if cases[function, question] > 1 and not hidden:  # the id of a hidden case may show its inputs
            title += f" [{item.name.partition('[')[2]}"
        in_worker = assignment.runs_in_worker(assignment.questions[question]) or bool(
            item.get_closest_marker("in_worker")
        )
        if "reference" in getattr(item, "fixturenames", ()) and (in_worker or not hidden):
            why = (
                "it runs in the worker, beside the student's code" if in_worker else "students do not have it"
            )
            raise InputError(f"{_place(item)} cannot use `reference`: {why}.")
        test = Test(
            id=node_id(item, folder),
            case=seen[function] - 1,
            cases=totals[function],
            name=item.name,
            question=question,
            title=title,
            hidden=hidden,
            weight=_weight(item) / cases[function, question],
            is_partial=bool(_options(item).get("partial")),
            in_worker=in_worker,
            timeout=_timeout(item),
        )
        found[test] = item
    for question, pattern in claims.unused if assignment.is_authored else ():
        raise InputError(f"{folder / MANIFEST}: no test matches {pattern!r}, which {question} lists.")
    return found
