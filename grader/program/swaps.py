"""Put right code in the place of a student's prerequisite, so that one mistake costs once."""

import inspect
import marshal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from grader.program.model import Program, Statement
from grader.wire.handles import stands_in

MISSING = object()


class StandIn:
    """Stands for a prerequisite. The reference where the judge allows that, or else the student's own."""

    def __init__(self, name: str, own: Any, module: str, ask_reference: Callable[..., Any]) -> None:
        self.__module__ = module
        self.__name__, self.own, self.ask_reference = name, own, ask_reference

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs:  # by position, because the student may have renamed the parameters
            with suppress(TypeError, ValueError):
                bound = inspect.signature(self.own).bind(*args, **kwargs)
                args, kwargs = bound.args, bound.kwargs
        if answer := self.ask_reference(self.__name__, args, tuple(kwargs.items())):
            return answer[0]
        if self.own is MISSING:
            raise NameError(f"name {self.__name__!r} is not defined")
        return self.own(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "own"), name)

    def __instancecheck__(self, value: Any) -> bool:
        return stands_in(value) or isinstance(self.own, type) and isinstance(value, self.own)

    def __reduce__(self) -> str:
        return self.__name__

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (self.own,)


class _Scope(dict[str, Any]):
    """The globals of a function of the solution: its own imports and helpers, then the student's names."""

    def __init__(self, students: dict[str, Any]) -> None:
        super().__init__({key: value for key, value in students.items() if key.startswith("__")})
        self._students = students

    def __missing__(self, name: str) -> Any:
        return self._students[name]


def reference(name: str, statements: list[Statement], namespace: dict[str, Any]) -> Callable[..., Any]:
    """The solution's function, for use beside the student's code in that namespace."""
    scope = _Scope(namespace)
    for statement in statements:
        with suppress(Exception):  # as in a student's file, it costs only the code that needs it
            exec(marshal.loads(statement.code), scope)
    return scope[name]


def with_solution(
    program: Program, file: str, graded: str, right: list[Statement], support: list[Statement], question: str
) -> Program:
    """The program, with the solution's own statements for one name of that answer file.

    A class takes the place of the student's. A variable is set again after the student has set it.
    """
    module = program.modules[name := program.answer_modules[file]]
    found = list(module.statements)
    bound = {stored for statement in found for stored in statement.stores}
    right = [s for s in support if bound.isdisjoint(s.stores)] + right
    checks = [n for n, s in enumerate(found) if s.kind == "check" and s.binds == question]
    places = [n for n, statement in enumerate(found) if graded in statement.stores]
    if graded not in program.variables and places:
        for place in reversed(places):
            if found[place].kind in ("definition", "import") or place == places[0]:
                found[place : place + 1] = right
    else:
        imports = [n for n, statement in enumerate(found) if statement.kind == "import"]
        place = 1 + max(checks or places or imports, default=-1)
        found[place:place] = right
    return replace(program, modules=program.modules | {name: replace(module, statements=found)})
