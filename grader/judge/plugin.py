"""The pytest plugin: the `question` mark and the `student`, `reference` and `rng` fixtures.

Under bare pytest `student` is a direct import, so a debugger works. The judge puts its own in the stash.
"""

import hashlib
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from grader.course.assignment import MANIFEST, Assignment
from grader.course.roles import walk
from grader.judge.direct import Answers, Imported, Modules
from grader.program.model import SOURCE_FOLDER

if TYPE_CHECKING:
    import numpy as np

STUDENT = pytest.StashKey[Any]()
REFERENCE = pytest.StashKey[Answers]()
RNG_SEED = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--grader-seed", default="bare", help="seed for the inputs of hidden tests")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "question(id, weight=1): the question whose points this test earns")
    config.addinivalue_line("markers", "in_worker: run this test beside the student's code")


def pytest_itemcollected(item: pytest.Item) -> None:
    for mark in item.iter_markers("question"):  # so that `-k QUESTION` finds its tests
        item.extra_keyword_matches.update(map(str, mark.args))


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Under bare pytest, a suite that imports its assignment's modules finds them as it does in a worker."""
    paths = [
        Path(name.partition("::")[0]).absolute() for name in early_config.known_args_namespace.file_or_dir
    ]
    for folder in {folder for path in paths or [Path.cwd()] for folder in (path, *path.parents)}:
        if (folder / MANIFEST).is_file() and str(folder) not in sys.path:
            sys.path += [str(folder / name) for name in import_folders(folder)]


def import_folders(folder: Path) -> list[str]:
    """The assignment's folder, its src/, and each folder of tests that is not a package."""
    with_code = {path.parent for path in (folder / "tests").rglob("*.py")}
    plain = sorted(path for path in with_code if not (path / "__init__.py").exists())
    return [".", SOURCE_FOLDER, *(path.relative_to(folder).as_posix() for path in plain)]


@cache
def _folder(test_file: Path) -> Path:
    return next(folder for folder in test_file.parents if (folder / MANIFEST).is_file())


_load = cache(Assignment.load)


def _assignment(test_file: Path) -> Assignment:
    return _load(_folder(test_file))


def is_hidden(assignment: Assignment, file: str) -> bool:
    is_handed_out = assignment.roles.get(file, "secret") != "secret" and not file.startswith("tests/hidden/")
    return not (is_handed_out or file.startswith("tests/public/"))


def derived_seed(secret: str, file: str, name: str, purpose: str) -> int:
    """Each test has its own seeds, and none gives away another or the class's secret."""
    return int.from_bytes(hashlib.sha256(repr((secret, file, name, purpose)).encode()).digest()[:16], "big")


@cache
def _file(item: pytest.Item) -> str:
    return item.path.relative_to(_folder(item.path)).as_posix()


def seed_for(item: pytest.Item, purpose: str) -> int:
    secret = item.config.getoption("grader_seed") if is_hidden(_assignment(item.path), _file(item)) else ""
    return derived_seed(secret, _file(item), item.name, purpose)


def search_order(assignment: Assignment, question_id: str) -> list[str]:
    """Where a test's `student.name` is looked for: the question's own file comes first."""
    return list(dict.fromkeys([assignment.questions[question_id].file, *assignment.answer_files]))


@cache
def _modules(folder: Path, fixture: str) -> Modules:
    return Modules(
        folder, {name: (folder / name).read_bytes() for name in walk(folder) if name.endswith(".py")}
    )


def _direct(request: pytest.FixtureRequest) -> Answers:
    assignment, mark = _assignment(request.path), request.node.get_closest_marker("question")
    files = search_order(assignment, mark.args[0]) if mark else assignment.answer_files
    request.getfixturevalue("monkeypatch").chdir(assignment.folder)  # where its data is, as in a worker
    question = assignment.questions[mark.args[0]] if mark else assignment.manifest.questions[0]
    if assignment.runs_in_worker(question) or request.node.get_closest_marker("in_worker"):
        return Answers(Imported(assignment.folder), files, question.id)
    return Answers(_modules(assignment.folder, request.fixturename), files, question.id)


@pytest.fixture
def student(request: pytest.FixtureRequest) -> Any:
    """The functions, classes and variables under test, as attributes."""
    if STUDENT in request.config.stash:
        return request.config.stash[STUDENT]
    from grader.wire.randomness import seed_generators

    seed_generators(seed_for(request.node, "generators"))
    return _direct(request)


@pytest.fixture
def reference(request: pytest.FixtureRequest) -> Any:
    """The solution's, as attributes."""
    if REFERENCE in request.config.stash:
        return request.config.stash[REFERENCE]
    if not is_hidden(_assignment(request.path), _file(request.node)):
        raise RuntimeError("A public test cannot use `reference`: students do not have it.")
    return _direct(request)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> "np.random.Generator":
    """Draws the same inputs for a whole class: secret ones in a hidden test."""
    import numpy as np

    return np.random.default_rng(request.config.stash.get(RNG_SEED, None) or seed_for(request.node, "rng"))
