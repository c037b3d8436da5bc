"""The solution's own statements for a prerequisite, to be run in a worker whose output no student reads."""

import re

from msgspec.structs import replace

from grader.course import markers
from grader.course.assignment import Question
from grader.course.source_notebook import CHECK
from grader.judge.suite import Suite
from grader.program.model import SOLUTION, Program, Statement
from grader.program.statements import statements
from grader.program.swaps import with_solution


def _section(found: list[Statement], question: str) -> list[Statement]:
    """What lies between a question's check cell and the one before it."""
    start = 0
    for index, statement in enumerate(found):
        if check := CHECK.match(statement.text):
            if check[1] == question:
                return found[start:index]
            start = index
    return []


def _answers(question: Question, text: str, everything: list[Statement]) -> dict[str, list[Statement]]:
    """A function's or class's definition, and the regions that set a variable."""
    file, answers = question.file, {}
    section = _section(everything, question.id)
    for name in question.names:
        # A notebook may use one name for several answers.
        found = section if any(name in statement.stores for statement in section) else everything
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


def _support(answer: list[Statement], everything: list[Statement], shared: set[str]) -> list[Statement]:
    """The solution's imports, and the helpers that this answer uses and students do not have."""
    used = list(answer)
    for user in used:
        words = set(re.findall(r"\w+", user.text)) - shared
        used += [s for s in everything if s not in used and not words.isdisjoint(s.stores)]
    return [s for s in everything if s.kind == "import" or s in used and s not in answer]


def _is_function(answer: list[Statement]) -> bool:
    return bool(answer) and all(s.kind == "definition" and not s.text.startswith("class") for s in answer)


def swap_in(suite: Suite, program: Program, questions: list[str]) -> Program:
    """A function is called through a stand-in. A class or a variable enters the student's module."""
    assignment = suite.assignment
    for question in (assignment.questions[id] for id in questions):
        file, text = question.file, assignment.sources[question.file]
        everything, stub = statements(file + SOLUTION, text), statements(file, assignment.handed_out(file))
        shared = {*assignment.owners, *(name for statement in stub for name in statement.stores)}
        for name, answer in _answers(question, text, everything).items():
            support = _support(answer, everything, shared)
            if _is_function(answer):
                program = replace(program, references=program.references | {name: support + answer})
            else:
                program = with_solution(program, file, name, answer, support, question.id)
    return program
