"""Whose code a class is, and how to find a class by name without importing anything."""

import sys
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

NAMED = (type, FunctionType, BuiltinFunctionType)
# Their classes steer a test run, so a worker may never name one.
RUNNERS = {"grader", "pytest", "_pytest", "pluggy", "unittest", "bdb", "hypothesis", "__main__"}


def module_of(value: Any) -> str:
    if issubclass(type(value), ModuleType):
        return value.__name__
    return str((value if issubclass(type(value), NAMED) else type(value)).__module__)


def package_of(value: Any) -> str:
    return module_of(value).partition(".")[0]


@cache
def is_library(package: str) -> bool:
    if package in sys.stdlib_module_names or package == "grader":
        return True
    module = sys.modules.get(package)
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(place).parts)


def is_authored(value: Any) -> bool:
    """Whether it, or its class, was written for the course or by the student."""
    return not is_library(package_of(value))


def name_of(cls: type) -> tuple[str, str]:
    return str(cls.__module__), cls.__qualname__


def loaded_class(module: str, name: str) -> type | None:
    if module.partition(".")[0] in RUNNERS or (found := sys.modules.get(module)) is None:
        return None
    for word in name.split("."):
        found = getattr(found, "__dict__", {}).get(word)
    return found if issubclass(type(found), type) else None  # type: ignore[return-value]
