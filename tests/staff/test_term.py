"""A course's policy and its totals, from downloads to final grades."""

import csv
import re
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

ESSAY = '  { id = "essay", points = 10, file = "essay.md", manual = true },\n]'
POLICY = """
roster = "roster.csv"
time_zone = "America/New_York"
grace = 15
late_penalty = 10
slip_days = 2

[categories]
homework = { weight = 60 }
project = { weight = 40 }

[assignments]
a1 = { due = "2020-02-03 23:59", category = "homework" }
a2 = { due = 2020-03-02, category = "homework" }
a3 = { due = "2020-04-06 23:59", category = "project" }

[letters]
A = 90
B = 80
C = 70
F = 0
"""
FIRST = ["Ada", "Ben", "Cleo", "Dev", "Eve", "Finn", "Gia", "Hugo"]
NAMES = [f"{first} {last}" for last in ("Ames", "Bell", "Cruz", "Diaz", "Egan") for first in FIRST]


def add_assignments(*names):
    for name in names:
        shutil.copytree("solutions/a1_week", f"solutions/{name}")


def totals(desk):
    desk.run("term")
    with open("grades/term.csv", encoding="utf-8-sig", newline="") as stream:
        return {row["student"]: row for row in csv.DictReader(stream)}


def summary(row):
    return row["total"], row["letter"], row["provisional"], row["slip_days_left"]


def states(row):
    return [state for title, state in row.items() if title.endswith(" state")]


def page(assignment, student):
    return " ".join(Path(f"grades/feedback/{assignment}/{student}.html").read_text("utf-8").split())


