"""The instructor's manual, run as written."""

import re
import shlex
import shutil
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
MANUAL, WALK = ((DOCS / name).read_text("utf-8") for name in ("grading.md", "instructor.md"))


def test_every_command_in_the_manual_runs(desk):
    desk.edit("assignment.toml", 'id = "negate"', 'id = "softmax"')
    desk.write("submissions.zip", desk.under("sevenstudent_4007_901_", desk.wrong))
    sheet = "Student,ID,SIS Login ID,Week one (7)\nPoints Possible,,,10\nStudent Seven,4007,student-007,\n"
    desk.file("gradebook.csv", sheet)
    desk.file("marks.csv", re.search(r"```csv\n(.*?)```", MANUAL, re.DOTALL)[1])
    for command in re.findall(r"(?m)^grader (.*)", MANUAL):
        desk.run(*shlex.split(command))
    assert desk.rows("grades/a1_week-canvas-upload.csv")[-1][-1] == "8.5"


def test_the_walk_through_a_term_runs_as_written(desk):
    for name in "a2_week", "a3_project":
        shutil.copytree("solutions/a1_week", f"solutions/{name}")
    policy, roster = (re.search(rf"```{kind}\n(.*?)```", WALK, re.DOTALL)[1] for kind in ("toml", "csv"))
    desk.write(".", {"course.toml": policy.replace("2027-", "2020-"), "roster.csv": roster})
    desk.write("submissions.zip", desk.under("Week one_student-007_attempt_2020-02-02-09-00-00_", desk.wrong))
    desk.file("gradebook.csv", "Username,Week one [Total Pts: 10 Score] |5\nstudent-007,\n")
    for command in re.findall(r"(?m)^grader (?!mark)(.*)", WALK):
        said = desk.run(*shlex.split(command))
    assert "a1_week: 6 of 10" in said and "3 slip days left" in said


def test_the_reference_policy_is_accepted(desk):
    for name in "a0_setup", "a2_week", "a3_project":
        shutil.copytree("solutions/a1_week", f"solutions/{name}")
    policy = re.search(r"```toml\n(.*?)```", (DOCS / "term.md").read_text("utf-8"), re.DOTALL)[1]
    desk.write(".", {"course.toml": policy, "roster.csv": "id\ns1\ns2\n"})
    desk.run("batch", "a1", desk.pair())
    assert "Not counted: a0_setup" in desk.run("term")
