"""Each student's standing over the term: every assignment's grade, slip days, and the total."""

from collections.abc import Iterator
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.gradebook.course_policy import Category
from grader.gradebook.grades import Grade, Overview, with_slip_days
from grader.gradebook.policy import Policy, days_begun
from grader.gradebook.totals import Pool, Score, best_total
from grader.lms.people import Person, link
from grader.lms.student import Student

if TYPE_CHECKING:
    from grader.gradebook.store import Gradebook

State = Literal["graded", "missing", "excused", "not_yet_due", "needs_review"]


class Column(NamedTuple):
    """One of the term's assignments."""

    name: str
    overview: Overview | None  # None until it is graded
    policy: Policy
    category: str
    weight: float  # 0 if it does not count
    max_slip_days: int


class Entry(Struct):
    """One student's part in one assignment."""

    column: Column
    state: State
    grade: Grade | None = None  # None if they are not in that assignment's class
    why: str = ""  # it needs review
    slip_days: int = 0
    is_dropped: bool = False
    worth: float = 0  # the percentage of the total that rests on it

    @property
    def share(self) -> float:
        grade = self.grade
        return grade.score / grade.max_score if grade and grade.score and grade.max_score else 0


class Standing(NamedTuple):
    person: Person
    entries: list[Entry]  # one for each column
    total: float | None  # percent, of the scores that are settled; None if there are none
    letter: str  # empty while the total is provisional
    is_provisional: bool
    slip_days_left: int


class Term:
    def __init__(self, book: "Gradebook") -> None:
        self._book = book
        self.policy = book.course.policy()
        self.categories = self.policy.categories or {"": Category(weight=100)}
        names = dict.fromkeys([*self.policy.assignments, *book.assignments()])
        self.columns = [self._column(name) for name in names]

    def _column(self, name: str) -> Column:
        policy, rules, overview = self.policy, self.policy.rules(name), self._book.last_overview(name)
        # An assignment that is not graded yet has no score to weigh, but it does count.
        points = overview.max_score if overview else 1
        weight = points if rules.weight is None else rules.weight
        counts = points and policy.counts(name) and self.categories.get(rules.category, Category(0)).weight
        return Column(
            name,
            overview,
            overview.policy if overview else policy.late_policy(name, Policy(), ""),
            rules.category,
            weight if counts else 0,
            policy.slip_days if rules.max_slip_days is None else min(rules.max_slip_days, policy.slip_days),
        )

    def classes(self) -> dict[str, list[Student]]:
        return {column.name: self._book.students(column.name) for column in self.columns}

    def standings(self) -> Iterator[Standing]:
        classes = self.classes()
        by_id = {(name, student.id): student for name, students in classes.items() for student in students}
        for person in link(self._book.course.roster(), classes):
            yield self._standing(person, {name: by_id[name, id] for name, id in person.ids.items()})

    def standing_of(self, assignment: str, student: Student) -> Standing:
        """Of whoever has this record in this assignment."""
        person = self._book.course.person(assignment, student.id) or Person(student.id, student.name, False)
        others = {name: self._book.student(name, id) for name, id in person.ids.items() if name != assignment}
        return self._standing(person, {n: s for n, s in others.items() if s} | {assignment: student})

    def _standing(self, person: Person, records: dict[str, Student]) -> Standing:
        entries = [self._entry(column, person, records.get(column.name)) for column in self.columns]
        counted = [entry for entry in entries if entry.column.weight]
        settled = [entry for entry in counted if entry.state in ("graded", "missing")]
        pools = [
            Pool(c.weight, c.drop_lowest, [_score(e) for e in settled if e.column.category == name])
            for name, c in self.categories.items()
        ]
        share, spent = best_total(pools, self.policy.slip_days)
        for entry in settled:
            entry.slip_days, entry.is_dropped = (
                spent.get(entry.column.name, 0),
                entry.column.name not in spent,
            )
        left = self.policy.slip_days - sum(spent.values())
        unsettled = [entry for entry in counted if entry.state == "needs_review"]
        for entry in unsettled:  # these will need days too, so a page must not promise them twice
            entry.slip_days = min(left, _usable_days(entry))
            left -= entry.slip_days
        for entry in entries:
            if entry.grade and self.policy.slip_days:
                grade = with_slip_days(entry.grade, entry.column.policy, entry.slip_days)
                entry.grade = replace(grade, slip_days_left=left)
        self._share_out([entry for entry in settled if not entry.is_dropped])
        total = None if share is None else round(100 * share + 1e-9, 2)  # so that a half rounds up
        letter = "" if total is None or unsettled else self.policy.letter(total)
        return Standing(person, entries, total, letter, bool(unsettled), left)

    def _entry(self, column: Column, person: Person, student: Student | None) -> Entry:
        overview, policy = column.overview, column.policy
        grade = self._book.grade_alone(overview, student) if overview and student else None
        if grade and grade.state != "missing":
            return Entry(column, grade.state, grade, "; ".join(grade.review))
        own_due = grade.due if grade else ""
        now = datetime.now(timezone.utc)
        if not policy.lateness(now, own_due) and (policy.due or not overview):
            return Entry(column, "not_yet_due", grade)
        if not overview:
            why = "not graded yet: run `grader batch`"
        elif policy.due and overview.collected_at and not policy.lateness(overview.collected_at, own_due):
            why = "it was not due yet at the last `grader batch`: run that on a new download"
        elif other := person.lookalikes.get(column.name):
            why = f"no work, unless that of {other} is theirs: list both ids on the course's roster"
        else:
            return Entry(column, "missing", grade)
        return Entry(column, "needs_review", grade, why)

    def _share_out(self, kept: list[Entry]) -> None:
        weights: dict[str, float] = {}
        for entry in kept:
            weights[entry.column.category] = weights.get(entry.column.category, 0) + entry.column.weight
        whole = sum(self.categories[name].weight for name in weights)
        for entry in kept:
            name = entry.column.category
            entry.worth = 100 * self.categories[name].weight / whole * entry.column.weight / weights[name]


def _usable_days(entry: Entry) -> int:
    if not (entry.grade and entry.column.policy.late_penalty):
        return 0
    return min(days_begun(entry.grade.lateness), entry.column.max_slip_days)


def _score(entry: Entry) -> Score:
    shares = [entry.share]
    for days in range(1, _usable_days(entry) + 1):
        assert entry.grade
        shares.append(replace(entry, grade=with_slip_days(entry.grade, entry.column.policy, days)).share)
    return Score(entry.column.name, entry.column.weight, shares)
