"""The people in a roster or an LMS's sheet."""

import re
from datetime import datetime
from pathlib import Path
from statistics import mode

from grader.errors import InputError
from grader.lms.sheet import Sheet, read_sheet, squash
from grader.lms.student import Student
from grader.lms.times import instant, parse_time

# Squashed titles. A row's first filled-in id is its own, and the others are aliases.
IDS = (
    *(
        "identifier",
        "canvasuserid",
        "id",
        "orgdefinedid",
        "studentid",
        "studentnumber",
        "sid",
        "userid",
        "idnumber",
        "sisuserid",
    ),
    *(
        "username",
        "login",
        "sisloginid",
        "loginid",
        "netid",
        "github",
        "githubusername",
        "email",
        "emailaddress",
        "submission",
    ),
)
NAMES = ("name", "fullname", "studentname", "student")
FIRST_NAMES, LAST_NAMES = ("firstname", "givenname"), ("lastname", "surname", "familyname")
GROUPS = ("group", "groupname", "team")
TIMES = ("submitted", "submittedat", "lastmodifiedsubmission")
EXTENSION = re.compile(r"Extension granted until:? *(.*?)(?: - |$)", re.IGNORECASE | re.MULTILINE)


def read_roster(path: Path) -> Sheet:
    people = (*IDS, *NAMES, *LAST_NAMES)
    return read_sheet(path, (*people, *FIRST_NAMES, *GROUPS, *TIMES), people)


def lms_of(sheet: Sheet) -> str:
    titles = set(map(squash, sheet.titles))
    if "canvasuserid" in titles or ("id" in titles and titles & {"sisloginid", "sisuserid"}):
        return "Canvas"
    if "identifier" in titles and titles & {"grade", "lastmodifiedgrade"}:
        return "Moodle"
    return "Brightspace" if "endoflineindicator" in titles else ""


def people(sheet: Sheet, times: bool = False) -> dict[int, Student]:
    """By row. Rows that name nobody, such as Canvas's points row, are left out."""
    lms = lms_of(sheet)
    ids, names, groups = sheet.columns(*IDS), sheet.columns(*NAMES), sheet.columns(*GROUPS)
    first, last = sheet.columns(*FIRST_NAMES), sheet.columns(*LAST_NAMES)
    submitted = sheet.columns(*TIMES) if times else []
    is_worksheet = times and lms == "Moodle"
    statuses, due = (sheet.columns("status"), sheet.columns("duedate")) if is_worksheet else ([], [])
    found: dict[int, Student] = {}
    by_id: dict[str, Student] = {}
    for row in sheet.body():
        with sheet.at(row):
            keys = [key for cell in sheet.cells(row, ids) if (key := cell.removeprefix("#"))]
            name = f"{sheet.cell(row, first)} {sheet.cell(row, last)}".strip() or sheet.cell(row, names)
            id, *aliases = keys or ["" if lms else name]
            if lms == "Moodle":
                id = re.sub(r"^\D+", "", id)
            if squash(id) in ("", "total"):
                continue
            if re.fullmatch(r"\d[.,]\d+E\+\d+", id, re.IGNORECASE):
                raise InputError(
                    f"A spreadsheet has rounded the id {id!r}. Use the file as it was downloaded."
                )
            extension = EXTENSION.search(status := sheet.cell(row, statuses))
            found[row] = person = Student(
                id=id,
                name=name,
                aliases=aliases,
                lms=lms,
                group=sheet.cell(row, groups),
                submitted_at=_time(sheet.cell(row, submitted)),
                has_terms=is_worksheet,
                due_at=_time(extension[1] if extension else sheet.cell(row, due)),
                is_draft=status.startswith(("Draft", "Reopened")),
            )
            if not keys and id in by_id:
                raise InputError(f"An earlier row also has the name {id!r}. Give each of them an id.")
            if by_id.setdefault(id, person) != person:
                raise InputError(f"An earlier row also has the id {id!r}, with other details.")
    if not found:
        raise InputError(f"{sheet.path} lists no students.")
    dates = sorted(filter(None, (_time(sheet.cell(row, due)) for row in found)), key=instant)
    usual = mode(dates) if dates else None
    for person in found.values():
        person.is_due_early = bool(person.due_at) and instant(person.due_at) < instant(usual)
    return found


def _time(cell: str) -> datetime | None:
    return parse_time(cell) if cell.strip("-") else None
