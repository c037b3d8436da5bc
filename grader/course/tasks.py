"""What marking needs to know of each question. The gradebook keeps it, so marking needs no course."""

import hashlib
from contextlib import suppress

from msgspec import Struct

from grader.course import contents, handout, markers
from grader.course.assignment import Assignment, Question, RubricItem
from grader.course.blanking import for_students
from grader.course.build import worked_in
from grader.errors import InputError


class Task(Struct, kw_only=True, omit_defaults=True):
    manual: bool = False
    file: str = ""
    definitions: list[str] = []
    prompt: str = ""  # Markdown
    rubric: list[RubricItem] = []
    blank: str = ""  # the `blank_digest` of a manual question's file as it was handed out


def blank_digest(content: bytes) -> str:
    """Unchanged by opening and saving a text file."""
    return hashlib.sha256(b"".join(content.removeprefix(b"\xef\xbb\xbf").split())).hexdigest()


def _blank(assignment: Assignment, question: Question) -> str:
    if not (question.manual and question.file in assignment.roles):
        return ""
    if assignment.is_authored:
        with suppress(InputError):  # a slip in its markers stops `build`, and need not stop grading
            if (content := for_students(assignment, question.file)) is not None:
                return blank_digest(contents.read(content))
        return ""
    if stub := markers.stubs(assignment).get(question.file):
        return blank_digest(stub.encode())
    # In the students' copy, the file is the one that they write in.
    path = assignment.folder / question.file
    return "" if worked_in(assignment.folder, [path]) else blank_digest(path.read_bytes())


def tasks(assignment: Assignment) -> dict[str, Task]:
    sections = handout.sections(assignment)
    return {
        id: Task(
            manual=question.manual,
            file=question.file,
            definitions=question.names,
            prompt=handout.asking(question, sections) if question.manual else "",
            rubric=question.rubric,
            blank=_blank(assignment, question),
        )
        for id, question in assignment.questions.items()
    }
