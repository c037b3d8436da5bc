"""Render self-contained HTML pages, and write each student's feedback page."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import json
from msgspec.structs import replace

from grader.gradebook import Grade, Overview
from grader.report.files import remove_drafts, writing
from grader.result import UNSETTLED, QuestionResult
from grader.text import counted, duration, points

if TYPE_CHECKING:
    from jinja2 import Environment

HTML = Path(__file__).with_name("html")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
STAMP = re.compile(rb"<!-- feedback (\w+) -->\s*$")


@cache
def _jinja() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HTML),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(points=points, duration=duration, counted=counted, runs=groupby)
    environment.globals["UNSETTLED"] = UNSETTLED
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def result_parts(grade: Grade) -> list[str]:
    """The HTML of a student's total, then that of each question."""
    questions = grade.result.questions if grade.result else []
    parts = [_question(json.encode(question), grade.comments.get(question.id)) for question in questions]
    return [_macros().total(grade), *parts]


@lru_cache(maxsize=512)  # most questions' results are the same for most of a class
def _question(encoded: bytes, comment: str | None) -> str:
    return _macros().question(json.decode(encoded, type=QuestionResult), comment)


def _macros() -> Any:
    return _jinja().get_template("result.html").module


def write_page(path: Path, template: str, **context: object) -> Path:
    with writing(path) as stream:
        stream.write(_jinja().get_template(template).render(context).encode())
    return path


def feedback_path(folder: Path, assignment: str, student: str) -> Path:
    """Depends on this id alone, and differs from every other id's even where letter case is ignored."""
    stem = re.sub(r"[^a-z0-9_-]+", "-", student.lower())[:60].strip("-")
    if stem != student or not stem or WINDOWS_DEVICE.fullmatch(stem):
        stem = f"{stem or 'student'}~{hashlib.sha256(student.encode()).hexdigest()[:16]}"
    return folder / "feedback" / assignment / f"{stem}.html"


def write_feedback(folder: Path, overview: Overview, grades: Iterable[Grade]) -> list[Path]:
    """Bring each grade's page under `folder/feedback/` up to date, and return the paths of them all."""
    title = overview.title or overview.name
    layout = b"".join(path.read_bytes() for path in [Path(__file__), *sorted(HTML.iterdir())])
    common = hashlib.sha256(layout + title.encode()).digest()
    paths = []
    for grade in grades:
        shown = replace(grade, result=grade.result and grade.result.for_student(), review=[], adjustments=[])
        stamp = hashlib.sha256(common + json.encode(shown)).hexdigest()
        paths.append(path := feedback_path(folder, overview.name, grade.id))
        if _stamp(path) != stamp:
            write_page(
                path, "feedback.html", title=title, grade=shown, parts=result_parts(shown), stamp=stamp
            )
    return paths


def remove_other_feedback(paths: list[Path]) -> None:
    """Given a whole class's pages, remove those that were written for students who are no longer in it."""
    if not paths:
        return
    remove_drafts(paths[0].parent)
    for path in set(paths[0].parent.glob("*.html")).difference(paths):
        if _stamp(path):
            path.unlink()


def _stamp(path: Path) -> str:
    """What the page was made from. It comes last, so a page that was cut short has none."""
    with suppress(OSError):
        if found := STAMP.search(path.read_bytes()[-100:]):
            return found[1].decode()
    return ""
