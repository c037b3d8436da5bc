"""What marking needs to know of each question. The gradebook keeps it, so marking needs no course."""

import hashlib

from msgspec import Struct

from grader.course import handout, markers
from grader.course.assignment import Assignment, Question, RubricItem
from grader.course.build import worked_in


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
    if not (question.manual and question.file):
        return ""
    if stub := markers.stubs(assignment).get(question.file):
        return blank_digest(stub.encode())
    path = assignment.folder / question.file
    # In the students' copy, the file is the one that they write in.
    is_as_handed_out = path.is_file() and (assignment.is_authored or not worked_in(assignment.folder, [path]))
    return blank_digest(path.read_bytes()) if is_as_handed_out else ""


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
