"""The solution's own statements for a prerequisite, to be run in a worker whose output no student reads."""

from grader.course import markers
from grader.judge.suite import Suite
from grader.program.model import SOLUTION, Program, Statement
from grader.program.statements import statements
from grader.program.swaps import with_solutions


def _answers(file: str, text: str, names: list[str]) -> dict[str, list[Statement]]:
    """A function's or class's definition, and the regions that set a variable."""
    found, answers = statements(file + SOLUTION, text), {}
    for name in names:
        regions = [
            region for region in markers.regions(text, file) if name in markers.assigned_in(text, region)
        ]
        inside = [s for s in found if any(region.start < s.line <= region.end for region in regions)]
        answers[name] = (
            [s for s in found if s.kind == "definition" and s.binds == name]
            or inside
            or [s for s in found if name in s.stores]
        )
    return answers


def swap_in(suite: Suite, program: Program, questions: list[str]) -> Program:
    for question in (suite.assignment.questions[id] for id in questions):
        answers = _answers(question.file, suite.assignment.sources[question.file], question.names)
        program = with_solutions(program, question.file, answers, question.id)
    return program
