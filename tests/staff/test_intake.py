"""Whose work is whose."""

import io
import os
import tarfile
import zipfile
from pathlib import Path

import pytest


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(("where", "prefix"), [("class", ""), ("class.zip", ""), ("class.zip", "class/")])
def test_folders_zips_and_files(desk, where, prefix):
    files = desk.under("s1/src/", desk.right) | {"s2.zip": zipped(desk.wrong), "s3.py": "", "s4.rar": "Rar!"}
    files |= {"s5/report.pdf": "", "notes.txt": "", "__MACOSX/s1/._double.py": "", "double.py": ""}
    out = desk.run("batch", "a1", desk.write(where, desk.under(prefix, files)))
    assert desk.scores() == {"s1": 10, "s2": 6, "s3": 0, "s4": "needs_review", "s5": "needs_review"}
    assert "Files that belong to no student (2)\n  double.py\n  notes.txt\n" in out


def test_a_download_inside_a_folder_is_found(desk):
    files = (
        desk.under("one_4001_901_", desk.right) | desk.under("two_4002_902_", desk.wrong) | {"stray.py": ""}
    )
    out = desk.run("batch", "a1", desk.write("downloads", {"submissions.zip": zipped(files)}))
    assert desk.scores() == {"4001": 10, "4002": 6}
    assert "stray.py" in out


def test_a_class_of_one_keeps_its_name(desk):
    desk.run("batch", "a1", desk.write("class", desk.under("s1/", desk.right)))
    assert desk.scores() == {"s1": 10}


def test_names_that_only_look_like_canvas_are_not_merged(desk):
    desk.run("batch", "a1", desk.write("class", {"s1_2027_1_hw.py": "1", "s2_2027_1_hw.py": "2"}))
    assert list(desk.scores()) == ["s1_2027_1_hw", "s2_2027_1_hw"]


def test_what_is_not_a_class_is_refused_and_makes_no_gradebook(desk):
    assert "use `grader grade`" in desk.run("batch", "a1", desk.write("one", desk.right), status=2)
    assert "not a zip" in desk.run("batch", "a1", desk.file("cut.zip", zipped(desk.right)[:-30]), status=2)
    assert "No such file" in desk.run("batch", "a1", "nowhere", status=2)
    assert not Path("grades").exists()


def test_links_deep_folders_and_our_own_folder(desk):
    desk.write(desk.pair(), {"s3/" + "d/" * 40 + "double.py": ""})
    os.symlink("../solutions/a1_week", "class/s4")
    for _ in range(2):
        lines = desk.lines("batch", "a1", "class", "--out", "class/grades")
    assert [(line["student"], line["questions"][0]["status"]) for line in lines] == [
        ("s1", "passed"),
        ("s2", "passed"),
        ("s3", "needs_review"),
    ]


@pytest.mark.parametrize("name", ["a.py", "a.PY.txt", "a.ipynb", "a.txt", "weights.pt"])
def test_every_file_that_is_read_is_in_the_fingerprint(desk, name):
    desk.run("batch", "a1", desk.write(desk.pair(), {f"s1/{name}": "1"}))
    desk.run("batch", "a1", desk.write("class", {f"s1/{name}": "2"}))
    assert desk.graded == ["s1"]


def test_the_last_attempt_with_code_counts_and_earlier_ones_complete_it(desk):
    def attempt(day, files):
        return desk.under(f"501-88 - Student One - Mar {day}, 2027 900 AM/", files)

    files = (
        attempt(1, desk.wrong)
        | attempt(2, {"negate.py": desk.right["negate.py"]})
        | attempt(10, {"a.pdf": ""})
    )
    desk.run("batch", "a1", desk.write("all", files))
    record = desk.grades()["501"]
    assert (record.score, record.submitted_at.day) == (10, 2)
    assert "took 'double.py' from another attempt" in record.result.notes
    assert "took 'a.pdf' from another attempt" in record.result.notes


def test_clones_match_the_roster_by_user_name(desk):
    files = desk.under("ml-a1-x-y/", desk.right) | desk.under("ml-a1-group-2/", desk.wrong)
    roster = desk.file("roster.csv", "id,github,group\n1,y,\n2,x-y,\n3,p,Group 2\n4,q,Group 2\n")
    desk.run("batch", "a1", desk.write("clones", files), "--roster", roster)
    assert desk.scores() == {"1": "missing", "ml-a1-x-y": 10, "3": 6, "4": 6}
    assert len(desk.graded) == 2


def test_a_moodle_team_number_is_not_a_participant(desk):
    files = desk.under("Red_2_assignsubmission_file/", desk.right)
    desk.run("batch", "a1", desk.write("all", files))
    desk.run("adjust", "a1", "Red", "--bonus", "-1", "--reason", "no report")
    roster = "Identifier,Group,Grade\nParticipant 1,Red,\nParticipant 2,Blue,\nParticipant 3,Red,"
    desk.run("batch", "a1", "all", "--roster", desk.file("roster.csv", roster))
    assert desk.scores() == {"1": 9, "2": "missing", "3": 9}


