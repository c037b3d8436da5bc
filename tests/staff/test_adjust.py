"""Decisions by staff."""

from pathlib import Path

import pytest

WHY = "--reason", "appeal"


@pytest.fixture
def desk(desk):
    desk.run("batch", "a1", desk.pair())
    return desk


def test_a_manual_question_holds_back_the_score_until_it_is_marked(desk):
    desk.edit("assignment.toml", "question = [", 'question = [{ id = "essay", points = 5, manual = true },')
    desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": "needs_review", "s2": "needs_review"}
    desk.run("adjust", "a1", "s1", "-q", "essay", "--score", "0", *WHY)
    assert desk.scores() == {"s1": 10, "s2": "needs_review"}


def test_history_keeps_what_was_replaced_and_withdrawn(desk):
    for score, expected in ("9", 9), ("0", 0), ("0", 0), ("none", 6):
        desk.run("adjust", "a1", "s2", "--score", score, *WHY)
        assert desk.scores()["s2"] == expected
        assert f"<b>{expected}</b> / 10" in Path("grades/feedback/a1_week/s2.html").read_text("utf-8")
    history = desk.run("adjust", "a1").splitlines()[1:]
    assert [line.split("score: ")[1] for line in history] == [
        "9  (appeal)",
        "0  (appeal)",
        "withdrawn  (appeal)",
    ]
    assert "moved" not in desk.run("batch", "a1", "class")


@pytest.mark.parametrize(("new", "score"), [("flip", 9), ("none", 6)])
def test_a_renamed_question_waits_to_be_told(desk, new, score):
    desk.run("adjust", "a1", "s2", "-q", "negate", "--score", "3", *WHY)
    desk.edit("assignment.toml", 'id = "negate"', 'id = "flip"')
    assert "--move" in desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": 10, "s2": "needs_review"}
    desk.run("adjust", "a1", "--move", "negate", new)
    assert desk.scores() == {"s1": 10, "s2": score}


def test_a_score_out_of_other_points_is_not_reused(desk):
    desk.run("adjust", "a1", "s1", "--score", "9", *WHY)
    desk.run("adjust", "a1", "s2", "-q", "negate", "--score", "3", *WHY)
    desk.edit("assignment.toml", "points = 4", "points = 40")
    desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": "needs_review", "s2": "needs_review"}


def test_new_work_after_a_score_was_set(desk):
    desk.run("batch", "a1", "class", "--roster", desk.file("roster.csv", "id\ns1\ns2\ns3\n"))
    desk.run("adjust", "a1", "--csv", desk.file("a.csv", "student,score\ns2,7\ns3,0\n"), *WHY)
    assert desk.scores() == {"s1": 10, "s2": 7, "s3": 0}
    desk.write("class", desk.under("s2/", desk.right) | desk.under("s3/", desk.right))
    assert "s2: its score was set to 7 before this work" in desk.run("batch", "a1", "class")
    assert desk.scores() == {"s1": 10, "s2": "needs_review", "s3": "needs_review"}


@pytest.mark.parametrize(("again", "score"), [("1", 7), ("none", 10)])
def test_a_questions_score_for_replaced_work_waits_to_be_set_again(desk, again, score):
    desk.run("adjust", "a1", "s2", "-q", "negate", "--score", "1", *WHY)
    desk.run("batch", "a1", desk.write("class", desk.under("s2/", desk.right)))
    assert desk.scores()["s2"] == "needs_review"
    desk.run("adjust", "a1", "s2", "-q", "negate", "--score", again, *WHY)
    assert desk.scores()["s2"] == score


def test_adjustments_follow_a_student_when_told_to(desk):
    desk.run("adjust", "a1", "s2", "--bonus", "1", *WHY)
    desk.run("batch", "a1", desk.write("new", {"two/double.py": desk.right["double.py"]}), "--prune")
    assert "These have: s2" in desk.run("adjust", "a1", "--rename", "s1", "two", status=2)
    desk.run("adjust", "a1", "--rename", "s2", "two")
    assert desk.scores() == {"two": 7}


def test_a_sheet_of_totals_may_have_columns_of_its_own(desk):
    sheet = desk.file("a.csv", "student,marker,score,notes\ns2,TA 1,7,see email\n")
    desk.run("adjust", "a1", "--csv", sheet, *WHY)
    assert desk.scores()["s2"] == 7


