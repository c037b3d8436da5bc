"""Teams, anonymous work, and what Moodle's worksheet says."""

import pytest

CANVAS = "Student,ID,SIS Login ID,Section,a1_week (7){}\n"
POLICY = "--due", "2027-03-01 23:59 Europe/London", "--late-penalty", "10"


def batch(desk, files, roster, *options, status=0):
    arguments = desk.write("all", files), "--roster", desk.file("r.csv", roster), *options
    return " ".join(desk.run("batch", "a1", *arguments, status=status).split())


@pytest.mark.parametrize(
    ("theirs", "other"),
    [("1-11", "11-1"), ("1.11", "11.1"), ("A-BC", "AB-C"), ("C", "C++"), ("🐍", "🦀"), ("कल", "काल")],
)
@pytest.mark.parametrize(
    "folder", ["{}/", "{}_7_assignsubmission_file/", "7-88 - {} - A B - Mar 1, 2027 900 AM/"]
)
def test_a_team_does_not_get_the_work_of_one_with_a_like_name(desk, theirs, other, folder):
    batch(
        desk,
        desk.under(folder.format(theirs), desk.right),
        f"id,group\ns1,{theirs}\ns2,{theirs}\ns3,{other}\n",
    )
    assert desk.scores() == {"s1": 10, "s2": 10, "s3": "missing"}


def test_nor_when_the_roster_has_only_the_other_team(desk):
    batch(desk, desk.under("1-11/", desk.right) | desk.under("s2/", desk.wrong), "id,group\ns1,11-1\ns2,\n")
    assert desk.scores() == {"1-11": 10, "s1": "missing", "s2": 6}


def test_canvas_drops_the_hyphen_but_names_a_member(desk):
    rows = "".join(f"S {n},100{n},s{n},S,,Team {team}\n" for n, team in enumerate(["1-11", "1-11", "11-1"]))
    batch(desk, desk.under("team111_1001_901_", desk.right), CANVAS.format(",Group") + rows)
    assert desk.scores() == {"1000": 10, "1001": 10, "1002": "missing"}


def test_a_canvas_team_waits_for_a_list_of_its_members(desk):
    files = desk.under("team1_1001_901_", desk.right) | desk.under("threestudent_1003_902_", desk.wrong)
    rows = "Student One,1001,s1,S,\nStudent Two,1002,s2,S,\nStudent Three,1003,s3,S,\n"
    assert "a 'group' column (1) team1, filed under 1001" in batch(desk, files, CANVAS.format("") + rows)
    groups = "name,canvas_user_id,user_id,group_name\nStudent One,1001,a,Team 1\nStudent Two,1002,b,Team 1\n"
    assert "'group' column" not in batch(desk, files, groups)
    assert desk.scores() == {"1001": 10, "1002": 10, "1003": 6}


def test_marks_for_anonymous_work_follow_it_when_the_names_are_shown(desk):
    files = desk.under("anon_aB3dE_901_", desk.wrong) | desk.under("LATE_anon_Zx9Qk_902_", desk.wrong)
    roster = CANVAS.format("") + "Student One,1001,s1,S,\nStudent Two,1002,s2,S,\n"
    assert "The download is anonymous" in batch(desk, files, roster, status=2)
    desk.run("batch", "a1", "all")
    desk.run("adjust", "a1", "Zx9Qk", "-q", "negate", "--score", "1", "--reason", "close")
    assert "The download is anonymous" in desk.run("export", "--sheet", "r.csv", status=2)
    named = desk.under("onestudent_1001_901_", desk.wrong) | desk.under(
        "twostudent_LATE_1002_902_", desk.wrong
    )
    desk.run("batch", "a1", desk.write("named", named))
    assert desk.scores() == {"1001": 6, "1002": 7}


def test_moodle_teams_with_hyphens_and_the_default_group(desk):
    files = desk.under("Lab 1 - Team A_7_assignsubmission_file/", desk.right)
    files |= desk.under("Lab 1 - Team B_8_assignsubmission_file/", desk.wrong)
    files |= desk.under("Default group_assignsubmission_file_", desk.right)
    groups = ["Lab 1 - Team A", "Lab 1 - Team A", "Lab 1 - Team B", "Default group", "Lab 1"]
    batch(
        desk,
        files,
        "Identifier,Group,Grade\n" + "".join(f"Participant {n},{g},\n" for n, g in enumerate(groups, 5)),
    )
    assert desk.scores() == {"5": 10, "6": 10, "7": 6, "8": 10, "9": "missing"}


def test_a_moodle_teams_number_is_nobodys_when_the_sheet_has_no_groups(desk):
    files, sheet = desk.under("Red_7_assignsubmission_file/", desk.right), "Identifier,Full name,Grade\n"
    assert "a 'group' column" in batch(desk, files, sheet + "Participant 7,Student Seven,\n", status=2)


