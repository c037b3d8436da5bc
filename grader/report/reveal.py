"""What a student may read of the hidden tests once an assignment is closed."""

import re

from msgspec.structs import replace

from grader.result import FAILING, QuestionResult, Result, TestResult

DOCTEST_SOURCE = re.compile(r"\A>>> .*\n(?=gives )", re.DOTALL)


def revealed(result: Result) -> Result:
    """The student's view, with the messages of the hidden tests that failed."""
    shown = result.for_student()
    questions = [
        replace(seen, tests=[_revealed(whole, *pair) for pair in zip(whole.tests, seen.tests, strict=True)])
        for whole, seen in zip(result.questions, shown.questions, strict=True)
    ]
    return replace(shown, questions=questions)


def _revealed(question: QuestionResult, whole: TestResult, seen: TestResult) -> TestResult:
    # Code that ran beside a test's source, or beside a part of the solution, may have raised it as an error.
    may_quote_secret = whole.status == "error" and (not question.sealed or question.carried_from)
    if not whole.hidden or whole.status not in FAILING or may_quote_secret:
        return seen
    return replace(seen, message=DOCTEST_SOURCE.sub("The example ", whole.message))