def test_a_canvas_team_is_filed_under_one_member(desk):
    roster = desk.file(
        "roster.csv", "Student,ID,SIS Login ID,Group\nA,4001,a,Team 1\nB,4002,b,Team 1\nC,4003,c,"
    )
    desk.run("batch", "a1", desk.write("all", desk.under("team1_4002_901_", desk.right)), "--roster", roster)
    assert desk.scores() == {"4001": 10, "4002": 10, "4003": "missing"}


def test_a_folder_named_like_a_group_is_still_one_students(desk):
    roster = desk.file("roster.csv", "id,group\n1,1\n2,1\n")
    desk.run("batch", "a1", desk.write("class", desk.under("1/", desk.right)), "--roster", roster)
    assert desk.scores() == {"1": 10, "2": "missing"}


def test_two_kinds_of_id_are_not_confused(desk):
    files = desk.under("onestudent_4001_901_", desk.right)
    roster = desk.file("roster.csv", "id,name\n4001,Student Other\n77,Student One\n")
    desk.run("batch", "a1", desk.write("all", files), "--roster", roster)
    assert {r.name: r.score for r in desk.grades().values()} == {"Student One": 10, "Student Other": None}


def test_namesakes_are_matched_only_when_the_roster_tells_them_apart(desk):
    files = desk.under("501-88 - Student Twin - Mar 1, 2027 900 AM/", desk.right)
    files |= desk.under("503-88 - Student Three - Mar 1, 2027 900 AM/", desk.wrong)
    roster = "username,name,submission\nt1,Student Twin,\nt2,Student Twin,{}\nt3,Student Three,\n"
    out = desk.run("batch", "a1", desk.write("all", files), "--roster", desk.file("r.csv", roster.format("")))
    assert "fits two people on it (1)\n  501" in out
    assert desk.scores() == {"501": 10, "503": 6, "t1": "missing", "t2": "missing"}
    desk.run("batch", "a1", "all", "--roster", desk.file("r.csv", roster.format(501)))
    assert desk.scores() == {"501": 10, "503": 6, "t1": "missing"}


@pytest.mark.parametrize(
    "roster",
    [
        "id,name\n007,Zoë Ñ\n008,B\nTotal,\n",
        "\ufeffClass list;\r\n;\r\n Name ; ID \r\nZoë Ñ;7\r\n;\r\nB;008\r\n",
        'sep=,\nStudent ID,First name,Last name\n="007",Zoë,Ñ\n008,B,\n',
        "id\tname\r007\tZoë Ñ\r008\tB".encode("utf-16"),
        "id,name\n007,Zoë Ñ\n008,B\n008,B\n".encode("cp1252"),
    ],
)
def test_rosters_as_people_save_them(desk, roster):
    desk.run(
        "batch",
        "a1",
        desk.write("class", desk.under("007/", desk.right)),
        "--roster",
        desk.file("r.csv", roster),
    )
    assert [(r.id, r.name, r.score) for r in desk.grades().values()] == [
        ("007", "Zoë Ñ", 10),
        ("008", "B", None),
    ]


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        ("s1\ns2\n", "no header row"),
        ("id,name\ns1,A\ns1,B\n", "row 3: An earlier row also has the id 's1'"),
        ("id,name\n1.23E+11,A\n", "rounded the id"),
        ('id,name\ns1,"A\ns2,B\n', "never closed"),
        ("id,name\ns1,One, Student\n", "more cells than the header"),
        ("id,submitted\ns1,3/1/2027\n", "row 2: '3/1/2027' is not a time"),
        ("name\nA B\nA B\n", "Give each of them an id"),
        ("id\nx1\n", "Nobody on the roster"),
        (zipped({"xl/workbook.xml": ""}), "Save it from the spreadsheet as CSV"),
    ],
)
def test_a_roster_that_cannot_be_trusted_names_the_cause(desk, roster, cause):
    assert cause in desk.run("batch", "a1", desk.pair(), "--roster", desk.file("r.csv", roster), status=2)


def test_a_tar_of_the_class(desk):
    os.symlink("../s1/negate.py", Path(desk.pair(), "s2/link.py"))
    with tarfile.open("class.tar.gz", "w:gz") as archive:
        archive.add("class")
    desk.run("batch", "a1", "class.tar.gz")
    assert desk.scores() == {"s1": 10, "s2": 6}
    cut = desk.file("cut.tgz", Path("class.tar.gz").read_bytes()[:200])
    assert "Cannot read cut.tgz" in desk.run("batch", "a1", cut, status=2)