@pytest.mark.parametrize("titles", ["ID,Vollständiger Name,Bewertung", "Identifiant,Nom complet,Note"])
def test_a_worksheet_in_another_language(desk, titles):
    files = desk.under("Student One_501_assignsubmission_file/", desk.right)
    assert "another language" in batch(desk, files, f"{titles}\nTeilnehmer/in501,Student One,\n", status=2)
    desk.run("batch", "a1", "all")
    assert "another language" in desk.run("export", "--sheet", "r.csv", status=2)


def test_moodles_own_dates_and_drafts(desk):
    def march(day):
        return f"Monday, {day} March 2027, 11:59 PM"

    rows = [  # the status, the due date and the day of submission
        ("Submitted for grading", march(1), 2),
        (f"Submitted for grading - Extension granted until: {march(5)}", march(1), 6),
        ("Submitted for grading", march(5), 4),
        ("Draft (not submitted)", march(1), 1),
        ("Submitted for grading", "Friday, 26 February 2027, 11:59 PM", 1),
    ]
    sheet, files = "Identifier,Status,Due date,Grade,Last modified (submission)\n", {}
    for id, (status, due, day) in enumerate(rows, 1):
        sheet += f'Participant {id},"{status}","{due}",,"{march(day)}"\n'
        files |= desk.under(f"Participant_{id}_assignsubmission_file/", desk.right)
    assert "4 (Participant): it is a draft" in batch(desk, files, sheet, *POLICY)
    assert desk.scores() == {"1": 9, "2": 9, "3": 10, "4": "needs_review", "5": 7}

    desk.run("adjust", "a1", "4", "--submitted", "2027-03-01", "--reason", "forgot to press the button")
    desk.run("adjust", "a1", "3", "--due", "2027-03-02", "--reason", "as agreed")
    desk.run("batch", "a1", "all", "--due", "2027-03-06 Europe/London")
    assert desk.scores() == {"1": 10, "2": 10, "3": 8, "4": 10, "5": 7}


def moodle(desk, files, day=None, status="Submitted", *options):
    download = desk.write(f"d{len(str(files))}", desk.under("A B_1_assignsubmission_file/", files))
    titles = "Identifier,Full name,Status,Grade,Last modified (submission)\n"
    sheet = desk.file("w.csv", f"{titles}Participant 1,A B,{status},,{day} March 2027 9:00 AM\n")
    desk.run("batch", "a1", download, *(("--roster", sheet) if day else ()), *POLICY, *options)
    return desk.scores()["1"]


def test_an_older_worksheet_changes_nothing(desk):
    assert moodle(desk, desk.right, 3, "Extension granted until: 2 March 2027 11:59 PM") == 9
    assert moodle(desk, desk.right, 1) == 9
    assert moodle(desk, desk.right, 1, "Submitted", "--replace") == 10


def test_a_newer_worksheet_shows_that_the_download_is_stale(desk):
    assert moodle(desk, desk.wrong, 1) == 6
    assert moodle(desk, desk.wrong, 3) == moodle(desk, desk.wrong) == "needs_review"
    assert moodle(desk, desk.right, 3) == 8
    assert moodle(desk, desk.right, 4) == "needs_review"
    desk.run("adjust", "a1", "1", "--submitted", "2027-03-04", "--reason", "saved again")
    assert desk.scores() == {"1": 7}


@pytest.mark.parametrize(
    ("status", "score"), [("Draft", "needs_review"), ("Extension granted until: 2 March 2027 11:59 PM", 9)]
)
def test_a_plain_roster_withdraws_nothing_that_the_worksheet_said(desk, status, score):
    assert moodle(desk, desk.right, 3, status) == score
    assert (
        moodle(desk, desk.right, None, "", "--roster", desk.file("r.csv", "name,email\nA B,a@b.c\n")) == score
    )
    assert moodle(desk, desk.right) == score


@pytest.mark.parametrize(
    ("marks", "score"),
    [
        ("Team 1,negate,3,", 9),
        ("team-1,,,1", 7),
        ("s1,,,1", 6),
        ("s1,negate,3,", "needs_review"),
        ("s1,,5,\ns2,,8,", "needs_review"),
    ],
)
def test_a_member_who_is_listed_later_has_the_teams_marks(desk, marks, score):
    files, roster = desk.under("team-1/", desk.wrong) | desk.under("team-2/", desk.wrong), "id,group\n"
    roster += "s1,Team 1\ns2,Team 1\ns4,Team 2\n"
    batch(desk, files, roster)
    sheet = desk.file("a.csv", f"student,question,score,bonus\n{marks}\n")
    desk.run("adjust", "a1", "--csv", sheet, "--reason", "appeal")
    before = desk.scores()
    for _ in range(2):
        batch(desk, files, roster + "s3,Team 1\ns5,Team 2\n")
        assert desk.scores() == before | {"s3": score, "s5": 6}


def test_a_team_is_adjusted_in_one_command(desk):
    batch(desk, desk.under("team-1/", desk.wrong), "id,group\ns1,Team 1\ns2,Team 1\n")
    desk.run("adjust", "a1", "team-1", "--bonus", "1", "--reason", "appeal")
    assert desk.scores() == {"s1": 7, "s2": 7}
