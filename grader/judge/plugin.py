"""The pytest plugin: the `question` mark and the `student`, `reference` and `rng` fixtures.

Under bare pytest `student` is a direct import, so a debugger works. The judge puts its own in the stash.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from grader.course.assignment import MANIFEST, Assignment
from grader.judge.direct import Answers, Modules

if TYPE_CHECKING:
    import numpy as np

STUDENT = pytest.StashKey[Any]()
REFERENCE = pytest.StashKey[Answers]()
SEED = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--grader-seed", default="bare", help="seed for the inputs of hidden tests")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "question(id, weight=1): the question whose points this test earns")


def pytest_itemcollected(item: pytest.Item) -> None:
    for mark in item.iter_markers("question"):  # so that `-k QUESTION` finds its tests
        item.extra_keyword_matches.update(map(str, mark.args))


@cache
def _place(path: Path) -> tuple[Path, str]:
    """A test file's assignment folder, and its name within that."""
    folder = next(folder for folder in path.parents if (folder / MANIFEST).is_file())
    return folder, path.relative_to(folder).as_posix()


def is_hidden(item: pytest.Item) -> bool:
    return not _place(item.path)[1].startswith("tests/public/")


def seed_for(item: pytest.Item, purpose: str) -> int:
    """Each test has its own seeds, and none gives away another or the class's secret."""
    secret = item.config.stash.get(SEED, None) or item.config.getoption("grader_seed")
    words = (secret if is_hidden(item) else "", _place(item.path)[1], item.name, purpose)
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:16], "big")


def rng_for(item: pytest.Item) -> "np.random.Generator":
    import numpy as np

    return np.random.default_rng(seed_for(item, "rng"))


def search_order(assignment: Assignment, question_id: str) -> list[str]:
    """Where a test's `student.name` is looked for: the question's own file comes first."""
    return list(dict.fromkeys([assignment.questions[question_id].file, *assignment.answer_files]))


@cache
def _imported(folder: Path, role: str) -> tuple[Assignment, Modules]:
    sources = {path.name: path.read_bytes() for path in folder.glob("*.py")}
    return Assignment.load(folder), Modules(folder, sources)


def _direct(item: pytest.Item, role: str) -> Answers:
    assignment, modules = _imported(_place(item.path)[0], role)
    mark = item.get_closest_marker("question")
    return Answers(modules, search_order(assignment, mark.args[0]) if mark else assignment.answer_files)


@pytest.fixture
def student(request: pytest.FixtureRequest) -> Any:
    """The functions and classes under test, as attributes."""
    if STUDENT in request.config.stash:
        return request.config.stash[STUDENT]
    from grader.wire.randomness import seed_generators

    seed_generators(seed_for(request.node, "generators"))
    return _direct(request.node, "student")


@pytest.fixture
def reference(request: pytest.FixtureRequest) -> Any:
    """The solution's functions and classes, as attributes."""
    if not is_hidden(request.node):
        raise RuntimeError("A public test cannot use `reference`: students do not have it.")
    return request.config.stash.get(REFERENCE, None) or _direct(request.node, "reference")


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> "np.random.Generator":
    """Draws the same inputs for a whole class: secret ones in a hidden test."""
    return rng_for(request.node)
