"""A result as Gradescope's results.json. Everything in it may reach the student."""

import textwrap
from typing import Any

import msgspec

from grader.result import UNSETTLED, QuestionResult, Result, TestResult
from grader.text import printable

NOT_GRADED = "NOT GRADED YET"


def _output(question: QuestionResult, tests: list[TestResult]) -> str:
    lines = [question.message, "Not attempted." if question.status == "not_attempted" else ""]
    if question.carried_from:
        lines.append(f"Graded with a right {' and '.join(question.carried_from)} in place of yours.")
    for test in tests if question.status != "not_attempted" else ():
        lines.append(f"{test.status.replace('_', ' ')}: {test.title}{' (hidden)' if test.hidden else ''}")
        details = [test.location, test.message, test.printed and f"Your code printed:\n{test.printed[:1000]}"]
        lines += [textwrap.indent(detail, "    ") for detail in details]
    if question.hint and any(test.status != "passed" for test in tests):
        lines.append(f"Hint: {question.hint}")
    return printable("\n".join(filter(None, lines)))


def _entries(question: QuestionResult, show_hidden: str) -> list[dict[str, Any]]:
    if question.status in UNSETTLED:  # no score, since a 0 would read as a grade
        name = f"{question.id}: {NOT_GRADED}"
        return [{"name": name, "output": _output(question, []), "tags": [question.status]}]

    def entry(suffix: str, tests: list[TestResult]) -> dict[str, Any]:
        status = "passed" if all(test.status == "passed" for test in tests) else "failed"
        return {"name": question.id + suffix, "status": status, "output": _output(question, tests)}

    scored = entry(" (bonus)" if question.bonus else "", question.tests)
    scored |= {"score": question.score, "max_score": 0 if question.bonus else question.max_score}
    public = [test for test in question.tests if not test.hidden]
    if show_hidden == "visible" or len(public) == len(question.tests):
        return [scored]
    scored["visibility"] = show_hidden
    return [entry(": public tests", public), scored] if public else [scored]


def results_json(result: Result, show_hidden: str, seconds: float) -> bytes:
    """`show_hidden` is Gradescope's word for when hidden tests, and the scores they affect, are shown."""
    questions = [question for question in result.for_student().questions if not question.manual]
    tests = [entry for question in questions for entry in _entries(question, show_hidden)]
    unsettled = [question for question in questions if question.status in UNSETTLED]
    lines = []
    if unsettled:
        lines += [
            f"{NOT_GRADED}: {', '.join(question.id for question in unsettled)}.",
            *dict.fromkeys(question.message for question in unsettled),
            "The score leaves that out, so it is not your grade. Hand in again, or tell the staff.",
        ]
    if any("visibility" in entry for entry in tests):
        when = "the due date" if show_hidden == "after_due_date" else "grades are published"
        lines.append(f"Hidden tests count too. They and your score are shown after {when}.")
    if manual := [question.id for question in result.questions if question.manual]:
        lines.append(f"Staff mark these by hand: {', '.join(manual)}.")
    return msgspec.json.encode(
        {
            "score": round(sum(question.score for question in questions), 2),
            "execution_time": round(seconds),
            "output": printable("\n".join(lines + [f"Note: {note}" for note in result.notes])),
            # The default would render a student's text as HTML.
            **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
            "visibility": "visible",
            "stdout_visibility": "hidden",
            "extra_data": {"not_graded": [q.id for q in unsettled], "confinement": result.confinement},
            "tests": tests,
        }
    )
