"""An assignment's README.md, in sections."""

import re
from itertools import pairwise

from grader.course import markers, source_notebook
from grader.course.assignment import Assignment, Question, read_text

FENCE_OR_HEADING = re.compile(r"^(?:(```|~~~)[\s\S]*?^\1|## )", re.MULTILINE)


def _readme(assignment: Assignment) -> str:
    path = assignment.folder / "README.md"
    return read_text(path) if path.is_file() else ""


def _split(text: str) -> list[str]:
    """What comes before the first `##` heading, and then each such heading with its text."""
    cuts = [match.start() for match in FENCE_OR_HEADING.finditer(text) if not match[1]]
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]


def readme_sections(assignment: Assignment) -> list[str]:
    """As students get them."""
    return _split(markers.blank(_readme(assignment), str(assignment.folder / "README.md")))


def sections(assignment: Assignment) -> list[str]:
    """For markers: one for each question that the author's notebooks ask in prose, and then the README's."""
    files = assignment.notebooks if assignment.is_authored else ()
    prompts = (prompt for file in files for prompt in source_notebook.prompts(assignment, file))
    return [f"## `{id}`\n\n{text}" for id, text in prompts] + _split(_readme(assignment))


def asking(question: Question, sections: list[str]) -> str:
    """The section that names the question, or failing that its file: in a heading, or else in its text."""
    names = [f"`{name}`" for name in (question.id, question.file) if name]
    headings = [section.partition("\n")[0] for section in sections]
    for name in names:
        for texts in headings, sections:
            for text, section in zip(texts, sections, strict=True):
                if name in text:
                    return section
    return ""
