"""A student's work in assignments/, where it lies among the files that were handed out."""

import os
from pathlib import Path

from grader.course import markers
from grader.course.assignment import Assignment, find, find_all
from grader.course.build import worked_in
from grader.errors import InputError
from grader.submission.files import MAX_FILES, Member, members, read_members
from grader.submission.kinds import kind_of
from grader.submission.model import Submission

WORK = ("source", "notebook", "zip")
MAX_DATA_FILES = MAX_FILES // 2  # a downloaded data set must not keep the code from being graded


def _changed(assignment: Assignment) -> list[Path]:
    """The code, notebooks and written answers that are new, or no longer as they were handed out."""
    folder, asked = assignment.student_folder, {question.file for question in assignment.manifest.questions}
    names = [member.name for member in members(folder)] if folder.is_dir() else []
    return worked_in(folder, [folder / name for name in names if kind_of(name) in WORK or name in asked])


def _own_data(assignment: Assignment, found: list[Member]) -> list[Member]:
    """What graded code may read, such as weights and settings. The shallowest first."""
    handed_out = markers.generated(assignment).digests
    own = (
        m for m in found if m.open and m.name not in handed_out and kind_of(m.name) not in (*WORK, "document")
    )
    return sorted(own, key=lambda member: member.name.count("/"))[:MAX_DATA_FILES]


def is_untouched(assignment: Assignment) -> bool:
    is_whole = all((assignment.student_folder / file).exists() for file in assignment.answer_files)
    return is_whole and not _changed(assignment)


def read(assignment: Assignment) -> Submission:
    if not (folder := assignment.student_folder).is_dir():
        raise InputError(f"{folder} does not exist yet. Run `grader build`.")
    found = list(members(folder))
    changed = (path.relative_to(folder).as_posix() for path in _changed(assignment))
    wanted = {*assignment.answer_files, *(name for name in changed if kind_of(name) in WORK)}
    code = [member for member in found if member.name in wanted]
    return read_members(assignment.name, code + _own_data(assignment, found))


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
