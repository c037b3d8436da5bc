"""What an LMS's column for an assignment may be called."""

import re
from pathlib import Path

from grader.course.assignment import course_folders
from grader.gradebook.grades import Overview
from grader.gradebook.store import Gradebook
from grader.lms.sheet import squash

SHORT_NAME = re.compile(r"[^_]*\d(?=_\D)")  # the hw1 of hw1_stats


def own_titles(book: Gradebook, overview: Overview) -> set[str]:
    """Its name, and its title and short name unless another assignment has them too."""
    folder = book.course.folder()
    titles = dict.fromkeys(course_folders(Path(folder)) if folder else [], "")
    titles |= {name: book.overview(name).title for name in book.assignments()}
    others = (_titles(name, title) for name, title in titles.items() if name != overview.name)
    return {overview.name} | _titles(overview.name, overview.title).difference(*others)


def _titles(name: str, title: str) -> set[str]:
    short = SHORT_NAME.match(name)
    return set(map(squash, (name, title, short[0] if short else name)))
