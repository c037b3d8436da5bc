"""Turn a verdict into points and a status. Points come only from tests that passed."""

from grader.course.assignment import Question
from grader.judge.carry import Verdict
from grader.judge.outcome import Outcome
from grader.judge.suite import Test
from grader.program.model import Definition, Program
from grader.result import QuestionResult, Status, TestResult, unscored

GRAVEST_FIRST: tuple[Status, ...] = (
    "grader_error",
    "needs_review",
    "timeout",
    "out_of_memory",
    "failed",
    "error",
)


def _test_result(test: Test, outcome: Outcome) -> TestResult:
    return TestResult(
        title=test.title,
        hidden=test.hidden,
        status=outcome.status,
        message=outcome.message + (f"\n    {outcome.code}" if outcome.code else ""),
        location=outcome.location,
        printed=outcome.printed,
    )


def _trouble(name: str, definition: Definition, program: Program, file: str, is_defined: bool) -> str:
    """What the text of the submission shows to be wrong with one definition."""
    if file not in program.files:
        return f"{file} is missing."
    if definition.error or is_defined:
        return definition.error
    if definition.location:
        return f"`{name}` at {definition.location} could not be defined; the notes say why."
    if definition.likely_match:
        return f"`{name}` is not defined. Is it {definition.likely_match}? The tests need the name `{name}`."
    return f"`{name}` is not defined in {program.files[file]}."


def score(question: Question, verdict: Verdict, program: Program) -> QuestionResult:
    attempt, result = verdict.attempt, unscored(question, "passed", "")
    outcomes = attempt.outcomes.values()
    result.tests = [_test_result(test, outcome) for test, outcome in attempt.outcomes.items()]
    result.score = round(result.max_score * attempt.share, 4)
    result.carried_from = attempt.carried_from
    definitions = {name: program.definitions[name] for name in question.names}
    result.location = next((d.location for d in definitions.values() if d.location), "")
    if attempt.passed:
        return result
    is_defined = not any(outcome.is_undefined for outcome in outcomes)
    troubles = [
        _trouble(name, found, program, question.file, is_defined) for name, found in definitions.items()
    ]
    result.message = next(
        (o.message for o in outcomes if o.is_banned), " ".join(dict.fromkeys(filter(None, troubles)))
    )
    result.status = next((status for status in GRAVEST_FIRST if attempt.count(status)), "error")
    if result.status == "grader_error":
        result.score, result.message = 0, "A test could not judge this answer. Staff need to look at it."
    elif verdict.is_unattempted:
        result.status, result.carried_from = "not_attempted", []
        begun = (o for o in outcomes if o.raised_in in definitions and not definitions[o.raised_in].is_stub)
        if not result.message and (left := next(begun, None)):
            result.message = f"{left.location} still raises NotImplementedError. Delete that line."
    elif verdict.blocked_by and not result.message:
        result.status, result.message = (
            "blocked",
            f"Fix {' and '.join(verdict.blocked_by)} first: this calls it.",
        )
    else:
        result.behaviour = attempt.behaviour()
    return result
