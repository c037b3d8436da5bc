"""Find the code that answers an automatic question."""

import re
from itertools import islice
from typing import NamedTuple

from grader.course.tasks import Task
from grader.result import QuestionResult, Result
from grader.submission.model import Cells, Submission

TOP_LEVEL = re.compile(r"(?:async +)?def |class |@|\w+ *(?::.*)?=[^=]|if __name__|import |from \S+ import ")


class Span(NamedTuple):
    file: str
    cell: int
    first: int  # lines, counted from 1
    last: int


def graded_code(work: Submission, result: Result) -> dict[str, Cells]:
    """The files that were graded and their helpers or, if there are none, all that was handed in."""
    names = {*result.files.values(), *result.helpers}
    return {name: cells for name, cells in work.code.items() if name in names} or work.code


def definitions(code: dict[str, Cells], result: Result, question: QuestionResult, task: Task) -> list[Span]:
    """Every definition of the question's names. Nothing is parsed, so broken code is found too."""
    names = "|".join(map(re.escape, task.definitions or [question.id]))
    defines = re.compile(rf"(?:(?:async +)?def|class) +(?:{names})\b|(?:{names}) *(?::.*)?=[^=]").match
    graded = result.files.get(task.file)
    spans = []
    for file, cells in code.items():
        for cell, text in cells.items() if graded in (file, None) else ():
            lines = text.split("\n")
            for start in (number for number, line in enumerate(lines) if defines(line)):
                following = islice(enumerate(lines), start + 1, None)
                end = next((number for number, line in following if TOP_LEVEL.match(line)), len(lines))
                while start and lines[start - 1].startswith("@"):
                    start -= 1
                while not lines[end - 1].strip():
                    end -= 1
                spans.append(Span(file, cell, start + 1, end))
    return spans


def text_of(code: dict[str, Cells], span: Span) -> str:
    return "\n".join(code[span.file][span.cell].split("\n")[span.first - 1 : span.last])
