"""One person across a course's assignments, whatever id each download gave them."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from grader.lms.matching import match
from grader.lms.student import Student

COURSE = ""  # in place of an assignment's name


class Person(Struct):
    id: str
    name: str
    is_listed: bool  # on the course's roster
    ids: dict[str, str] = {}  # by assignment
    lookalikes: dict[str, str] = {}  # by assignment in which they have no work: whose work may be theirs

    @property
    def label(self) -> str:
        return Student(id=self.id, name=self.name).label


def lasting(student: Student) -> Student:
    """With only what holds for a whole term. Moodle numbers its participants anew for each assignment."""
    kept = Student(id=student.id, name=student.name, aliases=student.aliases, lms=student.lms)
    if student.lms == "Moodle":
        return replace(kept, id=next(iter(student.aliases), f"{student.name} (Moodle {student.id})"), lms="")
    return kept


def identify(rows: list[Student], students: list[Student]) -> dict[str, Student]:
    """Each of a course's people's record in one assignment, by row id."""
    stand_ins = {stand_in.id: (stand_in, student) for student in students for stand_in in [lasting(student)]}
    matched = match([replace(row, group="") for row in rows], [found for found, _ in stand_ins.values()])
    return {row: stand_ins[found.id][1] for row, found in matched.items()}


def link(roster: list[Student], classes: Mapping[str, list[Student]]) -> list[Person]:
    """Everyone on the roster or in any assignment's class, by id."""
    rows = {row.id: row for row in roster}
    people = {row.id: Person(row.id, row.name, is_listed=True) for row in roster}
    handed_in: dict[str, set[str]] = defaultdict(set)  # assignments, by person
    rosters = defaultdict(set, {id: {COURSE} for id in rows})  # those that list each person
    for assignment, students in classes.items():
        found = {s.course_id: s for s in students if s.course_id in people and people[s.course_id].is_listed}
        rest = [student for student in students if student.course_id not in found]
        found |= identify([row for row in rows.values() if row.id not in found], rest)
        known = {student.id for student in found.values()}
        for student in (student for student in students if student.id not in known):
            row = lasting(student)
            id = f"{row.id} ({assignment})" if row.id in rows else row.id
            rows[id], found[id] = replace(row, id=id), student
            people[id] = Person(id, row.name, is_listed=False)
        for id, student in found.items():
            people[id].ids[assignment], people[id].name = student.id, people[id].name or student.name
            if student.fingerprint:
                handed_in[id].add(assignment)
            if student.roster_id and not student.course_id:
                rosters[id].add(assignment)
    _find_lookalikes(list(people.values()), handed_in, rosters)
    return sorted(people.values(), key=lambda person: person.id)


def _find_lookalikes(
    people: list[Person], handed_in: Mapping[str, set[str]], rosters: Mapping[str, set[str]]
) -> None:
    """Two may be one person, unless both handed in the same assignment or one roster lists both."""
    kinds = {(frozenset(handed_in[p.id]), frozenset(rosters[p.id])): p for p in people}
    for person in people:
        for (work, lists), other in kinds.items():
            if lists.isdisjoint(rosters[person.id]) and work.isdisjoint(handed_in[person.id]):
                person.lookalikes |= dict.fromkeys(sorted(work), other.label)
