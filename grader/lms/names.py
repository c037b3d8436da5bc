"""What the name of a file or folder in an LMS download says."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from grader.errors import InputError
from grader.lms.times import parse_time


class Label(NamedTuple):
    id: str
    name: str = ""
    file: str = ""  # as the student named it; empty for a folder
    time: datetime | None = None
    late: bool | None = None


# The student chooses how a name ends, so each pattern takes the first reading that fits.
CANVAS_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_|late_)?anon_(?P<id>[A-Za-z0-9]+)_\d+_(?P<file>.+)")
CANVAS = re.compile(
    r"(?P<name>[\w\u0300-\u036f-]*?)_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)_"
    r"(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
CANVAS_COPY = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.py$)")
MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
BLACKBOARD = re.compile(r"(?P<id>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>[^-]*\d{4} [^-]*\d\d[^-]*?)(?: - (?P<file>.+))?"
)


def canvas(entry: str) -> Label | None:
    if not (match := CANVAS_ANONYMOUS.fullmatch(entry) or CANVAS.fullmatch(entry)):
        return None
    if match["name"] and len(match["id"]) < 3 and not match["late"]:
        # Not user 1 but the group "team_1", if the rest also reads as a user and a later upload.
        rest = CANVAS.fullmatch(entry, match.end("id"))
        if rest and not rest["name"] and int(rest["attachment"] or 0) > int(rest["id"]):
            name = entry[: match.end("id")]
            return Label(rest["id"], name, CANVAS_COPY.sub("", rest["file"]), late=bool(rest["late"]))
    return Label(match["id"], match["name"], CANVAS_COPY.sub("", match["file"]), late=bool(match["late"]))


def moodle(entry: str) -> Label | None:
    match = MOODLE.fullmatch(entry)
    return Label(match["id"], match["name"], match["file"] or "") if match else None


def blackboard(entry: str) -> Label | None:
    """The id still starts with the assignment's name. The attempt's receipt has no `file`."""
    if not (match := BLACKBOARD.fullmatch(entry)):
        return None
    return Label(
        match["id"], "", match["file"] or "", _time("{}-{}-{} {}:{}:{}".format(*match["time"].split("-")))
    )


def brightspace(entry: str) -> Label | None:
    match = BRIGHTSPACE.fullmatch(entry)
    return Label(match["id"], match["name"], match["file"] or "", _time(match["time"])) if match else None


def _time(text: str) -> datetime | None:
    try:
        return parse_time(text)
    except InputError:
        return None


PARSERS: dict[str, Callable[[str], Label | None]] = {
    "Moodle": moodle,
    "Blackboard": blackboard,
    "Brightspace": brightspace,
    "Canvas": canvas,
}
