"""Each file's role, which decides whether students get it and whether their code can read it."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from grader.course import markers
from grader.course.imports import with_imports

if TYPE_CHECKING:
    from grader.course.assignment import Assignment

Role = Literal["answer", "given", "public test", "secret"]

UNGRADED = ("README.md", "run.py")
PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def walk(folder: Path, skip: Collection[str] = (), _above: tuple[Path, ...] = ()) -> Iterator[str]:
    """The names of a folder's files, behind links too, less dot files and caches."""
    if (real := folder.resolve()) in _above:  # a link that leads back
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "__pycache__" or entry.name in skip:
            continue
        if entry.is_dir():
            yield from (f"{entry.name}/{name}" for name in walk(Path(entry), (), (*_above, real)))
        elif entry.is_file():
            yield entry.name


def is_within(name: str, *places: str) -> bool:
    return any(name == place or name.startswith(f"{place}/") for place in places)


def conftests_of(file: str) -> list[str]:
    return [str(folder / "conftest.py") for folder in PurePosixPath(file).parents]


def _is_test_code(name: str) -> bool:
    return is_within(name, "tests") or name == "conftest.py" or name in PYTEST_SETTINGS


def classify(assignment: "Assignment") -> dict[str, Role]:
    """By each file's name within the assignment's folder."""
    names = dict.fromkeys(walk(assignment.folder))
    answers = {question.file for question in assignment.manifest.questions}
    if assignment.is_authored:
        shipped = _shipped(assignment, names, answers)
    else:  # the rest is the student's own, and tests may have been added by hand
        shipped = {*markers.generated(assignment).digests, *filter(_is_test_code, names)}
        names = {name: None for name in names if name in shipped or name in answers}
        shipped -= {"assignment.toml", f"{assignment.name}.ipynb"}

    def role(name: str) -> Role:
        if name in answers:
            return "answer"
        if name not in shipped:
            return "secret"
        return "public test" if _is_test_code(name) and not is_within(name, *assignment.given) else "given"

    return {name: role(name) for name in names}


def _shipped(assignment: "Assignment", names: Collection[str], answers: set[str]) -> set[str]:
    places = *UNGRADED, "data", *assignment.given, "tests/public", "tests/data"
    start = {name for name in names if name in answers or is_within(name, *places)}
    if any(is_within(name, "tests/public") for name in start):
        start |= {*conftests_of("tests/public/test.py"), *PYTEST_SETTINGS}.intersection(names)
    # As students get them: what only an answer imports stays secret.
    available = {name for name in names if not is_within(name, "tests/hidden")}
    return with_imports(start, available, assignment.handed_out)
