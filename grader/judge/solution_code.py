"""The solution's own statements for a prerequisite, to be run in a worker whose output no student reads."""

import re

from grader.course import markers
from grader.course.assignment import Question
from grader.course.source_notebook import CHECK
from grader.judge.suite import Suite
from grader.program.model import SOLUTION, Program, Statement
from grader.program.statements import statements
from grader.program.swaps import with_solutions


def _section(found: list[Statement], question: str) -> list[Statement]:
    """What lies between a question's check cell and the one before it."""
    start = 0
    for index, statement in enumerate(found):
        if check := CHECK.match(statement.text):
            if check[1] == question:
                return found[start:index]
            start = index
    return []


def _with_helpers(own: list[Statement], helpers: list[Statement]) -> list[Statement]:
    """With those imports and helpers of the solution's that it uses, since students do not have them."""
    words = set(re.findall(r"\w+", " ".join(statement.text for statement in own)))
    used = [helper for helper in helpers if helper not in own and not words.isdisjoint(helper.stores)]
    return _with_helpers(used + own, helpers) if used else own


def _answers(question: Question, text: str, graded: set[str]) -> dict[str, list[Statement]]:
    """A function's or class's definition, and the regions that set a variable."""
    file, answers = question.file, {}
    section = _section(everything := statements(file + SOLUTION, text), question.id)
    spans = markers.regions(text, file)
    helpers = [
        s
        for s in everything
        if s.kind in ("import", "definition", "constant")
        and graded.isdisjoint(s.stores)
        and any(span.start < s.line <= span.end for span in spans)
    ]
    for name in question.names:
        # A notebook may use one name for several answers.
        found = section if any(name in statement.stores for statement in section) else everything
        regions = [
            region for region in markers.regions(text, file) if name in markers.assigned_in(text, region)
        ]
        inside = [s for s in found if any(region.start < s.line <= region.end for region in regions)]
        own = (
            [s for s in found if s.kind == "definition" and s.binds == name]
            or inside
            or [s for s in found if name in s.stores]
        )
        answers[name] = _with_helpers(own, helpers)
    return answers


def swap_in(suite: Suite, program: Program, questions: list[str]) -> Program:
    for question in (suite.assignment.questions[id] for id in questions):
        answers = _answers(question, suite.assignment.sources[question.file], set(suite.assignment.owners))
        program = with_solutions(program, question.file, answers, question.id)
    return program
