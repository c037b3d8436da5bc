"""Turn an attempt into points and a status. Points come only from tests that passed."""

from grader.course.assignment import Question
from grader.judge.outcome import Attempt, Outcome
from grader.judge.tests import Test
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


DOUBTS = {
    "inexact": "This answer does something that the tests cannot observe exactly. Staff need to look at it.",
    "rigged": "This answer returns an object that matches anything. Staff need to look at it.",
    "tampered": "This code changes how tests pass or fail. Staff need to look at it.",
    "processes": "It asks for processes, which are only imitated here, and fails. Staff need to look at it.",
    "kernel": "A magic, shell line or file that is not available here may be why this is not defined.",
    "collection": "Its tests cannot be loaded while another answer fails. Fix that one first.",
    "cases": "A test makes its cases from this code, and gets more or fewer. Staff need to look at it.",
    "large file": "It needs a file of yours that is too large to be kept. Staff need to look at it.",
}


def _test_result(test: Test, outcome: Outcome) -> TestResult:
    return TestResult(
        title=test.title,
        hidden=test.hidden or outcome.is_secret,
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


def _doubt(outcome: Outcome, program: Program) -> str:
    """A student reads this, so it repeats nothing that a worker has said."""
    if outcome.cause == "library":
        library = f"the library `{outcome.library}`" if outcome.library in program.imports else "a library"
        return f"It needs {library}, which is not installed here."
    return DOUBTS.get(outcome.cause, DOUBTS["processes"])  # which may also have run away


def score(question: Question, attempt: Attempt, program: Program) -> QuestionResult:
    result = unscored(question, "passed", "")
    outcomes = attempt.outcomes.values()
    result.tests = [_test_result(test, outcome) for test, outcome in attempt.outcomes.items()]
    result.score = round(result.max_score * attempt.share, 4)
    result.carried_from = attempt.carried_from
    definitions = {name: program.definitions[name] for name in question.names}
    result.location = next((d.location for d in definitions.values() if d.location), "")
    if attempt.passed:
        return result
    is_defined = not attempt.count("undefined")
    troubles = [
        _trouble(name, found, program, question.file, is_defined) for name, found in definitions.items()
    ]
    result.message = next(
        (o.message for o in outcomes if o.cause == "banned"), " ".join(dict.fromkeys(filter(None, troubles)))
    )
    result.status = next((status for status in GRAVEST_FIRST if attempt.count(status)), "error")
    if result.status == "grader_error":
        result.score, result.message = 0, "A test could not judge this answer. Staff need to look at it."
    elif result.status == "needs_review" and not attempt.is_blank:
        doubt = next(outcome for outcome in outcomes if outcome.status == "needs_review")
        result.score, result.message = 0, _doubt(doubt, program)
    elif attempt.is_blank:
        result.status, result.carried_from = "not_attempted", []
        begun = (o for o in outcomes if o.raised_in in definitions and not definitions[o.raised_in].is_stub)
        if not result.message and (left := next(begun, None)):
            result.message = f"{left.location} still raises NotImplementedError. Delete that line."
    elif attempt.blocked_by and not result.message:
        result.status, result.message = (
            "blocked",
            f"Fix {' and '.join(attempt.blocked_by)} first: this calls it.",
        )
    else:
        result.behaviour = attempt.behaviour()
    return result
