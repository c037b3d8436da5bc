"""Feedback in the form that each LMS takes back."""

import zipfile
from pathlib import Path

import pytest

from grader.report.reveal import revealed
from grader.result import QuestionResult, Result, TestResult


def zipped(lms):
    with zipfile.ZipFile(f"grades/return/a1_week-{lms}.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def folders():
    return sorted(path.name for path in Path("grades/return/a1_week").glob("*"))


def test_whoever_needs_review_is_held_back_even_if_returned_before(desk):
    desk.run("batch", "a1", desk.pair())
    desk.run("return", "a1")
    assert folders() == ["s1", "s2"]
    assert "<b>6</b> / 10" in Path("grades/return/a1_week/s2/feedback.html").read_text("utf-8")
    desk.file("class/s2/double.py", "# double: needs_review\n")
    desk.run("batch", "a1", "class")
    assert "Held back, needs review (1)\n  s2: double" in desk.run("return", "a1")
    assert folders() == ["s1"]


@pytest.mark.parametrize("roster", [[], ["--roster", "r.csv"]])
def test_a_moodle_teams_number_is_never_taken_for_a_participants(desk, roster):
    files = desk.under("Team 1_502_assignsubmission_file/", desk.right)
    files |= desk.under("Ada Ames_501_assignsubmission_file/", desk.wrong)
    desk.file("r.csv", "id,name,group\nada,Ada Ames,\nben,Ben Bell,Team 1\ncleo,Cleo Cruz,Team 1\n")
    desk.run("batch", "a1", desk.write("moodle.zip", files), *roster)
    assert "give `grader batch` the worksheet" in desk.run("return", "a1")
    assert list(zipped("moodle")) == ["Ada Ames_501_assignsubmission_file_/feedback.html"]
    assert folders() == (["ben", "cleo"] if roster else ["502"])


def test_brightspace_gets_its_own_folders_back_and_a_team_sees_nothing_personal(desk):
    last = "71-5 - Ada Ames - Mar 2, 2020 900 AM"
    files = desk.under(f"{last} - ", desk.right) | desk.under(
        "71-5 - Ada Ames - Mar 1, 2020 900 AM/", desk.wrong
    )
    files |= desk.under("9-5 - Team 1 - Ben Bell - Mar 2, 2020 900 AM/", desk.wrong)
    roster = "id,name,group\nada,Ada Ames,\nben,Ben Bell,Team 1\ncleo,Cleo Cruz,Team 1\ndev,Dev Diaz,Team 1\n"
    desk.run("batch", "a1", desk.write("d2l.zip", files), "--roster", desk.file("r.csv", roster))
    desk.run("adjust", "a1", "dev", "--comment", "Come and see me.", "--reason", "absent")
    desk.run("return", "a1")
    assert list(zipped("brightspace")) == [
        f"{last}/feedback.html",
        "9-5 - Team 1 - Ben Bell - Mar 2, 2020 900 AM/feedback for ben.html",
        "9-5 - Team 1 - Cleo Cruz - Mar 2, 2020 900 AM/feedback for cleo.html",
    ]
    assert folders() == ["dev"]


def test_reveal_gives_a_hidden_tests_message_once_closed_and_never_its_source(real_desk):
    desk = real_desk
    desk.edit(
        "tests/hidden/test_all.py", "student.negate(2) == -2", "student.negate(4321) == -4321  # SOURCE"
    )
    desk.write("class", desk.under("s2/", desk.wrong))
    desk.run("batch", "a1", "class", "--due", "2020-01-01 UTC")
    page = Path("grades/return/a1_week/s2/feedback.html")
    desk.run("adjust", "a1", "s2", "--due", "2999-01-01", "--reason", "extension")
    assert "s2 is due 2999-01-01" in desk.run("return", "a1", "--reveal", status=2)
    desk.run("return", "a1")
    assert "4321" not in page.read_text("utf-8")
    desk.run("adjust", "a1", "s2", "--due", "none", "--reason", "withdrawn")
    desk.run("return", "a1", "--reveal")
    shown = page.read_text("utf-8")
    assert "4321 == -4321" in shown and "SOURCE" not in shown and "student.negate" not in shown
    assert "4321" not in Path("grades/feedback/a1_week/s2.html").read_text("utf-8")


@pytest.mark.parametrize(
    "status, message, question, shown",
    [
        ("error", "ValueError: bad shape", {}, "ValueError: bad shape"),
        ("error", "ValueError: def test_it(): ...", {"sealed": False}, ""),
        ("error", "ValueError: def softmax(x): ...", {"carried_from": ["softmax"]}, ""),
        ("failed", ">>> f(\n  2)\ngives 3, not 4", {"sealed": False}, "The example gives 3, not 4"),
        ("grader_error", "NameError: secret", {}, ""),
    ],
)
def test_what_could_quote_a_secret_is_not_revealed(status, message, question, shown):
    test = TestResult(title="It works.", hidden=True, status=status, message=message, printed="inputs")
    asked = QuestionResult(id="q", status=status, score=0, max_score=1, tests=[test], **question)
    result = revealed(Result(assignment="a", student="s", score=0, max_score=1, questions=[asked], seed="x"))
    assert result.questions[0].tests == [
        TestResult(title="It works.", hidden=True, status=status, message=shown)
    ]
    assert not result.seed
