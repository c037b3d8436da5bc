"""nbgrader's tree of collected work: submitted/STUDENT/ASSIGNMENT/, with a timestamp.txt in each."""

import re
from collections.abc import Collection
from pathlib import Path

from grader.errors import InputError
from grader.lms.student import Moment, Student
from grader.lms.times import parse_time
from grader.lms.work import Entry, Upload, Work
from grader.submission.files import is_clutter, members

TIMESTAMP = "timestamp.txt"


def _folders(parent: Path) -> list[Path]:
    found = (path for path in parent.iterdir() if path.is_dir() and not path.is_symlink())
    return sorted(path for path in found if not is_clutter(path.name))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _chosen(folders: list[Path], assignment: str, wanted: Collection[str]) -> str:
    """The assignment of this name, or else the only one that holds the wanted files."""
    names = sorted({folder.name for folder in folders})
    holding = {folder.name for folder in folders if any((folder / file).is_file() for file in wanted)}
    found = [name for name in names if _plain(name) == _plain(assignment)] or sorted(holding)
    if len(found) != 1:
        raise InputError(
            f"These submissions are for {', '.join(names)}, and it is not clear which is {assignment}. "
            "Give the assignment's folder under solutions/ the same name."
        )
    return found[0]


def _moment(folder: Path) -> Moment:
    path = folder / TIMESTAMP
    if path.is_symlink() or not path.is_file():
        return Moment()
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read(100).strip()
    try:
        return Moment(parse_time(text))
    except InputError:
        return Moment(unread=text)


def works(path: Path, assignment: str, wanted: Collection[str]) -> dict[str, Work]:
    """By student, given that folder or the course that holds it. Empty if this is no such tree."""
    path = path / "submitted" if (path / "submitted").is_dir() and (path / "source").is_dir() else path
    students = _folders(path) if path.is_dir() else []
    folders = [folder for student in students for folder in _folders(student)]
    has_times = any((folder / TIMESTAMP).is_file() for folder in folders)
    has_loose_work = any(
        file.suffix in (".ipynb", ".py") for student in students for file in student.iterdir()
    )
    if not folders or has_loose_work or not (has_times or path.resolve().name == "submitted"):
        return {}
    name, found = _chosen(folders, assignment, wanted), {}
    for folder in (folder for folder in folders if folder.name == name):
        files = [member for member in members(folder) if member.name != TIMESTAMP]
        id = folder.parent.name
        found[id] = Work([Student(id=id)], {_moment(folder): Upload([Entry(id, files)])})
    return found
