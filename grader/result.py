"""What grading one submission found. This is the `--json` contract: add fields, never change them."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

Status = Literal[
    "passed",
    "failed",
    "not_attempted",
    "error",
    "timeout",
    "out_of_memory",
    "blocked",
    "needs_review",
    "grader_error",
]

# A question in one of these states has no score yet: its 0 must never be exported as a grade.
UNSETTLED: frozenset[Status] = frozenset({"needs_review", "grader_error"})
FAILING: frozenset[Status] = frozenset({"failed", "error", "timeout", "out_of_memory", "blocked"})


class Asked(Protocol):
    """A question, as the manifest has it."""

    id: str
    points: float
    hidden_points: float
    bonus: bool
    manual: bool


class TestResult(Struct, kw_only=True):
    __test__ = False

    title: str
    hidden: bool
    status: Status
    message: str = ""
    location: str = ""
    printed: str = ""


class QuestionResult(Struct, kw_only=True):
    id: str
    status: Status
    score: float
    max_score: float
    hint: str | None = None
    carried_from: list[str] = []
    tests: list[TestResult] = []
    bonus: bool = False
    manual: bool = False
    location: str = ""
    message: str = ""  # about the whole question; never holds anything from a hidden test
    mistake: str | None = None  # the name of the known mistake that gave the hint
    sealed: bool = True  # false if any of its tests ran in the worker
    behaviour: str = ""  # equal for two students whose answers fail in exactly the same way


class Result(Struct, kw_only=True):
    schema: int = 1
    assignment: str
    student: str
    score: float  # bonus points included
    max_score: float  # bonus points left out
    questions: list[QuestionResult]
    notes: list[str] = []
    files: dict[str, str] = {}  # answer file -> the submitted file that was graded as it
    helpers: list[str] = []  # the other submitted files that those import
    hidden_points: float = 0  # held by hidden tests that were not at hand
    missing_libraries: list[str] = []  # which graded code needs, and the grading machine lacks
    seed: str = ""
    confinement: str = "none"

    @classmethod
    def of(
        cls, assignment: str, student: str, questions: list[QuestionResult], asked: Sequence[Asked]
    ) -> "Result":
        return cls(
            assignment=assignment,
            student=student,
            score=round(sum(question.score for question in questions), 2),
            max_score=round(sum(question.max_score for question in questions if not question.bonus), 2),
            questions=questions,
            hidden_points=round(sum(question.hidden_points for question in asked if not question.bonus), 2),
        )

    def for_student(self) -> "Result":
        """A copy that keeps, of each hidden test, only its title and outcome."""
        questions = [
            replace(
                question,
                mistake=None,  # its name may state the answer
                behaviour="",
                tests=[
                    TestResult(title=test.title, hidden=True, status=test.status) if test.hidden else test
                    for test in question.tests
                ],
            )
            for question in self.questions
        ]
        return replace(self, seed="", missing_libraries=[], questions=questions)


def unscored(question: Asked, status: Status, message: str) -> QuestionResult:
    return QuestionResult(
        id=question.id,
        status=status,
        score=0,
        max_score=round(question.points - question.hidden_points, 4),
        bonus=question.bonus,
        manual=question.manual,
        message=message,
    )


def exit_status(result: Result, score: float, fail_under: float | None) -> int:
    if any(question.status == "grader_error" for question in result.questions):
        return 3
    return int(fail_under is not None and round(100 * score - fail_under * result.max_score, 6) < 0)
