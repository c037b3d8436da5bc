"""Add a download, and perhaps a roster, to what the gradebook knows of a class."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from msgspec.structs import replace

from grader.gradebook import joining
from grader.gradebook.grades import Enrolment, Overview
from grader.gradebook.store import Gradebook
from grader.gradebook.timing import give_time, is_older_worksheet
from grader.gradebook.versions import Versions
from grader.lms.advice import nobody_matches, unknown_teams
from grader.lms.matching import class_list, match
from grader.lms.people import identify, link
from grader.lms.student import Student
from grader.lms.teams import team
from grader.lms.times import instant


class Enrolled(NamedTuple):
    students: list[Student]  # the whole class
    present: list[Student]  # those who are in this download
    remarks: dict[str, list[str]]


def enrol(
    book: Gradebook,
    overview: Overview,
    versions: Versions,
    roster: list[Student] | None,
    prune: bool = False,
    overrule: bool = False,
) -> Enrolled:
    """Students who are not in this download keep their earlier work, unless pruned.

    With `overrule`, those who are in it get its work alone, however old that is.
    """
    intake = _Intake(book, overview.name, versions, roster, overrule)
    if roster and not intake.fresh and (prune or not intake.earlier):
        raise nobody_matches("the roster", roster, versions.arrived)
    intake.take_arrivals(overrule)
    intake.find_renamed_folders(prune)
    handed_in = [*intake.current.values(), *([] if prune else intake.absent)]
    students = class_list(intake.rows, handed_in)
    intake.join_course(students)

    ids, before, adjusted = {student.id for student in students}, intake.before, intake.adjusted
    renamed = {old: [new] for old, new in intake.new_ids.items() if old not in ids and new in ids}
    renamed |= _renamed(before, students)
    intake.give_times(students, renamed, overrule)
    with book.transaction():
        shares = joining.for_newcomers(book, overview.name, before, students, renamed)
        book.enrol(overview, students, renamed, Enrolment(handed_in=handed_in, roster=intake.own_rows))
        joined = joining.give(book, overview.name, shares)

    here, left = set(map(_work, intake.current.values())), adjusted - ids - set(renamed)
    remarks = {
        "Older than the work already graded, which stays; --replace takes this download's": [
            student.label for student in intake.outdated
        ],
        "Older than the worksheet already given, which stays; --replace takes this one": (
            ["the --roster"] if intake.is_roster_older else []
        ),
        "Extensions and drafts are not known; give Moodle's worksheet as --roster again": [
            row.label for row in intake.rows if row.lms == "Moodle" and not row.has_terms
        ],
        "New in a team, and given its adjustments": joined,
        "Adjustments that followed a new id": [
            f"{old} -> {', '.join(new)}" for old, new in renamed.items() if old in adjusted
        ],
        "No longer in the class; `grader adjust --rename` gives their adjustments to a new id": [
            student.label for student in before if student.id in left
        ],
    }
    present = [student for student in students if _work(student) in here]
    return Enrolled(students, present, remarks | unknown_teams(intake.rows, handed_in))


def index_people(book: Gradebook) -> None:
    """After any class list has changed. Only slip days need the index."""
    with book.transaction():
        term = book.term()
        book.course.index(link(book.course.roster(), term.classes()) if term.policy.slip_days else [])


def _work(student: Student) -> tuple[str, str]:
    """The same for a submission and for each person whose it is."""
    return student.work, student.fingerprint


def _in_their_teams(course: list[Student], before: list[Student]) -> list[Student]:
    """Teams change during a term. One whose work is graded keeps its members for that assignment."""
    kept = {s.course_id: s.group for s in before if s.course_id and s.group and s.fingerprint}
    closed = set(map(team, kept.values()))
    return [
        replace(row, course_id=row.id, group=kept.get(row.id, "" if team(row.group) in closed else row.group))
        for row in course
    ]


class _Intake:
    def __init__(
        self, book: Gradebook, name: str, versions: Versions, roster: list[Student] | None, overrule: bool
    ) -> None:
        enrolment, ids = book.enrolment(name), {student.id for student in versions.arrived}
        self.versions, self.roster, self.known = versions, roster, enrolment.handed_in
        self.is_roster_older = not overrule and is_older_worksheet(roster or [], enrolment.roster)
        # Those that were given for this assignment.
        self.own_rows = enrolment.roster if roster is None or self.is_roster_older else roster
        self.course_rows = book.course.roster()
        self.before, self.adjusted = book.students(name), set(book.adjusted(name))
        self.rows = self.own_rows or _in_their_teams(self.course_rows, self.before)
        self.absent = [student for student in self.known if student.id not in ids]
        self.fresh, self.earlier = match(self.rows, versions.arrived), match(self.rows, self.absent)
        self.current: dict[str, Student] = {}  # the work that counts, for those who are in the download
        self.outdated: list[Student] = []  # those of them for whom the download has something older
        self.new_ids: dict[str, str] = {}

    def take_arrivals(self, overrule: bool) -> None:
        arrived, fresh, earlier = self.versions.arrived, self.fresh, self.earlier
        # A student may have handed in again under another id, as when work is sent by email.
        aliased = _by_upload(self.absent, arrived) | _by_rows(earlier, fresh)
        previous = aliased | {student.id: student for student in self.known}
        gone = {s.id for s in earlier.values()} - {s.id for row, s in earlier.items() if row not in fresh}
        gone |= {student.id for student in aliased.values()}
        self.absent = [student for student in self.absent if student.id not in gone]

        old_times = {_work(student): student.submitted_at for student in self.before}
        times = {fresh[row.id].id: row.submitted_at for row in self.roster or [] if row.id in fresh}
        for new in arrived:
            if (old := previous.get(new.id)) and overrule:
                new = self.versions.succeed(old, new)
            elif old:
                then, now = old_times.get(_work(old)), times.get(new.id) or new.submitted_at
                new, is_outdated = self.versions.choose(
                    old, new, instant(now) - instant(then) if now and then else 0
                )
                if is_outdated:
                    self.outdated.append(new)
            if old:
                self.new_ids[old.id] = new.id
            self.current[new.id] = new
            self.versions.keep_attempts(new)

    def find_renamed_folders(self, prune: bool) -> None:
        """A newcomer may have the very files of a student who has adjustments and has vanished."""
        familiar = {student.id for student in self.known if not student.doubts}
        newcomers = [student for student in self.current.values() if student.id not in familiar]
        holders = Counter(student.fingerprint for student in self.known if student.id in familiar)
        vanished = [s for s in self.absent if s.id in self.adjusted and holders[s.fingerprint] == 1]
        if 0 < len(newcomers) == len(self.current):  # a download of latecomers says nothing of the others
            vanished = [student for student in vanished if student.source == newcomers[0].source]
        for old, new in _pairs(vanished, newcomers, self.versions.content) if vanished and newcomers else []:
            are_both_listed = old in self.earlier.values() and new.id in {s.id for s in self.fresh.values()}
            if are_both_listed or (old.lms and old.lms == new.lms):
                continue
            if prune:
                self.current[new.id], self.new_ids[old.id] = self.versions.succeed(old, new), new.id
            else:
                new.doubts = [
                    f"it is the very work of {old.label}, who has adjustments and is no longer in the "
                    "download; if they are one student, run `grader batch` with --prune"
                ]

    def join_course(self, students: list[Student]) -> None:
        """Under an assignment's own roster, the course's ids still work, and late joiners have a place."""
        if not (self.own_rows and self.course_rows):
            return
        found, ids = identify(self.course_rows, students), {student.id for student in students}
        for row in self.course_rows:
            if student := found.get(row.id):
                student.aliases = [id for id in dict.fromkeys([*student.aliases, row.id]) if id != student.id]
            elif row.id not in ids:
                students.append(replace(row, roster_id=row.id, course_id=row.id))

    def give_times(self, students: list[Student], renamed: dict[str, list[str]], overrule: bool) -> None:
        by_id = {id: old for old in self.before for id in renamed.get(old.id, [])}
        by_id |= {old.id: old for old in self.before}
        by_row = {old.roster_id: old for old in self.before if old.roster_id}
        rows, outdated = {row.id: row for row in self.rows}, set(map(_work, self.outdated))
        is_given = bool(self.roster) and not self.is_roster_older
        for student in students:
            old = by_row.get(student.roster_id) or by_id.get(student.id) or Student(id=student.id)
            row = rows.get(student.roster_id) or Student(id="")
            give_time(student, old, row, is_given and _work(student) not in outdated, overrule)


def _pairs(
    olds: list[Student], news: list[Student], key: Callable[[Student], Hashable]
) -> list[tuple[Student, Student]]:
    """Each old and new student who share a key that nobody else has."""
    groups: dict[Hashable, tuple[list[Student], list[Student]]] = defaultdict(lambda: ([], []))
    for side, students in enumerate((olds, news)):
        for student in students:
            groups[key(student)][side].append(student)
    return [(old[0], new[0]) for found, (old, new) in groups.items() if found and len(old) == len(new) == 1]


def _by_upload(absent: list[Student], arrived: list[Student]) -> dict[str, Student]:
    """Canvas's number for a file outlasts anonymous grading, and a change in who stands for a team."""

    def upload(student: Student) -> Hashable:
        last = student.attempts[0] if student.attempts else None
        return last and last.moment.upload and (last.moment.upload, last.fingerprint)

    return {new.id: old for old, new in _pairs(absent, arrived, upload)}


def _by_rows(earlier: dict[str, Student], fresh: dict[str, Student]) -> dict[str, Student]:
    """The earlier work of exactly the same people, by the id of the new."""
    rows, students = defaultdict(set), []
    for matched in earlier, fresh:
        students.append(list({student.id: student for student in matched.values()}.values()))
        for row, student in matched.items():
            rows[student.id].add(row)
    return {new.id: old for old, new in _pairs(students[0], students[1], lambda s: frozenset(rows[s.id]))}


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
    # A new roster may know the same person by another id.
    listed = [old for old in before if old.roster_id and old.id not in ids and old.id not in renamed]
    old_ids = {old.id for old in before}
    newcomers = [student for student in after if student.id not in old_ids]
    return {old: [new.id] for old, new in match(listed, newcomers).items()} | renamed
