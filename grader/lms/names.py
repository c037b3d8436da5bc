"""What the name of a file or folder in an LMS download says."""

import re
from collections.abc import Callable
from typing import NamedTuple

from grader.errors import InputError
from grader.lms.student import Moment
from grader.lms.times import parse_time


class Label(NamedTuple):
    id: str
    name: str = ""
    file: str = ""  # as the student named it; empty for a folder
    moment: Moment = Moment()
    late: bool | None = None


CANVAS_ANONYMOUS = "Canvas (anonymous)"  # its ids are not those of Canvas's sheets

# The student chooses how a name ends, so each pattern takes the first reading that fits.
ANONYMOUS = re.compile(
    r"(?P<name>)(?P<late>LATE_|late_)?anon_(?P<id>[A-Za-z0-9]+)_"
    r"(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
CANVAS = re.compile(
    r"(?P<name>[\w\x80-\U0010ffff-]*?)_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)_"
    r"(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
# What a browser or Canvas adds to a name that is taken.
CANVAS_MARK = r"-(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+(?!\d))"
COPY_MARK = rf"(?: ?\(\d+\)|{CANVAS_MARK})"
CANVAS_COPY = re.compile(rf"{CANVAS_MARK}(?=\.py$)")
MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
BLACKBOARD = re.compile(r"(?P<id>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
BRIGHTSPACE = re.compile(r"(?P<id>\d+)-\d+ - (?P<rest>.+)")
YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")


def canvas(entry: str) -> Label | None:
    if not (match := CANVAS.fullmatch(entry)):
        return None
    if match["name"] and len(match["id"]) < 3 and not match["late"]:
        # Not user 1 but the group "team_1", if the rest also reads as a user and a later upload.
        rest = CANVAS.fullmatch(entry, match.end("id"))
        if rest and not rest["name"] and int(rest["attachment"] or 0) > int(rest["id"]):
            return _canvas_label(rest)._replace(name=entry[: match.end("id")])
    return _canvas_label(match)


def canvas_anonymous(entry: str) -> Label | None:
    match = ANONYMOUS.fullmatch(entry)
    return _canvas_label(match) if match else None


def _canvas_label(match: re.Match[str]) -> Label:
    file, upload = CANVAS_COPY.sub("", match["file"]), int(match["attachment"] or 0)
    return Label(match["id"], match["name"], file, Moment(upload=upload), bool(match["late"]))


def moodle(entry: str) -> Label | None:
    """The group of those who are in no group has no id."""
    match = MOODLE.fullmatch(entry)
    return (
        Label(match["id"] or match["name"], match["name"], match["file"] or "")
        if match and any(match.groups()[:2])
        else None
    )


def blackboard(entry: str) -> Label | None:
    """The id still starts with the assignment's name. The attempt's receipt has no `file`."""
    if not (match := BLACKBOARD.fullmatch(entry)):
        return None
    return Label(
        match["id"], "", match["file"] or "", _moment("{}-{}-{} {}:{}:{}".format(*match["time"].split("-")))
    )


def brightspace(entry: str) -> Label | None:
    """The time is in the language of whoever downloaded it, so it is known by its year, day and hour."""
    if match := BRIGHTSPACE.fullmatch(entry):
        rest = match["rest"]
        for part in re.finditer(r" ?- (?=(.+?)(?: - |$))", rest):
            if YEAR.search(time := part[1]) and len(re.findall(r"\d+", time)) >= 3:
                return Label(match["id"], rest[: part.start()], rest[part.end(1) + 3 :], _moment(time))
    return None


def _moment(text: str) -> Moment:
    try:
        return Moment(parse_time(text))
    except InputError:
        return Moment(unread=text)


PARSERS: dict[str, Callable[[str], Label | None]] = {
    "Moodle": moodle,
    "Blackboard": blackboard,
    "Brightspace": brightspace,
    CANVAS_ANONYMOUS: canvas_anonymous,
    "Canvas": canvas,
}
