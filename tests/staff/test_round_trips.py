"""From each LMS's download, through the real judge, to the file that is uploaded."""

from pathlib import Path

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (76),Week one (77),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Twin, Student",4001,0071,twin1,S1,3.00,,60.00
"Twin, Student",4002,0072,twin2,S1,EX,,
"Three, Student",4003,0073,three,S1,,,
"""
CANVAS_UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,Week one (77)
"Twin, Student",4001,0071,twin1,S1,{}
"Twin, Student",4002,0072,twin2,S1,{}
"""


def upload(desk, sheet, lms, *options):
    desk.run("export", "a1", "--sheet", desk.file("sheet.csv", sheet), *options)
    return Path(f"grades/a1_week-{lms}-upload.csv").read_text("utf-8-sig")


def test_canvas(real_desk):
    desk = real_desk
    files = desk.under("twinstudent_4001_901_", desk.right) | {
        "twinstudent_LATE_4002_903_double-1.py": desk.wrong["double.py"],
        "twinstudent_LATE_4002_904_negate-1.py": desk.wrong["negate.py"],
    }
    desk.run("batch", "a1", desk.write("submissions.zip", files), "-j1")
    assert upload(desk, CANVAS, "canvas") == CANVAS_UPLOAD.format(10, 6)


def test_moodle(real_desk):
    desk = real_desk
    files = desk.under("Student Twin_31_assignsubmission_file/", desk.right)
    files |= desk.under("Student Twin_32_assignsubmission_file_", desk.wrong)
    sheet = """\ufeff\
Identifier,"Full name",Status,Grade,"Maximum Grade","Last modified (submission)","Feedback comments"
"Participant 31","Student Twin",Submitted,,10.00,"Monday, 1 March 2027, 11:59 PM","two\r\nlines"
"Participant 32","Student Twin",Submitted,,10.00,"Tuesday, 2 March 2027, 12:00 AM",
"Participant 33","Student Three","No submission",,10.00,-,
"""
    policy = "--due", "2027-03-01 Europe/Paris", "--late-penalty", "10"
    desk.run(
        "batch", "a1", desk.write("all.zip", files), "-j1", "--roster", desk.file("in.csv", sheet), *policy
    )
    assert desk.scores() == {"31": 10, "32": 5.4, "33": "missing"}
    assert "Feedback comments" not in upload(desk, sheet, "moodle")
    assert [row[3] for row in desk.rows("grades/a1_week-moodle-upload.csv")] == ["Grade", "10", "5.4", ""]


def test_brightspace(real_desk):
    desk = real_desk
    files = desk.under("501-88 - Student One - Mar 1, 2027 935 AM/", desk.wrong)
    files |= desk.under("501-88 - Student One - Mar 1, 2027 1035 AM/", desk.right)
    files |= desk.under("502-88 - two Student Two - Mar 1, 2027 100 PM - ", desk.wrong)
    assert "no student" not in desk.run(
        "batch", "a1", desk.write("all.zip", files | {"index.html": ""}), "-j1"
    )
    sheet = """\
OrgDefinedId,Username,Last Name,First Name,HW Points Grade <MaxPoints:10>,Q Text Grade,End-of-Line Indicator
#0502,#one,One,Student,,B,#
#0501,#two,Two,Student,,A,#
"""
    rows = upload(desk, sheet, "brightspace", "--column", "HW").splitlines()
    assert rows[1:] == ["#0502,#one,One,Student,10,#", "#0501,#two,Two,Student,6,#"]


def test_blackboard(real_desk):
    desk = real_desk
    one, two = "Week_1_s_one_attempt_2027-03-01-10-00-00", "Week_1_s_two_attempt_2027-03-01-11-00-00"
    files = desk.under(f"{one}_", desk.right) | {
        f"{one}.txt": "Name: Student One (s_one)\r\nAssignment: Week_1\r\n",
        f"{two}.txt": f"Name: Student Two (s_two)\n\nFiles:\n"
        f"\tOriginal filename: double.py\n\tFilename: {two}_d.py\n",
        f"{two}_d.py": desk.right["double.py"],
    }
    desk.run("batch", "a1", desk.write("gradebook_ml_Week_1_2027.zip", files), "-j1")
    assert desk.grades()["s_two"].result.files == {"double.py": "double.py"}
    titles = "Username,Quiz [Total Pts: 5 Score] |54,a1_week [Total Pts: 10 Score] |55"
    sheet = f"{titles}\ns_one,3,\ns_two,4,\ns_x,,2\n"
    assert upload(desk, sheet, "sheet") == "Username,a1_week [Total Pts: 10 Score] |55\ns_one,10\ns_two,6\n"


def test_gradescope_to_canvas(real_desk):
    desk = real_desk
    index = """\
---
submission_1:
  :submitters:
  - {":name": Student Twin, ":sid": 0072, ":email": t2@example.edu}
  - {":name": Student Three, ":sid": '0073', ":email": t3@example.edu}
  :created_at: 2027-03-01 22:35:00.123456000 Z
  :score: 99.0
...
submission_2:
  :submitters:
  - :name: Student Twin
    :sid: '0071'
    :email: t1@example.edu
  :created_at: 2027-03-01 10:00:00.000000000 -08:00
"""
    files = desk.under("submission_1/", desk.right) | desk.under("submission_2/", desk.wrong)
    files |= {"submission_metadata.yml": index, "submission_3/double.py": ""}
    out = desk.run("batch", "a1", desk.write("export.zip", desk.under("assignment_9_export/", files)), "-j1")
    assert "submission_3" in out
    assert desk.grades()["0071"].submitted_at.isoformat() == "2027-03-01T10:00:00-08:00"
    third = '"Three, Student",4003,0073,three,S1,10\n'
    assert upload(desk, CANVAS, "canvas") == CANVAS_UPLOAD.format(6, 10) + third


def test_adjustments_outlive_a_change_to_a_hidden_test(real_desk):
    desk = real_desk
    desk.run("batch", "a1", desk.pair(), "-j1")
    desk.run(
        "adjust", "a1", "s2", "-q", "negate", "--score", "1.5", "--comment", "Nearly.", "--reason", "appeal"
    )
    assert desk.scores() == {"s1": 10, "s2": 7.5}
    seed = desk.grades()["s1"].result.seed

    desk.write("class", {"s1/double.py": "def double(x):\n    return x * x\n"})
    assert "1 submission graded, 1 unchanged" in desk.run("batch", "a1", "class", "-j1")
    assert desk.scores() == {"s1": 10, "s2": 7.5}
    desk.edit("tests/hidden/test_all.py", "double(2) == 4", "double(3) == 6")
    out = desk.run("batch", "a1", "class", "-j1")

    assert "Scores that moved (1)\n  s1: 10 -> 4\n" in out
    assert desk.scores() == {"s1": 4, "s2": 7.5}
    assert desk.grades()["s1"].result.seed == seed != ""
    assert "Nearly." in Path("grades/feedback/a1_week/s2.html").read_text("utf-8")
    assert "negate score: 1.5  (appeal)" in desk.run("adjust", "a1", "s2")
