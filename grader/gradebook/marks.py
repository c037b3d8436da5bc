"""What staff have decided about a student, and what that makes one question worth."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.gradebook.rubrics import Item, Rubric
from grader.lms.student import Student
from grader.result import UNSETTLED, QuestionResult

Kind = Literal["score", "bonus", "comment", "due", "submitted", "excused", "item", "line"]
Key = tuple[Kind, str, str]
GIVEN = "given"  # the value of an item
TEAMMATES = "teammates"  # as the `submission` of a mark that only some of a newcomer's team have


class Adjustment(Struct, kw_only=True):
    """One decision by staff. It replaces the last one with its `key` for that student."""

    kind: Kind
    question: str = ""
    part: str = ""  # an item's id, or the location of a line
    value: str  # empty withdraws
    quote: str = ""  # the line that is commented on
    reason: str
    author: str = ""
    at: str = ""
    submission: str = ""  # the student's fingerprint at the time
    answer: str = ""  # the digest of the question's answer at the time, where that is kept
    out_of: float = 0  # the question's points at the time
    number: int = 0  # its place among all that the gradebook holds

    @property
    def key(self) -> Key:
        return self.kind, self.question, self.part

    def is_of_other_work(self, student: Student, answer: str | None = None) -> bool:
        """Whether what it is about has changed. `answer` is the digest of the question's answer now."""
        if self.answer and answer:
            return self.answer != answer
        return bool(student.fingerprint) and not student.handed_in(self.submission)


def in_force(history: Iterable[Adjustment]) -> dict[Key, Adjustment]:
    latest = {adjustment.key: adjustment for adjustment in history}
    return {key: adjustment for key, adjustment in latest.items() if adjustment.value}


class LineComment(Struct):
    location: str
    line: str
    text: str


class Mark(Struct, kw_only=True):
    """Of one student's answer to one question. The student may see all of it."""

    items: list[Item] = []
    score: float | None = None  # typed in, and so in place of the items' sum
    comment: str = ""
    lines: list[LineComment] = []
    counts_down: bool = False
    start: float | None = None  # what the items were added to, if the score came from them
    has_changed: bool = False  # some of it was made on other work
    doubt: str = ""  # why its points do not count

    @property
    def has_points(self) -> bool:
        return bool(self.items) or self.score is not None


def mark_from(
    made: Iterable[Adjustment], rubric: Rubric, worth: float, student: Student, answer: str | None
) -> Mark:
    """`made` holds those in force for the question."""
    mark, given = Mark(counts_down=rubric.counts_down), set()
    for adjustment in made:
        if adjustment.kind == "item" and adjustment.part not in rubric.items:
            continue
        has_changed = adjustment.is_of_other_work(student, answer)
        mark.has_changed |= has_changed
        if adjustment.kind == "comment":
            mark.comment = adjustment.value
        elif adjustment.kind == "line":
            mark.lines.append(LineComment(adjustment.part, adjustment.quote, adjustment.value))
        else:
            if adjustment.kind == "item":
                given.add(adjustment.part)
            else:
                mark.score = float(adjustment.value)
            if adjustment.submission == TEAMMATES:
                mark.doubt = "Staff marked this differently for others in the team."
            elif has_changed:
                what = "marked this" if mark.score is None else f"gave this {mark.score:g}"
                mark.doubt = f"Staff {what} before this work was handed in."
            elif adjustment.out_of != worth:
                mark.doubt = f"Staff scored this out of {adjustment.out_of:g}, and it is now worth {worth:g}."
    mark.items = [item for id, item in rubric.items.items() if id in given]
    return mark


def is_open(question: QuestionResult) -> bool:
    """Whether it has no score yet."""
    return question.status in UNSETTLED or any(test.status in UNSETTLED for test in question.tests)


def start_of(question: QuestionResult, counts_down: bool) -> float | None:
    """What items are added to. None if the tests gave no score, which then has to be typed in."""
    if question.manual:
        return question.max_score if counts_down else 0
    return None if is_open(question) else question.score


def marked(question: QuestionResult, mark: Mark) -> tuple[QuestionResult, Mark]:
    """The question's result under this mark, and the mark with how its score was reached."""
    if mark.doubt:
        return replace(question, status="needs_review", score=0, message=mark.doubt), mark
    if mark.score is not None:
        score, message = mark.score, "Scored by staff."
    elif mark.items and (start := start_of(question, mark.counts_down)) is not None:
        score = round(min(max(0, start + sum(item.points for item in mark.items)), question.max_score), 6)
        mark, message = replace(mark, start=start), "" if question.manual else question.message
    else:
        return question, mark
    status: Literal["passed", "failed"] = "passed" if score >= question.max_score else "failed"
    tests = [test for test in question.tests if test.status not in UNSETTLED]
    return replace(question, score=score, status=status, tests=tests, message=message), mark


def has_paragraphs_of(comment: str, other: str) -> bool:
    """Whether the comment says all that the other does. "incorrect" does not say "correct"."""
    ours, theirs = ({line.strip() for line in text.splitlines()} for text in (comment, other))
    return theirs - {""} <= ours
