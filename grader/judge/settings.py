"""How to grade. Light to import: a class that has not changed is never graded again."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from grader.course.assignment import Assignment, course_folders
from grader.course.markers import stubs, unmarked
from grader.program.model import Layout, is_notebook
from grader.program.statements import statements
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


def _kinds_of_name(text: str) -> tuple[set[str], set[str]]:
    """Those that it assigns, and those that it defines or imports."""
    assigned, defined = set[str](), set[str]()
    for statement in statements("", text):  # a stub need not be valid Python
        inner = re.findall(r"\b(?:def|class) +(\w+)", statement.text)
        for name in statement.stores:
            (defined if statement.kind in ("definition", "import") or name in inner else assigned).add(name)
    return assigned, defined


def variables(assignment: Assignment) -> dict[str, list[str]]:
    """By question: the names that are read at its check cell. Graded functions and classes are not."""
    texts, found = assignment.sources or stubs(assignment), {}
    kinds = {file: _kinds_of_name(texts[file]) for file in assignment.answer_files}
    for question in (question for question in assignment.manifest.questions if not question.manual):
        assigned, defined = kinds[question.file]
        if is_notebook(question.file):  # its stub may not mention the name
            assigned = assigned | set(question.names) - defined
        found[question.id] = [name for name in question.names if name in assigned] + question.reads
    return {id: names for id, names in found.items() if names}


def _ids_by_name(assignment: Assignment, file: str) -> dict[str, str]:
    questions = (question for question in assignment.manifest.questions if question.file == file)
    return {name: question.id for question in questions for name in (question.id, *question.formerly)}


def layout(assignment: Assignment) -> Layout:
    handed_out, questions = stubs(assignment), assignment.manifest.questions
    handed_out |= dict.fromkeys(unmarked(assignment).values(), "")  # or their stubs would hold answers
    return Layout(
        names={file: assignment.names_in(file) for file in assignment.answer_files},
        handed_out=handed_out,
        variables=variables(assignment),
        checks={
            file: _ids_by_name(assignment, file) for file in filter(is_notebook, assignment.answer_files)
        },
        before_each_cell=assignment.manifest.before_each_cell,
        other_assignments=[
            name
            for name in course_folders(assignment.root)
            if name != assignment.name and f"{name}.ipynb" not in assignment.answer_files
        ],
        preload=preloaded(assignment),
        banned=list(dict.fromkeys(name for question in questions for name in question.banned)),
    )
