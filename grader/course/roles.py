"""Each file's role, which decides whether students get it and whether their code can read it."""

import io
import mmap
import os
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal
from urllib.parse import unquote

from grader.course import markers
from grader.course.imports import with_imports
from grader.submission.kinds import IMAGES

if TYPE_CHECKING:
    from grader.course.assignment import Assignment

Role = Literal["answer", "given", "public test", "secret"]

UNGRADED = ("README.md", "run.py")
PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
# What compilers, editors and merges leave beside a file. Markers make no stub of these.
LEFTOVERS = (".pyc", "~", ".bak", ".orig")
# The target of a Markdown link, of a link's definition, or of an <img>.
LINK = re.compile(r"""(?:\]\( *|\]: *|\bsrc= *)(?:<([^>\n]+)>|["']([^"'\n]+)["']|([^\s)>]+))""")
# Comments and marked regions, whose pictures students are not meant to see.
UNSEEN = re.compile(rf"<!--.*?-->|^ *{markers.OPEN} *$.*?{markers.CLOSE}", re.DOTALL | re.MULTILINE)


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


def is_marked(path: Path) -> bool:
    """Whether it is text with a marked region. It may be a large file of data, so it is not read whole."""
    marker = markers.OPEN.encode()
    with path.open("rb") as file:
        if not (start := file.peek(io.DEFAULT_BUFFER_SIZE)) or b"\0" in start:
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content.find(marker) < 0:
                return False
        return any(line.removeprefix(BOM_UTF8).strip() == marker for line in file)


def _is_test_code(name: str) -> bool:
    return is_within(name, "tests") or name == "conftest.py" or name in PYTEST_SETTINGS


def classify(assignment: "Assignment") -> dict[str, Role]:
    """By each file's name within the assignment's folder."""
    names = dict.fromkeys(walk(assignment.folder))
    answers = {question.file for question in assignment.manifest.questions}
    if assignment.is_authored:
        shipped = _shipped(assignment, names)
    else:  # the rest is the student's own, and tests may have been added by hand
        shipped = {*markers.generated(assignment).digests, *filter(_is_test_code, names)}
        names = {name: None for name in names if name in shipped or name in answers}
        shipped -= {"assignment.toml", f"{assignment.name}.ipynb"}

    def role(name: str) -> Role:
        if name in answers:
            return "answer"
        if name not in shipped:
            return "secret"
        is_data = is_within(name, *assignment.given) and not name.endswith((".py", *PYTEST_SETTINGS))
        return "public test" if _is_test_code(name) and not is_data else "given"

    return {name: role(name) for name in names}


def _images_of_handout(folder: Path) -> set[str]:
    path = folder / "README.md"
    text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    targets = (unquote(re.split("[?#]", "".join(forms))[0]) for forms in LINK.findall(UNSEEN.sub("", text)))
    return {target.removeprefix("./") for target in targets if target.lower().endswith(tuple(IMAGES))}


def _shipped(assignment: "Assignment", names: Collection[str]) -> set[str]:
    available = {
        name
        for name in names
        if not is_within(name, "tests/hidden", *assignment.secret) and not name.endswith(LEFTOVERS)
    }
    # What an unmarked model answer imports is as secret as that is.
    written = {question.file for question in assignment.manifest.questions if question.manual} & available
    answers = {*assignment.answer_files, *(name for name in written if is_marked(assignment.folder / name))}
    places = *UNGRADED, "data", *assignment.given, "tests/public", "tests/data"
    start = {name for name in available if name in answers or is_within(name, *places)}
    start |= available & _images_of_handout(assignment.folder)
    if any(is_within(name, "tests/public") for name in start):
        start |= {*conftests_of("tests/public/test.py"), *PYTEST_SETTINGS}.intersection(available)
    # As students get them: what only an answer imports stays secret.
    return with_imports(start, available, assignment.handed_out)
