"""A student's work in assignments/, where it lies among the files that were handed out."""

import os
from pathlib import Path

from grader.course import markers
from grader.course.assignment import Assignment, find, find_all
from grader.course.build import on_disk
from grader.errors import InputError
from grader.submission.files import members, read_members
from grader.submission.model import Submission


def _changed(assignment: Assignment) -> list[Path]:
    """The code and notebooks that are new, or no longer as they were handed out."""
    folder, digests = assignment.student_folder, markers.generated(assignment).digests
    paths = [folder / member.name for member in members(folder)] if folder.is_dir() else []
    code = (path for path in paths if path.suffix.lower() in (".py", ".ipynb", ".zip"))
    return [path for path in code if on_disk(path) != digests.get(path.relative_to(folder).as_posix())]


def is_untouched(assignment: Assignment) -> bool:
    is_whole = all((assignment.student_folder / file).exists() for file in assignment.answer_files)
    return is_whole and not _changed(assignment)


def read(assignment: Assignment) -> Submission:
    if not (folder := assignment.student_folder).is_dir():
        raise InputError(f"{folder} does not exist yet. Run `grader build`.")
    wanted = {path.relative_to(folder).as_posix() for path in _changed(assignment)}
    found = (m for m in members(folder) if m.name in wanted or m.name in assignment.answer_files)
    return read_members(assignment.name, found)


def current(wanted: str | None) -> Assignment:
    """That assignment, or else the one that was worked on last."""
    if wanted:
        return find(wanted)
    return max(find_all(), key=lambda a: max((path.stat().st_mtime for path in _changed(a)), default=0))


def command(name: str, assignment: Assignment) -> str:
    """As the student would type it: through make, if that is how they came."""
    if "MAKELEVEL" in os.environ:
        return f"make {name} A={assignment.name}"
    words = f"grade {assignment.name} --watch" if name == "watch" else f"{name} {assignment.name}"
    return f"grader {words}"
