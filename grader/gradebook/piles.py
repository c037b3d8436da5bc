"""One question across the class: whose answer is marked, which comes next, and which are alike."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from grader.course.tasks import Task
from grader.gradebook.definitions import definitions, graded_code, text_of
from grader.gradebook.grades import Overview
from grader.gradebook.markers import Seat
from grader.gradebook.marks import Adjustment, Mark, in_force, is_open, mark_from
from grader.gradebook.store import Gradebook
from grader.lms.student import Student

Likeness = Literal["identical", "behaviour"]


class Traits(NamedTuple):
    """What an answer has in common with others. An empty trait is shared with none."""

    identical: str = ""
    behaviour: str = ""
    is_open: bool = True  # it has no score until it is marked
    has_passed: bool = False


class Entry(NamedTuple):
    """One answer to mark. A team has one, unless staff have marked its members differently."""

    key: str  # stands for it in addresses, and gives no name away
    work: str
    students: list[Student]
    traits: Traits
    made: list[Adjustment]  # in force
    mark: Mark
    is_done: bool
    version: str  # changes when the work or the mark does


def key_of(assignment: str, student: str) -> str:
    return hashlib.sha256(f"{assignment}/{student}".encode()).hexdigest()[:12]


def _work_of(student: Student) -> str:
    return student.work or student.id


def _is_done(mark: Mark, traits: Traits, task: Task) -> bool:
    if mark.has_changed or mark.doubt:
        return False
    if mark.score is not None or task.manual:
        return mark.has_points
    return bool(mark.items or mark.comment or mark.lines) and not traits.is_open


class Pile:
    entries: list[Entry]  # code with no score first, code that passed last, and otherwise by key

    def __init__(
        self, book: Gradebook, overview: Overview, question: str, earlier: "Pile | None" = None
    ) -> None:
        """An `earlier` pile of the same question saves reading the results that have not changed."""
        self.book, self.overview, self.question = book, overview, question
        self.task, self.worth = overview.tasks.get(question, Task()), overview.points[question]
        self.rubric = book.rubrics.of(overview.name, question)
        self.answers = book.originals.answers_to(overview.name, question)
        self.history: defaultdict[str, list[Adjustment]] = defaultdict(list)  # by student
        for id, adjustment in book.class_history(overview.name, question):
            self.history[id].append(adjustment)
        self._results = book.result_versions(overview.name)
        self._traits_by_result: dict[tuple[str, int], Traits] = earlier._traits_by_result if earlier else {}
        self._teams: defaultdict[str, list[Student]] = defaultdict(list)  # by work
        for student in book.students(overview.name):
            if student.fingerprint in self._results:
                self._teams[_work_of(student)].append(student)
        self.entries = []
        self._enter(set(self._teams))

    def reread(self, students: Iterable[Student]) -> None:
        """After a change to these students' marks, or to the rubric."""
        name, works = self.overview.name, set()
        for student in students:
            self.history[student.id] = [
                a for a in self.book.history(name, student.id) if a.question == self.question
            ]
            works.add(_work_of(student))
        before, self.rubric = self.rubric, self.book.rubrics.of(name, self.question)
        self._enter(works if before.latest == self.rubric.latest else set(self._teams))

    def _enter(self, works: set[str]) -> None:
        alike: defaultdict[object, list[Student]] = defaultdict(list)
        for student in (student for work in works for student in self._teams[work]):
            decided = frozenset((key, made.value) for key, made in in_force(self.history[student.id]).items())
            alike[_work_of(student), student.fingerprint, decided].append(student)
        entries = [
            *(entry for entry in self.entries if entry.work not in works),
            *map(self._entry, alike.values()),
        ]
        self.entries = sorted(entries, key=lambda e: (not e.traits.is_open, e.traits.has_passed, e.key))
        self.done = [entry for entry in self.entries if entry.is_done]

    def _entry(self, students: list[Student]) -> Entry:
        first = students[0]
        made, answer = list(in_force(self.history[first.id]).values()), self.answers.get(first.fingerprint)
        last = max((old.number for student in students for old in self.history[student.id]), default=0)
        mark = mark_from(made, self.rubric, self.worth, first, answer)
        traits = Traits(answer or "") if self.task.manual else self._traits_of_code(first.fingerprint)
        return Entry(
            key=key_of(self.overview.name, first.id),
            work=_work_of(first),
            students=students,
            traits=traits,
            made=made,
            mark=mark,
            is_done=_is_done(mark, traits, self.task),
            version=f"{last}/{answer or first.fingerprint}/{self.worth}",
        )

    def _traits_of_code(self, fingerprint: str) -> Traits:
        if (key := (fingerprint, self._results[fingerprint])) not in self._traits_by_result:
            self._traits_by_result[key] = self._read_traits(fingerprint)
        return self._traits_by_result[key]

    def _read_traits(self, fingerprint: str) -> Traits:
        graded = self.book.graded_work(self.overview.name, fingerprint)
        work = self.book.work_without_originals(self.overview.name, fingerprint)
        assert graded and work
        question = next((q for q in graded.result.questions if q.id == self.question), None)
        if not question or is_open(question):
            return Traits()
        code = graded_code(work, graded.result)
        texts = [text_of(code, span) for span in definitions(code, graded.result, question, self.task)]
        # The same definition may do otherwise beside other helpers.
        content = ascii((texts, question.score, question.behaviour)).encode()
        identical = hashlib.sha256(content).hexdigest() if texts else ""
        return Traits(identical, question.behaviour, False, question.status == "passed")

    def find(self, key: str) -> Entry | None:
        """By the key of any of its students."""
        for entry in self.entries:
            if entry.key == key or any(key_of(self.overview.name, s.id) == key for s in entry.students[1:]):
                return entry
        return None

    def done_by(self) -> Counter[str]:
        """Each answer counts for whoever changed its mark last."""
        return Counter(max(entry.made, key=lambda made: made.number).author for entry in self.done)

    def open_elsewhere(self, seat: Seat) -> dict[str, str]:
        return self.book.markers.open_elsewhere(self.overview.name, self.question, seat)

    def next(self, after: str, seat: Seat) -> Entry | None:
        """The next that is neither marked nor open elsewhere. Those that were skipped come round again."""
        entries, taken = self.entries, self.open_elsewhere(seat)
        start = next((place for place, entry in enumerate(entries, 1) if entry.key == after), 0)
        return next(
            (e for e in entries[start:] + entries[:start] if not e.is_done and e.work not in taken), None
        )

    def alike(self, entry: Entry, likeness: Likeness) -> list[Entry]:
        trait = getattr(entry.traits, likeness)
        others = (other for other in self.entries if other.key != entry.key)
        return [other for other in others if getattr(other.traits, likeness) == trait] if trait else []

    def group(self, entry: Entry, likeness: Likeness, seat: Seat) -> list[Entry]:
        """Those alike that a shared mark takes nothing from: with no points yet, and not open elsewhere."""
        taken = self.open_elsewhere(seat)
        return [e for e in self.alike(entry, likeness) if not e.mark.has_points and e.work not in taken]


class Piles:
    """Keeps piles between keystrokes, for as long as nothing but this `book` writes to the gradebook."""

    def __init__(self, book: Gradebook) -> None:
        self.book = book
        self._kept: dict[tuple[str, str], tuple[int, Pile]] = {}

    def get(self, assignment: str, question: str) -> Pile | None:
        version, pile = self._kept.get((assignment, question), (None, None))
        if version != (current := self.book.outside_version()):
            overview = self.book.last_overview(assignment)
            if not overview or question not in overview.points:
                return None
            self._kept[assignment, question] = current, (pile := Pile(self.book, overview, question, pile))
        return pile