def test_a_term_of_three_assignments_for_forty_students(desk):
    add_assignments("a2_week", "a3_project")
    desk.edit("../a3_project/assignment.toml", '"negate.py" },\n]', f'"negate.py" }},\n{ESSAY}')
    desk.file("course.toml", POLICY)

    def roster(size):
        rows = (
            f"u{n:02},{NAMES[n]},u{n:02}@example.edu,{'Team 7' if n in (10, 11) else ''}\n"
            for n in range(size)
        )
        desk.file("roster.csv", "username,name,email,group\n" + "".join(rows))

    def work(n):
        return desk.wrong if n >= 30 else desk.right

    # Blackboard knows user names. u01 is late, u02 hands in again, u03 has an extension, u04 is missing.
    def attempt(n, time="2020-02-03-20-00-00", files=None):
        return desk.under(f"Week one_u{n:02}_attempt_{time}_", files or work(n))

    roster(39)
    first = {k: v for n in (0, *range(5, 39)) for k, v in attempt(n).items()} | attempt(2, files=desk.wrong)
    first |= attempt(1, "2020-02-04-09-00-00") | attempt(3, "2020-02-06-12-00-00")
    desk.run("batch", "a1", desk.write("a1.zip", first))
    assert "u02 (Cleo Ames): 6 -> 10" in desk.run(
        "batch", "a1", desk.write("again.zip", attempt(2, "2020-02-04-00-10-00"))
    )
    desk.run("adjust", "a1", "u03", "--due", "2020-02-07", "--reason", "extension")
    assert "1 slip day spent here" in page("a1_week", "u01") and "1 slip day left" in page("a1_week", "u01")

    roster(40)  # u39 joins late
    desk.run("adjust", "a1", "u39", "--excused", "yes", "--reason", "joined late")

    # Brightspace knows only names and numbers of its own.
    second = {}
    for n in range(40):
        time = "Mar 3, 2020 900 AM" if n == 5 else "Mar 2, 2020 900 AM"
        second |= desk.under(f"{700 + n}-55 - {NAMES[n]} - {time}/", work(n))
    desk.run("batch", "a2", desk.write("a2.zip", second))

    # Moodle numbers its participants, in another order. u01 is two days late, and u10 and u11 are a team.
    third, sheet = {}, "Identifier,Full name,Email address,Group,Grade,Last modified (submission)\n"
    for n in range(40):
        who = "Team 7_9" if n in (10, 11) else f"{NAMES[n]}_{540 - n}"
        third |= desk.under(f"{who}_assignsubmission_file/", work(n) | {"essay.md": f"By {who}."})
        day, team = 8 if n == 1 else 6, "Team 7" if n in (10, 11) else ""
        sheet += f"Participant {540 - n},{NAMES[n]},u{n:02}@example.edu,{team},,2020-04-0{day} 12:00\n"
    desk.run("batch", "a3", desk.write("a3.zip", third), "--roster", desk.file("worksheet.csv", sheet))

    before = totals(desk)
    assert len(before) == 40 and summary(before["u00"]) == ("100", "", "yes", "2")
    assert states(before["u39"]) == ["excused", "graded", "needs_review"]
    assert summary(before["u01"]) == ("100", "", "yes", "0")  # the day that is left is held for the essay
    assert "Held back, needs review (40)" in desk.run("return", "a3")
    assert zipfile.ZipFile("grades/return/a3_project-moodle.zip").namelist() == []

    marks = "student,question,score\n" + "".join(f"u{n:02},essay,8\n" for n in range(40))
    said = desk.run("adjust", "a3", "--csv", desk.file("marks.csv", marks), "--reason", "marked")
    assert "539 (Ben Ames), a1_week: 10 -> 9, as slip days moved" in said
    assert "spent here" not in page("a1_week", "u01") and "0 slip days left" in page("a1_week", "u01")

    # By hand: 60% of the mean of the two homeworks, and 40% of the project's 18 or 14 out of 20.
    expected = {f"u{n:02}": ("96", "A", "no", "2") if n < 30 else ("64", "F", "no", "2") for n in range(40)}
    expected["u01"] = ("93", "A", "no", "0")  # a day is worth 3.6 on the project, and 3 on the homework
    expected["u04"] = ("66", "F", "no", "2")
    expected["u05"] = ("96", "A", "no", "1")
    after = totals(desk)
    assert {id: summary(row) for id, row in after.items()} == expected
    assert states(after["u04"]) == ["missing", "graded", "graded"]
    assert "a3_project: 18 of 20, 1 d 12 h 1 min late, 2 slip days, gives 36 of 40%" in desk.run(
        "term", "u01"
    )

    desk.run("export", "a3", "--sheet", "worksheet.csv")
    assert [row[4] for row in desk.rows("grades/a3_project-moodle-upload.csv")[1:3]] == ["18", "18"]
    desk.run("return", "a3")
    with zipfile.ZipFile("grades/return/a3_project-moodle.zip") as returned:
        names = [f"{NAMES[n]}_{540 - n}_assignsubmission_file_/feedback.html" for n in range(40)]
        assert sorted(returned.namelist()) == sorted(names)
        assert all(NAMES[n] in returned.read(name).decode() for n, name in enumerate(names))


@pytest.fixture
def course(desk):
    """Two assignments, in each of which s1 has 10 and s2 has 6."""
    add_assignments("a2_week")
    for name in "a1", "a2":
        desk.run("batch", name, desk.pair())
    return desk


def test_with_no_policy_the_total_is_of_the_points(course):
    course.run("adjust", "a2", "s2", "--score", "9", "--reason", "appeal")
    assert {id: row["total"] for id, row in totals(course).items()} == {"s1": "100", "s2": "75"}


def test_the_four_ways_to_have_no_score_are_kept_apart(course):
    add_assignments("a3_week")
    course.file("roster.csv", "id\ns1\ns2\ns3\n")
    course.file("course.toml", 'roster = "roster.csv"\n[assignments]\na4 = { due = "2999-01-01 UTC" }')
    course.write("third", course.under("s3/", course.right | {"double.py": "# double: needs_review\n"}))
    course.run("batch", "a3", "third")
    course.run("adjust", "a1", "s3", "--excused", "yes", "--reason", "ill")
    row = totals(course)["s3"]
    assert states(row) == ["not_yet_due", "excused", "missing", "needs_review"]
    assert summary(row) == ("0", "", "yes", "0")
    assert "Excused" in page("a1_week", "s3") and "No score, excused (1)" in course.run("export", "a1")
    assert re.search(r"s3 +not yet due +excused +missing +review +0.00 +provisional", course.run("term"))


