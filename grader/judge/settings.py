"""How to grade. Light to import: a class that has not changed is never graded again."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from grader.course.assignment import Assignment, course_folders
from grader.course.markers import stubs, unmarked
from grader.program.model import Layout
from grader.program.statements import stored_names
from grader.result import Result
from grader.submission.model import Submission

HINTS = "hints.json"  # in a release, by question
Hints = dict[str, tuple[str, str]]  # behaviour -> the name and hint of the mistake that has it


@dataclass(frozen=True)
class Settings:
    seed: str
    sandbox: bool | None = True  # None, for one's own work, confines where that is possible
    carry: bool = True
    secrets: tuple[Path, ...] = ()  # beside the assignment, what no worker may be able to read


@dataclass
class Job:
    submission: Submission
    questions: list[str] | None = None  # None is all of them
    seed: str = ""  # in place of the class's
    diagnose: bool = True  # whether to check failures against the solution and the known mistakes


class Finished(msgspec.Struct):
    """A result, and what grading it showed about the suite."""

    result: Result
    reads: list[str] = []  # the files that tests read, by their paths from the course's folder
    has_faulty_test: bool = False  # one that the solution fails too


class Points(msgspec.Struct):
    """How many of a question's points its hidden tests hold, and how many its sealed ones."""

    hidden: float
    sealed: float


def course_secrets(root: Path) -> list[Path]:
    return [root / "solutions", root / ".git"]


def preloaded(assignment: Assignment) -> list[str]:
    texts = stubs(assignment).values()
    uses_torch = any(re.search(r"^(import|from) torch\b", text, re.MULTILINE) for text in texts)
    return list(dict.fromkeys(assignment.manifest.preload + ["torch"] * uses_torch))


def variables(assignment: Assignment) -> dict[str, list[str]]:
    """By question: the graded names that its file assigns, and neither defines nor imports."""
    texts, assigned = assignment.sources or stubs(assignment), set()
    for file in assignment.answer_files:
        with suppress(SyntaxError):  # which is reported elsewhere
            for node in ast.parse(texts[file]).body:
                if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom):
                    defined = {getattr(part, "name", "") for part in ast.walk(node)}
                    assigned |= {(file, name) for name in stored_names(node) if name not in defined}
    found = {
        q.id: [name for name in q.names if (q.file, name) in assigned] for q in assignment.manifest.questions
    }
    return {id: names for id, names in found.items() if names}


def layout(assignment: Assignment) -> Layout:
    handed_out, questions = stubs(assignment), assignment.manifest.questions
    handed_out |= dict.fromkeys(unmarked(assignment).values(), "")  # or their stubs would hold answers
    return Layout(
        names={
            file: [n for q in questions if q.file == file for n in q.names]
            for file in assignment.answer_files
        },
        handed_out=handed_out,
        variables=variables(assignment),
        other_assignments=[name for name in course_folders(assignment.root) if name != assignment.name],
        preload=preloaded(assignment),
        banned=list(dict.fromkeys(name for question in questions for name in question.banned)),
    )
