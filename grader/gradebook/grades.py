"""A student's grade: the stored result, with adjustments and the late policy applied."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.course.tasks import Task
from grader.gradebook.policy import Policy
from grader.lms.student import Student
from grader.lms.times import parse_time
from grader.result import UNSETTLED, QuestionResult, Result, Status

Kind = Literal["score", "bonus", "comment", "due", "submitted"]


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
    policy: Policy
    unattributed: list[str] = []  # files of the download that belong to no student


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


class Adjustment(Struct, kw_only=True, forbid_unknown_fields=True):
    """One decision by staff. It replaces the last one of its kind for that student and question."""

    kind: Kind
    question: str = ""
    value: str  # empty withdraws
    reason: str
    author: str = ""
    at: str = ""
    submission: str = ""  # the student's fingerprint at the time
    out_of: float = 0  # the question's points at the time


class Grade(Struct, kw_only=True):
    id: str
    name: str = ""  # may be empty
    state: Literal["graded", "missing", "needs_review"]
    score: float | None = None  # final; None unless graded
    max_score: float
    submitted_at: datetime | None = None
    lateness: timedelta = timedelta()
    penalty: float = 0  # points taken off for lateness
    bonus: float = 0  # points added by staff
    overridden: bool = False  # staff set the final score, so it is not the sum of its parts
    result: Result | None = None  # with questions' scores adjusted; None if missing or not graded yet
    comments: dict[str, str] = {}  # for the student, by question; "" is the whole submission
    review: list[str] = []  # for staff: why it needs review
    adjustments: list[Adjustment] = []  # for staff: those in force

    @property
    def score_text(self) -> str:
        if self.score is not None:
            return f"{self.score:g}"
        return self.state.replace("_", " ") + (f" ({self.result.score:g} so far)" if self.result else "")


def in_force(history: list[Adjustment]) -> dict[tuple[Kind, str], Adjustment]:
    latest = {(adjustment.kind, adjustment.question): adjustment for adjustment in history}
    return {key: adjustment for key, adjustment in latest.items() if adjustment.value}


def settle(
    overview: Overview, student: Student, graded: StoredResult | None, history: list[Adjustment]
) -> Grade:
    """The one place where a final score is computed."""
    adjusted = in_force(history)
    values = {kind: adjustment.value for (kind, question), adjustment in adjusted.items() if not question}
    if (timed := adjusted.get(("submitted", ""))) and timed.submission and _replaced(timed, student):
        del values["submitted"]  # that was the time of other work
    scores = {question: adjustment for (kind, question), adjustment in adjusted.items() if kind == "score"}
    grade = Grade(
        id=student.id,
        name=student.name,
        state="missing",
        max_score=overview.max_score,
        submitted_at=parse_time(values["submitted"]) if "submitted" in values else student.submitted_at,
        bonus=float(values.get("bonus", 0)),
        comments={question: a.value for (kind, question), a in adjusted.items() if kind == "comment"},
        adjustments=list(adjusted.values()),
    )
    if grade.submitted_at:
        due = values.get("due") or overview.policy.due_for(student)
        grade.lateness = overview.policy.lateness(grade.submitted_at, due)
    total = scores.pop("", None)
    if graded and (graded.fingerprint, graded.conditions) == (student.fingerprint, overview.conditions):
        questions = [_rescore(q, scores.get(q.id), student) for q in graded.result.questions]
        earned = round(sum(q.score for q in questions), 6) if scores else graded.result.score
        grade.result = replace(
            graded.result, assignment=overview.name, student=student.id, questions=questions, score=earned
        )
        grade.penalty = round(overview.policy.penalty(earned, grade.lateness), 2)
        grade.score = round(max(0, earned - grade.penalty + grade.bonus), 2)
        grade.review = _doubts(questions, scores)
        if student.is_draft and "submitted" not in values:
            grade.review.append(
                "it is a draft that was never submitted; `grader adjust --submitted` accepts it"
            )
        if overview.policy.late_penalty and not grade.submitted_at and student.marked_late is not False:
            cause = (
                "the LMS marks it late but gives no time" if student.marked_late else "its time is unknown"
            )
            grade.review.append(f"{cause}; see `grader adjust --submitted`")
    elif student.fingerprint:
        grade.review = ["not graded yet: run `grader batch` again"]
    grade.review += student.doubts
    if total and _replaced(total, student):
        grade.review.append(f"its score was set to {total.value} before this work was handed in")
    elif total and total.out_of != overview.max_score:
        grade.review.append(f"its score was set out of {total.out_of:g}, not {overview.max_score:g}")
    elif total:
        grade = replace(grade, score=float(total.value), overridden=True, penalty=0, bonus=0, review=[])
    if grade.review:
        return replace(grade, state="needs_review", score=None)
    return grade if grade.score is None else replace(grade, state="graded")


def _replaced(adjustment: Adjustment, student: Student) -> bool:
    """Whether the student has handed in other work since."""
    return bool(student.fingerprint) and not student.handed_in(adjustment.submission)


def _rescore(question: QuestionResult, adjustment: Adjustment | None, student: Student) -> QuestionResult:
    if adjustment is None:
        return question
    if _replaced(adjustment, student):
        message = f"Staff gave this {adjustment.value} before this work was handed in."
        return replace(question, status="needs_review", score=0, message=message)
    if adjustment.out_of != question.max_score:
        message = (
            f"Staff scored this out of {adjustment.out_of:g}, and it is now worth {question.max_score:g}."
        )
        return replace(question, status="needs_review", score=0, message=message)
    score = float(adjustment.value)
    status: Literal["passed", "failed"] = "passed" if score >= question.max_score else "failed"
    tests = [test for test in question.tests if test.status not in UNSETTLED]
    return replace(question, score=score, status=status, tests=tests, message="Scored by staff.")


def _statuses(question: QuestionResult) -> set[Status]:
    return {question.status, *(test.status for test in question.tests)}


def _doubts(questions: list[QuestionResult], scores: dict[str, Adjustment]) -> list[str]:
    by_cause: dict[str, list[str]] = {}
    for question in questions:
        if unsettled := _statuses(question) & UNSETTLED:
            cause = question.message or min(unsettled).replace("_", " ")
            by_cause.setdefault(cause, []).append(question.id)
    gone = sorted(scores.keys() - {question.id for question in questions})
    return [
        cause if len(ids) == len(questions) > 1 else f"{', '.join(ids)}: {cause}"
        for cause, ids in by_cause.items()
    ] + [f"{id}: scored by staff, but no longer a question; see `grader adjust --move`" for id in gone]
