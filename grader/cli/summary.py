"""What staff are told in the terminal about a class."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from statistics import mean, median
from typing import TYPE_CHECKING

from grader.errors import InputError
from grader.gradebook import Grade, Gradebook, Overview, open_gradebook
from grader.gradebook.following import follow_course
from grader.lms.student import Student
from grader.report.files import writing
from grader.report.pages import remove_other_feedback, write_feedback
from grader.report.terminal import say
from grader.text import counted, duration, points, printable

if TYPE_CHECKING:
    from grader.lms.canvas import Canvas

SHOWN = 8
MOVED = "Scores that moved"


@contextmanager
def open_grades(out: Path) -> Iterator[Gradebook]:
    """The gradebook, under the course's policy and roster as their files are now."""
    with open_gradebook(out) as book:
        if follow_course(book):
            with redirect_stdout(sys.stderr):
                show_remarks(republish(book, book.assignments()), out / "term-moved.txt")
        yield book


def connect(address: str) -> "Canvas":
    try:
        from grader.lms.canvas import Canvas
    except ModuleNotFoundError as error:
        raise InputError(
            f"Canvas needs {error.name}. Install the `staff` extra: pip install '.[staff]'"
        ) from None
    return Canvas(address)


def show_remarks(remarks: Mapping[str, list[str]], rest: Path) -> None:
    """Long lists are cut short on the terminal, and written whole to `rest`."""
    lines = []
    for heading, items in remarks.items():
        if items:
            say(f"{heading} ({len(items):,})", "bold yellow")
            for item in items[:SHOWN]:
                say(item.replace("\n", " "), indent=2)
            if len(items) > SHOWN:
                say(f"  and {len(items) - SHOWN:,} more, in {rest}", "dim")
            lines += [heading, *(f"  {printable(item)}" for item in items)]
    if rest.exists() or any(len(items) > SHOWN for items in remarks.values()):
        with writing(rest) as stream:
            stream.write("".join(f"{line}\n" for line in lines).encode())


def command(name: str, overview: Overview, out: Path) -> str:
    folder = [] if out == Path("grades") else ["--out", str(out)]
    return shlex.join(["grader", name, overview.name, *folder])


def publish(
    book: Gradebook, overview: Overview, students: list[Student], known: Mapping[str, Grade] = {}
) -> tuple[list[float], dict[str, list[str]]]:
    """Bring the class's feedback up to date. Returns the final scores, and what staff should know."""
    scores, standings = [], {}
    review, missing, late = [], [], []

    def grades() -> Iterator[Grade]:
        for student in students:
            grade = known.get(student.id) or book.grade(overview, student)
            if grade.result or not grade.review:
                standings[student.id] = grade.score_text
            if grade.score is not None:
                scores.append(grade.score)
            if grade.review:
                review.append(f"{student.label}: {'; '.join(grade.review)}")
            elif grade.state == "missing":
                missing.append(student.label)
            elif grade.penalty:
                late.append(f"{student.label}: {duration(grade.lateness)} late, -{points(grade.penalty)}")
            yield grade

    with book.transaction():  # so that no adjustment falls between reading a grade and writing its page
        remove_other_feedback(write_feedback(book.folder, overview, grades()))
        before = book.note_reported(overview.name, standings)
    moved = [s for s in students if s.id in before and standings.get(s.id, before[s.id]) != before[s.id]]
    return scores, {
        MOVED: [f"{s.label}: {before[s.id]} -> {standings[s.id]}" for s in moved],
        "Needs review": review,
        "Missing": missing,
        "Late": late,
    }


def republish(book: Gradebook, names: Iterable[str]) -> dict[str, list[str]]:
    """After a change that reaches across assignments. Returns the scores that moved in each."""
    grades: dict[str, dict[str, Grade]] = {name: {} for name in names}
    with book.transaction():
        for standing in book.term().standings() if grades else []:
            for entry in standing.entries:
                if entry.grade and entry.column.name in grades:
                    grades[entry.column.name][entry.grade.id] = entry.grade
        return {
            f"{MOVED} in {name}": publish(book, book.overview(name), book.students(name), known)[1][MOVED]
            for name, known in grades.items()
        }


def spread(scores: list[float], overview: Overview) -> str:
    figures = {"mean": mean(scores), "median": median(scores), "lowest": min(scores), "highest": max(scores)}
    listed = ", ".join(f"{name} {points(figure)}" for name, figure in figures.items())
    return f"{counted(len(scores), 'final score')} out of {points(overview.max_score)}: {listed}"
