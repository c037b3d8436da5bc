"""A student's grade: the stored result, with adjustments and the late policy applied."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.course.tasks import Task
from grader.gradebook.marks import TEAMMATES, Adjustment, Mark, in_force, is_open, mark_from, marked
from grader.gradebook.policy import Policy
from grader.gradebook.rubrics import Rubric
from grader.lms.student import Student
from grader.lms.times import parse_time
from grader.result import UNSETTLED, QuestionResult, Result, Status


class Conditions(Struct, kw_only=True):
    """All that a result depends on, other than the submission."""

    suite: str = ""
    seed: str = ""
    versions: dict[str, str] = {}
    libraries: str = ""  # a digest of all that is installed
    revision: int = 0  # rises with --force, and when one of the overview's `reads` changes
    sandbox: bool = True
    carry: bool = True


class Overview(Struct, kw_only=True):
    """An assignment as it was last graded."""

    name: str
    title: str = ""
    max_score: float = 0
    points: dict[str, float] = {}  # by question, in order, bonus questions included
    tasks: dict[str, Task] = {}
    conditions: Conditions
    chosen_seed: str = ""  # by staff, in place of the default
    reads: dict[str, str] = {}  # the digest of each further file that the tests were seen to read
    is_outdated: bool = False  # the assignment has changed since, and no regrade has succeeded yet
    policy: Policy  # in force
    chosen_policy: Policy | None = None  # with the options of `batch`; None if that is all of `policy`
    lms_due: str = ""
    canvas: str = ""  # the assignment's address, if its work was fetched from there
    collected_at: datetime | None = None  # when a download was last read
    unattributed: list[str] = []  # files of the download that belong to no student

    @property
    def late_options(self) -> Policy:
        return self.chosen_policy or self.policy


class Enrolment(Struct, kw_only=True):
    """What the class list is made from, kept so that a later run need not be given it again."""

    handed_in: list[Student] = []
    roster: list[Student] = []


class StoredResult(Struct, kw_only=True):
    """A result, and what it came from."""

    result: Result
    fingerprint: str
    submission: str  # Submission.digest()
    conditions: Conditions

    @property
    def has_grader_error(self) -> bool:
        return any("grader_error" in _statuses(question) for question in self.result.questions)


class Grade(Struct, kw_only=True):
    id: str
    name: str = ""  # may be empty
    state: Literal["graded", "missing", "excused", "needs_review"]
    score: float | None = None  # final; None unless graded
    max_score: float
    submitted_at: datetime | None = None
    due: str = ""  # this student's, if there is a due date
    lateness: timedelta = timedelta()
    penalty: float = 0  # points taken off for lateness
    slip_days: int = 0  # spent on this assignment
    slip_days_left: int | None = None  # for the term; None if the course gives none
    bonus: float = 0  # points added by staff
    overridden: bool = False  # staff set the final score, so it is not the sum of its parts
    result: Result | None = None  # with questions' scores adjusted; None if missing or not graded yet
    comments: dict[str, str] = {}  # for the student, by question; "" is the whole submission
    has_outdated_comment: bool = False  # the one on the whole submission was made on other work
    marks: dict[str, Mark] = {}  # for the student, by question
    review: list[str] = []  # for staff: why it needs review
    adjustments: list[Adjustment] = []  # for staff: those in force

    @property
    def score_text(self) -> str:
        if self.score is not None:
            return f"{self.score:g}"
        so_far = f" ({self.result.score:g} so far)" if self.result and self.review else ""
        return self.state.replace("_", " ") + so_far


def settle(
    overview: Overview,
    student: Student,
    graded: StoredResult | None,
    history: list[Adjustment],
    rubric: Callable[[str], Rubric],
    answers: Mapping[str, str],
) -> Grade:
    """The grade before any slip days. `rubric` and `answers` go by question."""
    adjusted = list(in_force(history).values())
    whole = {adjustment.kind: adjustment for adjustment in adjusted if not adjustment.question}
    values = {kind: adjustment.value for kind, adjustment in whole.items()}
    if (timed := whole.get("submitted")) and timed.submission and timed.is_of_other_work(student):
        del values["submitted"]  # that was the time of other work
    marks = {
        id: mark_from(
            (a for a in adjusted if a.question == id),
            rubric(id),
            overview.points.get(id, 0),
            student,
            answers.get(id),
        )
        for id in dict.fromkeys(adjustment.question for adjustment in adjusted if adjustment.question)
    }
    grade = Grade(
        id=student.id,
        name=student.name,
        state="missing",
        max_score=overview.max_score,
        submitted_at=parse_time(values["submitted"]) if "submitted" in values else student.submitted_at,
        bonus=float(values.get("bonus", 0)),
        due=overview.policy.due and (values.get("due") or overview.policy.due_for(student)),
        comments={a.question: a.value for a in adjusted if a.kind == "comment"},
        has_outdated_comment="comment" in whole and whole["comment"].is_of_other_work(student),
        marks=marks,
        adjustments=adjusted,
    )
    if grade.submitted_at:
        grade.lateness = overview.policy.lateness(grade.submitted_at, grade.due)
    total = whole.get("score")
    if graded and (graded.fingerprint, graded.conditions) == (student.fingerprint, overview.conditions):
        results = {question.id: question for question in graded.result.questions}
        for id in results.keys() & marks.keys():
            results[id], marks[id] = marked(results[id], marks[id])
        questions = list(results.values())
        earned = round(sum(q.score for q in questions), 6) if marks else graded.result.score
        grade.result = replace(
            graded.result, assignment=overview.name, student=student.id, questions=questions, score=earned
        )
        grade = _scored(grade, overview.policy)
        grade.review = _doubts(questions, marks)
        if student.is_draft and "submitted" not in values:
            grade.review.append(
                "it is a draft that was never submitted; `grader adjust --submitted` accepts it"
            )
        if student.changed_at and "submitted" not in values:
            grade.review.append(
                f"Moodle's worksheet says that it changed on {student.changed_at:%Y-%m-%d %H:%M}, and these "
                "are the earlier files; download again, or see `grader adjust --submitted`"
            )
        if overview.policy.late_penalty and not grade.submitted_at and student.marked_late is not False:
            cause = (
                "the LMS marks it late but gives no time" if student.marked_late else "its time is unknown"
            )
            grade.review.append(f"{cause}; see `grader adjust --submitted`")
    elif student.fingerprint:
        grade.review = ["not graded yet: run `grader batch` again"]
    grade.review += student.doubts
    if total and total.submission == TEAMMATES:
        grade.review.append("they joined a team whose members have different final scores")
    elif total and total.is_of_other_work(student):
        grade.review.append(f"its score was set to {total.value} before this work was handed in")
    elif total and total.out_of != overview.max_score:
        grade.review.append(f"its score was set out of {total.out_of:g}, not {overview.max_score:g}")
    elif total:
        grade = replace(grade, score=float(total.value), overridden=True, penalty=0, bonus=0, review=[])
    if values.get("excused") == "yes" or (student.is_excused and "excused" not in values):
        return replace(grade, state="excused", score=None, penalty=0, review=[])
    if grade.review:
        return replace(grade, state="needs_review", score=None)
    return grade if grade.score is None else replace(grade, state="graded")


def with_slip_days(grade: Grade, policy: Policy, days: int) -> Grade:
    grade = replace(grade, slip_days=days)
    return _scored(grade, policy) if grade.state == "graded" and not grade.overridden else grade


def _scored(grade: Grade, policy: Policy) -> Grade:
    """The one place where a final score is computed."""
    assert grade.result
    penalty = round(policy.penalty(grade.result.score, grade.lateness, grade.slip_days), 2)
    return replace(grade, penalty=penalty, score=round(max(0, grade.result.score - penalty + grade.bonus), 2))


def _statuses(question: QuestionResult) -> set[Status]:
    return {question.status, *(test.status for test in question.tests)}


def _doubts(questions: list[QuestionResult], marks: dict[str, Mark]) -> list[str]:
    by_cause: dict[str, list[str]] = {}
    for question in questions:
        if is_open(question):
            cause = question.message or min(_statuses(question) & UNSETTLED).replace("_", " ")
            by_cause.setdefault(cause, []).append(question.id)
    gone = sorted({id for id, mark in marks.items() if mark.has_points} - {q.id for q in questions})
    return [
        cause if len(ids) == len(questions) > 1 else f"{', '.join(ids)}: {cause}"
        for cause, ids in by_cause.items()
    ] + [f"{id}: scored by staff, but no longer a question; see `grader adjust --move`" for id in gone]
