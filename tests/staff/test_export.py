"""Files of grades."""

import json
import shutil
from datetime import datetime, timezone
from pathlib import Path
from xml.etree import ElementTree

import pytest

CANVAS = "Student,ID,SIS Login ID,Section,{} (7)\nPoints Possible,,,,{}\nA,1,s1,S,3\n"
MOODLE = 'Identifier;Email address;Grade;Maximum Grade\nParticipant 1;s1;;"{0}"\nParticipant 2;s2;;"{0}"\n'


@pytest.fixture
def desk(desk):
    files = {"s0/double.py": "", "s3/double.py": desk.right["double.py"] + "# negate: grader_error"}
    desk.write(desk.pair(), files | {"s4/double.py": "# negate: needs_review"})
    roster = desk.file("roster.csv", "id,name\ns0,=1+1\ns1,<b>&\x1b\ns2,Zoë;@x\ns3,\ns4,\ns5,\n")
    desk.run("batch", "a1", "class", "--roster", roster, status=3)
    return desk


def test_csv(desk):
    assert "No score, needs review (2)" in desk.run("export")
    titles, *rows = desk.rows("grades/a1_week.csv")
    assert titles[-2:] == ["double (6)", "negate (4)"]
    assert [row[:4] + row[-2:] for row in rows] == [
        ["s0", "'=1+1", "graded", "0", "0", "0"],
        ["s1", "<b>&\ufffd", "graded", "10", "6", "4"],
        ["s2", "Zoë;'@x", "graded", "6", "6", "0"],
        ["s3", "", "needs_review", "", "6", ""],
        ["s4", "", "needs_review", "", "0", ""],
        ["s5", "", "missing", "", "", ""],
    ]


def test_json(desk):
    records = json.loads(desk.run("export", "--format", "json", "--to", "-"))
    assert [record["score"] for record in records] == [0, 10, 6, None, None, None]
    assert records[3]["result"]["score"] is None
    assert [question["score"] for question in records[3]["result"]["questions"]] == [6, None]


def test_junit(desk):
    desk.run("export", "--to", "out.xml")
    suites = ElementTree.parse("out.xml").getroot()
    counts = [
        [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] for suite in suites
    ]
    assert counts == [[2, 2, 0, 0], [2, 0, 0, 0], [2, 1, 0, 0], [2, 0, 1, 0], [2, 1, 1, 0], [1, 0, 0, 1]]
    assert [score.get("value") for score in suites.findall(".//*[@name='score']")] == ["0", "10", "6"]


def test_only_final_scores_enter_a_sheet(desk):
    old = {"s0": "3", "s1": "EX", "s3": "", "s4": "7", "s5": "", "s9": "1"}
    rows = "".join(f"Zoë,{n},{id},S,{grade}\n" for n, (id, grade) in enumerate(old.items(), 1))
    sheet = desk.file("sheet.csv", f"Student,ID,SIS Login ID,Section,HW (7)\n{rows}".encode("cp1252"))
    out = desk.run("export", "--sheet", sheet, "--column", "HW", "--to", "up.csv")
    assert desk.rows("up.csv", encoding="cp1252")[1:] == [["Zoë", "1", "s0", "S", "0"]]
    assert "3 -> 0" in out and "no one row is theirs (1)\n  s2" in out


@pytest.mark.parametrize(
    ("maximum", "options", "grades"),
    [("10,00", [], ["10", "6,5"]), ("10.00", [], ["10", "6.5"]), ("5,00", ["--scale"], ["5", "3,25"])],
)
def test_moodle_gets_its_own_decimal_mark_and_nothing_above_the_maximum(desk, maximum, options, grades):
    desk.run("adjust", "a1", "--csv", desk.file("a.csv", "id,bonus\ns1,.5\ns2,.5"), "--reason", "typo")
    out = desk.run(
        "export", "--sheet", desk.file("sheet.csv", MOODLE.format(maximum)), "--to", "up.csv", *options
    )
    assert [row[2] for row in desk.rows("up.csv", ";")[1:]] == grades
    assert "Cut to the maximum" in out


def test_the_column_is_named_when_it_is_not_obvious(desk):
    sheet = desk.file("sheet.csv", "Student,ID,SIS Login ID,HW 1 (7),HW 10 (8)\nA,1,s1,,\n")
    assert "'HW 1 (7)', 'HW 10 (8)'" in desk.run("export", "--sheet", sheet, status=2)
    assert desk.run("export", "--sheet", sheet, "--column", "hw 1", "--to", "-").endswith(
        "HW 1 (7)\r\nA,1,s1,10\r\n"
    )


