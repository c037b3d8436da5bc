"""The page of similar submissions, side by side."""

import re
import statistics
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.gradebook import Gradebook, Overview
from grader.lms.student import Student
from grader.report.pages import render, write_page
from grader.report.similarity import Fingerprinter, Ring, blocks, rank, rings
from grader.submission.model import locate, origin

TOP = 30
COMPARED = 3  # pairs of one ring that are shown side by side
IMPORTED = re.compile(r"^[ \t]*(?:from|import) +(.+)", re.MULTILINE)


class Excerpt(NamedTuple):
    location: str
    lines: list[tuple[int, str, bool]]  # number, text, and whether the other student has it too


def graded_code(book: Gradebook, assignment: str, student: str) -> dict[str, str]:
    """The files that were graded and those that they import: not the tests or run.py that came along."""
    sources, graded = book.sources(assignment, student), book.graded(assignment, student)
    chosen = sources.keys() & set(graded.result.files.values() if graded else []) or set(sources)
    imports = " ".join(
        line for name in chosen for text in sources[name].values() for line in IMPORTED.findall(text)
    )
    modules = set(re.findall(r"\w+", imports))
    return {
        origin(name, number): text
        for name, cells in sources.items()
        if name in chosen or PurePosixPath(name).stem in modules
        for number, text in cells.items()
    }


def side_by_side(fingerprinter: Fingerprinter, *sides: dict[str, str]) -> dict[str, list[list[Excerpt]]]:
    """For each function or class with shared code, what each of the two students wrote in it."""
    shared = set.intersection(*(set(fingerprinter.of_files(files)) for files in sides))
    rows: defaultdict[str, list[list[Excerpt]]] = defaultdict(lambda: [[], []])
    for side, files in enumerate(sides):
        for block in blocks(files):
            places = fingerprinter.of_text(block.text)
            spans = {span for mark in shared.intersection(places) for span in places[mark]}
            if same := {n for first, last in spans for n in range(first, last + 1)}:
                ends = [end for found in places.values() for span in found for end in span]
                text = block.text.split("\n")
                lines = [(block.line + n, text[n], n in same) for n in range(min(ends), max(ends) + 1)]
                rows[block.name][side].append(Excerpt(locate(block.file, lines[0][0]), lines))
    return rows


def render_similar(
    book: Gradebook, overview: Overview, given: dict[str, str], top: int, links: Mapping[str, str] = {}
) -> tuple[str, list[Ring]]:
    """Compare the class's code, less the statements of the `given` files. Returns every ring found."""
    # A group hands in once, and counts as its first member.
    authors: dict[str, Student] = {}
    for student in book.students(overview.name):
        if student.fingerprint:
            authors.setdefault(student.work or student.id, student)
    students = {student.id: student for student in authors.values()}
    fingerprinter = Fingerprinter(given)
    pairs = rank((id, fingerprinter.of_files(graded_code(book, overview.name, id))) for id in students)
    closest = {id: pair.share for pair in reversed(pairs) for id in (pair.first, pair.second)}
    usual = statistics.median([closest.get(id, 0) for id in students] or [0])
    found = rings(pairs, usual)
    page = render(
        "similar.html",
        overview=overview,
        links=links,
        students=students,
        usual=usual,
        rings=found[:top],
        cut=found[top:],
        compared=COMPARED,
        compare=lambda *ids: side_by_side(
            fingerprinter, *(graded_code(book, overview.name, id) for id in ids)
        ),
    )
    return page, found


def write_similar(
    book: Gradebook, overview: Overview, given: dict[str, str], top: int
) -> tuple[Path, list[Ring]]:
    page, found = render_similar(book, overview, given, top)
    return write_page(book.folder / "similar" / f"{overview.name}.html", page), found
