"""The instructor's manual, run as written."""

import re
import shlex
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs/instructor.md").read_text("utf-8")


def test_every_command_in_the_manual_runs(desk):
    desk.edit("assignment.toml", 'id = "negate"', 'id = "softmax"')
    desk.write("submissions.zip", desk.under("sevenstudent_4007_901_", desk.wrong))
    sheet = "Student,ID,SIS Login ID,Week one (7)\nPoints Possible,,,10\nStudent Seven,4007,student-007,\n"
    desk.file("gradebook.csv", sheet)
    desk.file("marks.csv", re.search(r"```csv\n(.*?)```", MANUAL, re.DOTALL)[1])
    for command in re.findall(r"(?m)^grader (.*)", MANUAL):
        desk.run(*shlex.split(command))
    assert desk.rows("grades/a1_week-canvas-upload.csv")[-1][-1] == "8.5"