@pytest.mark.parametrize(
    "sheet",
    [
        "student,question,score,bonus,comment,reason,marker\n"
        "s2,negate,2.5E+00,,'- Close,appeal,x\ns1,,,1,,typo,x\n",
        "\ufeffMarks\r\n\r\nReason;ID;Question;Score;Bonus;Comment\r\n"
        "appeal;S2;Negate;2,5;;- Close\r\n;;;\r\ntypo;s1;;;+1\r\n",
    ],
)
def test_from_a_sheet(desk, sheet):
    assert "3 adjustments recorded" in desk.run("adjust", "a1", "--csv", desk.file("a.csv", sheet))
    assert desk.scores() == {"s1": 11, "s2": 8.5}
    assert desk.grades()["s2"].comments == {"negate": "- Close"}
    assert "0 adjustments recorded" in desk.run("adjust", "a1", "--csv", "a.csv")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("s2,negate,-1,why", "from 0 to 4"),
        ("s2,negate,5,why", "from 0 to 4"),
        ("s2,negate,nan,why", "not a number"),
        ('s2,negate,"1,000",why', "two ways"),
        ("s2,negate,2,5,why", "more cells"),
        ("s2,nothing,1,why", "Choose from: double, negate"),
        ("s9,negate,1,why", "No student"),
        ("s2,negate,1,", "needs a reason"),
        ("s1,negate,2,why", "An earlier row"),
    ],
)
def test_one_bad_row_changes_nothing(desk, row, cause):
    sheet = desk.file("a.csv", f"student,question,score,reason\ns1,negate,1,why\n{row}\n")
    message = desk.run("adjust", "a1", "--csv", sheet, status=2)
    assert "a.csv, row 3" in message and cause in message
    assert desk.scores() == {"s1": 10, "s2": 6}


@pytest.mark.parametrize("title", ["questoin", "problem", "Aufgabe"])
def test_an_unknown_column_cannot_turn_a_questions_score_into_the_total(desk, title):
    sheet = desk.file("a.csv", f"student,{title},score\ns1,negate,1\n")
    assert repr(title) in desk.run("adjust", "a1", "--csv", sheet, *WHY, status=2)


CANVAS_ROSTER = 'Student,ID,SIS User ID,Section\n"Oke, Ada",1,2,S\n"Lund, Bo",2,9000,S\n'


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("ID,student,bonus\n9000,Ada Oke,1", "different students"),
        ("ID,student,bonus\n9000,Adda Okee,1", "No student is called 'Adda Okee'"),
        ("ID,first name,last name,bonus\n1,Bo,Lund,1", "different students"),
        ("SIS User ID,bonus\n2,1", "could be 1 (Oke, Ada) or 2 (Lund, Bo)"),
        ('Name,SIS User ID,bonus\n"Oke, Ada",2,1', {"1": 11, "2": 10}),
        ("ID,student,email,bonus\n77,Ada Oke,ada@example.edu,1", {"1": 11, "2": 10}),
        ("ID,name,bonus\n1,Ada M. Oke-Ray,1", {"1": 11, "2": 10}),
        ('student,bonus\n"2 (Lund, Bo)",1', {"1": 10, "2": 11}),
    ],
)
def test_every_cell_that_names_a_student_must_agree(desk, sheet, expected):
    files = desk.under("okeada_1_71_", desk.right) | desk.under("lundbo_2_72_", desk.right)
    roster = desk.file("r.csv", CANVAS_ROSTER)
    desk.run("batch", "a1", desk.write("canvas", files), "--roster", roster, "--prune")
    command = "adjust", "a1", "--csv", desk.file("a.csv", sheet), *WHY
    if isinstance(expected, str):
        assert expected in desk.run(*command, status=2)
    else:
        desk.run(*command)
        assert desk.scores() == expected


@pytest.mark.parametrize("earlier", [("-q", "negate", "--score", "2"), ("--bonus", "2")])
def test_a_final_score_does_not_override_marks_unasked(desk, earlier):
    desk.run("adjust", "a1", "s2", *earlier, *WHY)
    command = "adjust", "a1", "--csv", desk.file("a.csv", "student,score\ns2,1\n"), *WHY
    assert "'1' as the final score" in desk.run(*command, status=2)
    assert desk.scores()["s2"] == 8
    desk.run(*command, "--replace")
    assert "0 adjustments recorded" in desk.run(*command)
    assert desk.scores()["s2"] == 1


@pytest.mark.parametrize(
    ("new", "status"), [("It is incorrect", 2), ("not correct", 2), ("correct\n\nNeat", 0)]
)
def test_a_comment_is_kept_only_as_a_whole_paragraph(desk, new, status):
    desk.run("adjust", "a1", "s2", "--comment", "correct", *WHY)
    desk.run(
        "adjust", "a1", "--csv", desk.file("a.csv", f'student,comment\ns2,"{new}"\n'), *WHY, status=status
    )