def test_work_is_not_missing_if_it_was_last_collected_before_it_was_due(desk, monkeypatch):
    class Earlier(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2020, 1, 3, tzinfo=zone)

    monkeypatch.setattr("grader.cli.batch.datetime", Earlier)
    desk.run(
        "batch",
        "a1",
        desk.pair(),
        "--due",
        "2020-01-01 UTC",
        "--roster",
        desk.file("r.csv", "id\ns1\ns2\ns3"),
    )
    for due, state in ("none", "missing"), ("2020-01-05", "needs_review"), ("2999-01-01", "not_yet_due"):
        desk.run("adjust", "a1", "s3", "--due", due, "--reason", "extension")
        assert states(totals(desk)["s3"]) == [state]


def test_work_under_an_unknown_id_makes_no_zero(course):
    add_assignments("a3_week")
    course.file("course.toml", 'roster = "roster.csv"')
    course.file("roster.csv", "id,github\ns1,\ns2,\n")
    course.run(
        "batch",
        "a3",
        course.write("third", course.under("s1/", course.right) | course.under("octo/", course.wrong)),
    )
    assert summary(totals(course)["s2"])[:3] == ("60", "", "yes")
    course.file("roster.csv", "id,github\ns1,\ns2,octo\n")
    assert {id: summary(row)[:3] for id, row in totals(course).items()} == {
        "s1": ("100", "", "no"),
        "s2": ("60", "", "no"),
    }


def test_someone_on_an_assignments_own_roster_is_not_taken_for_a_classmate(desk):
    desk.run("batch", "a1", desk.pair(), "--roster", desk.file("r.csv", "id\ns1\ns2\ns3\n"))
    assert states(totals(desk)["s3"]) == ["missing"]


def test_new_teams_on_the_roster_do_not_take_over_earlier_work(desk):
    add_assignments("a2_week")
    desk.file("course.toml", 'roster = "roster.csv"')
    desk.file("roster.csv", "id,group\ns1,red\ns2,red\ns3,blue\ns4,\n")
    desk.write("class", desk.under("red/", desk.right) | desk.under("blue/", desk.wrong))
    desk.run("batch", "a1", "class")
    desk.run("adjust", "a1", "s3", "--bonus", "1", "--reason", "alone")
    desk.file("roster.csv", "id,group\ns1,red\ns2,blue\ns3,blue\ns4,red\n")
    for name in "a2", "a1":
        desk.run("batch", name, "class")
    assert desk.scores() == {"s1": 10, "s2": 10, "s3": 7, "s4": "missing"}
    assert [row["a2_week"] for row in totals(desk).values()] == ["10", "6", "6", "10"]


def test_a_moodle_number_does_not_make_two_people_one(desk):
    add_assignments("a2_week")
    for name, ada, ben in ("a1", 501, 502), ("a2", 502, 501):
        files = desk.under(f"Ada Ames_{ada}_assignsubmission_file/", desk.right)
        files |= desk.under(f"Ben Bell_{ben}_assignsubmission_file/", desk.wrong)
        desk.run("batch", name, desk.write(f"{name}.zip", files))
    assert {row["name"]: row["total"] for row in totals(desk).values()} == {
        "Ada Ames": "100",
        "Ben Bell": "60",
    }


