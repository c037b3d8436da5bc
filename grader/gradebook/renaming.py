"""An assignment whose folder has a new name keeps its place in the gradebook."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from grader.errors import InputError
from grader.gradebook.grades import Overview
from grader.gradebook.store import Gradebook
from grader.lms.student import Student

NEW = "none"


def follow_rename(
    book: Gradebook,
    folder: Path,
    title: str,
    questions: Collection[str],
    arrived: list[Student],
    told: str | None,
) -> str:
    """Returns the name that the assignment in `folder` had until now, if it had another."""
    names = book.assignments()
    if folder.name in names:
        if told in names and told != folder.name:
            raise InputError(f"{folder.name} has grades of its own already, so it cannot take {told}'s.")
        return ""
    if told == NEW:
        return ""
    old = book.overview(told).name if told else _former_name(book, folder, title, questions, arrived)
    if old:
        book.rename_assignment(old, folder.name)
        with suppress(OSError):  # the pages are written again in any case
            (book.folder / "feedback" / old).rename(book.folder / "feedback" / folder.name)
    return old


def _former_name(
    book: Gradebook, folder: Path, title: str, questions: Collection[str], arrived: list[Student]
) -> str:
    vanished = [book.overview(name) for name in book.assignments() if not folder.with_name(name).exists()]
    alike = [old for old in vanished if old.title == title or old.points.keys() & questions]
    same = [
        old for old in alike if old.points.keys() == set(questions) and _has_same_work(book, old, arrived)
    ]
    if len(same) == 1:
        return same[0].name
    for old in alike:
        if old.policy.due or book.adjusted(old.name):
            raise InputError(
                f"{old.name} is in the gradebook, but no longer in the course. If {folder.name} is its new "
                f"name, give --renamed-from {old.name} to keep its adjustments and due date. "
                f"If not, give --renamed-from {NEW}."
            )
    return ""


def _has_same_work(book: Gradebook, old: Overview, arrived: list[Student]) -> bool:
    """For most of those who are in both."""
    known = {student.id: student for student in book.enrolment(old.name).handed_in}
    same = [known[student.id].handed_in(student.fingerprint) for student in arrived if student.id in known]
    return 2 * sum(same) >= len(same) > 0
