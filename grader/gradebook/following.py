"""Bring a gradebook in line with course.toml and the roster that it names."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from grader.course.assignment import course_folders, course_root
from grader.errors import InputError
from grader.gradebook.course_policy import read_policy
from grader.gradebook.enrol import enrol, index_people
from grader.gradebook.grades import Overview
from grader.gradebook.store import Gradebook
from grader.gradebook.versions import Versions
from grader.lms.download import Download
from grader.lms.people import lasting
from grader.lms.roster import people, read_roster
from grader.lms.student import Student


def follow_course(book: Gradebook, root: Path | None = None) -> bool:
    """Returns whether the policy or the roster had changed. Away from the course, the stored ones stand."""
    if root:
        book.course.keep_folder(str(root))
    elif not (root := _find_course(book)):
        return False
    policy = read_policy(root, book.assignments())
    roster = _read_roster(root / policy.roster) if policy.roster else []

    def under_policy(old: Overview) -> Overview:
        late = policy.late_policy(old.name, old.late_options, old.lms_due)
        return old if late == old.policy else replace(old, policy=late, chosen_policy=old.late_options)

    has_new_roster = roster != book.course.roster()
    is_current = all(under_policy(old) is old for old in map(book.overview, book.assignments()))
    if is_current and policy == book.course.policy() and not has_new_roster:
        return False
    with book.transaction():
        book.course.keep(policy, roster)
        for name in book.assignments():
            book.save_overview(overview := under_policy(book.overview(name)), is_pending=False)
            if has_new_roster:
                enrol(book, overview, Versions(book, name, Download("", {}, []), {}, {}), None)
        index_people(book)
    return True


def _find_course(book: Gradebook) -> Path | None:
    """The one that was last graded into this gradebook, or else, if that has moved, the current folder's."""
    places = [Path(folder)] if (folder := book.course.folder()) else []
    with suppress(InputError):
        here = course_root()
        # A copy of a course, made with its gradebook inside, follows its own files.
        places.insert(0 if book.folder.resolve().is_relative_to(here) else len(places), here)
    return next((place for place in places if course_folders(place).keys() & set(book.assignments())), None)


def _read_roster(path: Path) -> list[Student]:
    return [replace(lasting(row), group=row.group) for row in people(read_roster(path)).values()]
