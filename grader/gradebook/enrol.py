"""Add a download, and perhaps a roster, to what the gradebook knows of a class."""

from collections import defaultdict

from grader.errors import InputError
from grader.gradebook.grades import Enrolment, Overview
from grader.gradebook.store import Gradebook
from grader.lms.matching import class_list, match
from grader.lms.student import Student


def enrol(
    book: Gradebook, overview: Overview, arrived: list[Student], roster: list[Student] | None, prune: bool
) -> list[Student]:
    """Students who are not in this download keep their earlier work, unless pruned. Returns the class."""
    known, before = book.enrolment(overview.name), book.students(overview.name)
    rows = known.roster if roster is None else roster
    ids, fresh = {student.id for student in arrived}, match(rows, arrived)
    kept = [] if prune else [student for student in known.handed_in if student.id not in ids]
    earlier = match(rows, kept)
    if roster and not fresh and not earlier:
        raise InputError(
            f"Nobody on the roster, such as {roster[0].label}, matches a submission, such as "
            f"{arrived[0].label}. Give the roster a 'submission' column with the download's ids."
        )
    # Work that a student has since replaced under another id.
    replaced = {s.id for s in earlier.values()} - {s.id for row, s in earlier.items() if row not in fresh}
    handed_in = arrived + [student for student in kept if student.id not in replaced]
    if roster is None:
        fingerprints = {student.roster_id: student.fingerprint for student in before}
        for row in rows:
            if row.id in fresh and fresh[row.id].fingerprint != fingerprints.get(row.id):
                row.submitted_at = None  # the remembered roster timed other work
    students = class_list(rows, handed_in)
    book.enrol(overview, students, _renamed(before, students), Enrolment(handed_in=handed_in, roster=rows))
    return students


def _renamed(before: list[Student], after: list[Student]) -> dict[str, list[str]]:
    """A missing student who hands in takes the LMS's id, and a roster turns a team into its members."""
    ids = {student.id for student in after}
    by_row = {student.roster_id: student.id for student in after if student.roster_id}
    members = defaultdict(list)
    for student in after:
        members[student.work].append(student.id)
    renamed = {}
    for old in before:
        if old.id == old.work and not old.roster_id and members[old.work] not in ([], [old.id]):
            renamed[old.id] = members[old.work]
        elif by_row.get(old.roster_id, old.id) != old.id and not (old.work and old.id in ids):
            renamed[old.id] = [by_row[old.roster_id]]
    return renamed