@pytest.mark.parametrize(
    ("sheet", "options", "cause"),
    [
        (MOODLE.format(100), [], "out of 100, and the grades out of 10"),
        (MOODLE.format(10), ["--to", "sheet.csv"], "would overwrite"),
        (MOODLE.format(10), ["--column", "Email address"], "says who"),
        ("id,grade\nx1,\n", [], "Nobody on sheet.csv"),
        (CANVAS.format("Quiz 1", 10), [], "Name it with --column"),
        (CANVAS.format("a10", 10), [], "Name it with --column"),
        (CANVAS.format("a1_week", "0.00"), ["--scale"], "cannot be scaled"),
        (CANVAS.format("a1_week", 100).replace("Points Possible", "Mögliche Punkte"), [], "out of 100"),
        ("id,grade\ns1,\n", ["--scale"], "needs the maximum"),
        ("id,grade (out of 100)\ns1,\n", [], "out of 100"),
        ("id,grade\ns1,\n", ["--to", "up.xlsx"], "not a workbook"),
    ],
)
def test_a_doubtful_sheet_is_not_filled(desk, sheet, options, cause):
    assert cause in desk.run("export", "--sheet", desk.file("sheet.csv", sheet), *options, status=2)
    assert Path("sheet.csv").read_text() == sheet
    assert not list(Path("grades").glob("*upload*"))


@pytest.mark.parametrize("title", ["grade (out of 100)", "Score /100", "Grade (100)"])
def test_a_maximum_in_the_title_is_scaled_to(desk, title):
    desk.run(
        "export", "--sheet", desk.file("sheet.csv", f"id,{title},mine\ns2,,x\n"), "--scale", "--to", "up.csv"
    )
    assert desk.rows("up.csv")[1] == ["s2", "60", "x"]


def test_words_in_place_of_a_grade_stay_unless_they_ask_for_one(desk):
    sheet = desk.file("sheet.csv", "id,grade\ns0,Exempt\ns1,Entschuldigt\ns2,Needs Grading\n")
    desk.run("export", "--sheet", sheet, "--to", "up.csv")
    assert [grade for _, grade in desk.rows("up.csv")[1:]] == ["Exempt", "Entschuldigt", "6"]


def test_a_moodle_upload_is_newer_than_any_before_it(desk):
    sheet = (
        "Identifier,Email address,Grade,Grade can be changed,Last modified (grade)\n"
        "Participant 1,s1,,Yes,-\nParticipant 2,s2,3,No,-\nParticipant 4,s4,7,Yes,-\n"
    )
    start = datetime.now(timezone.utc).replace(microsecond=0)
    desk.run("export", "--sheet", desk.file("sheet.csv", sheet), "--to", "up.csv")
    _, filled, *others = desk.rows("up.csv")
    assert filled[2] == "10" and datetime.fromisoformat(filled[4]) >= start
    assert others == desk.rows("sheet.csv")[2:]


@pytest.mark.parametrize(
    ("sheet", "titles"),
    [
        (
            "a1_week (7),Q (6),Section,Mine,SIS Login ID,ID,Student\n,3,S,x,s1,1,A",
            "Student,ID,SIS Login ID,Section",
        ),
        ("Name,ID,SIS Login ID,Abschnitt,Q (6),a1_week (7)\nA,1,s1,S,3,", "Name,ID,SIS Login ID,Abschnitt"),
    ],
)
def test_a_canvas_upload_has_the_identity_columns_in_order_and_ours(desk, sheet, titles):
    upload = desk.run("export", "--sheet", desk.file("sheet.csv", sheet), "--to", "-")
    assert upload.splitlines() == [f"{titles},a1_week (7)", "A,1,s1,S,10"]


def test_a_column_that_may_be_another_assignments_is_not_filled(desk):
    sheet = desk.file("sheet.csv", CANVAS.format("A1", 10))
    assert "into 'A1 (7)'" in desk.run("export", "--sheet", sheet)
    shutil.copytree("solutions/a1_week", "solutions/a1_redo")
    assert "Name it with --column" in desk.run("export", "--sheet", sheet, status=2)
    desk.run("batch", "a1_redo", "class", status=3)
    sheet = desk.file("sheet.csv", CANVAS.format("Week one", 10))
    assert "Name it with --column" in desk.run("export", "a1_redo", "--sheet", sheet, status=2)