def test_the_lowest_is_dropped_and_practice_takes_no_drop(course):
    add_assignments("a0_practice")
    course.run("batch", "a0", "class")
    for name, score in ("a0", "0"), ("a1", "2"):
        course.run("adjust", name, "s1", "--score", score, "--reason", "appeal")
    listed = 'a0.weight = 0\na1.category = "hw"\na2.category = "hw"'
    course.file("course.toml", f"categories.hw = {{ weight = 5, drop_lowest = 1 }}\n[assignments]\n{listed}")
    assert re.search(r"s1 +0 +\(2\) +10 +100.00", course.run("term"))


def test_the_file_and_the_options_work_together(desk, monkeypatch):
    times = desk.file("times.csv", "id,submitted\ns1,2020-01-03 12:00\ns2,2020-01-01 12:00\n")
    desk.run("batch", "a1", desk.pair(), "--roster", times, "--due", "2020-01-01 UTC", "--late-penalty", "10")
    assert desk.scores() == {"s1": 8, "s2": 6}
    desk.run("adjust", "a1", "s2", "--comment", "Check the sign.", "--reason", "feedback")
    desk.file("roster.csv", "id\ns1\ns2\ns3\n")
    desk.file("course.toml", 'roster = "roster.csv"')
    desk.run("adjust", "a1", "s3", "--excused", "yes", "--reason", "joined late")
    assert desk.scores() == {"s1": 8, "s2": 6, "s3": "excused"}
    for policy, score in ("slip_days = 5\nmax_slip_days = 1\nlate_penalty = 20", 8), ("late_penalty = 25", 5):
        desk.file("course.toml", policy)
        desk.run("export")
        assert desk.scores()["s1"] == score and f"<b>{score}</b> / 10" in page("a1_week", "s1")
    assert "course.toml sets" in desk.run("batch", "a1", "class", "--late-penalty", "10", status=2)
    Path("course.toml").unlink()
    grades = Path("grades").resolve()
    monkeypatch.chdir(grades.parent.parent)  # the gradebook knows where its course is
    assert "80.00" in desk.run("term", "--out", str(grades))


@pytest.mark.parametrize(
    "policy, cause",
    [
        ("slip_day = 3", "unknown field `slip_day`"),
        ("slip_days = 3", "needs a late_penalty"),
        ("late_penalty = 110", "<= 100"),
        ("assignments.a1.due = 2020-01-01", "needs a time zone"),
        ('time_zone = "EST"\nassignments.a1.due = 2020-01-01', "not a time"),
        ('assignments.hw1.due = "2020-01-01 UTC"', "no assignment matches 'hw1'"),
        ("assignments.a.weight = 1", "no assignment matches 'a'"),
        ("assignments.a1.weight = nan", ">= 0"),
        ("assignments.a1.weight = 1\nassignments.a1_week.weight = 2", "listed twice"),
        ("assignments.a1.weight = 1\nassignments.a2.grace = 5", "a2_week needs a weight"),
        ('categories.hw.weight = 1\nassignments.a1.category = "HW"', "needs a category"),
        ("letters.A = 90", "lowest letter"),
        ('roster = "gone.csv"', "gone.csv"),
    ],
)
def test_a_faulty_policy_is_refused_with_its_cause(course, policy, cause):
    course.file("course.toml", policy)
    assert cause in course.run("term", status=2)


def test_names_stay_text_in_the_file_and_in_the_app(course):
    from grader.gradebook import open_gradebook
    from grader.gradebook.piles import Piles
    from grader.marking.access import Site
    from grader.marking.app import create_app

    course.file("course.toml", 'roster = "roster.csv"')
    course.file("roster.csv", "id,name\ns1,=1+1\ns2,<i>Ben</i>\n")
    assert totals(course)["s1"]["name"] == "'=1+1"
    with open_gradebook(Path("grades")) as book:
        site = Site(Piles(book), "staff", dict)
        client = create_app(site).test_client()
        shown = client.get(f"/{site.token}/term").text
        assert "&lt;i&gt;Ben" in shown and "6 of 10, gives 30 of 50%" in shown
        assert client.get("/guess/term").status_code == 403
