"""What a mark is worth, and what it survives, through the requests that the page makes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader.cli import main
from grader.gradebook import open_gradebook


@pytest.fixture
def run(root, monkeypatch, capsys):
    monkeypatch.chdir(root)

    def run(*arguments, status=0):
        code, printed = main(list(arguments)), "".join(capsys.readouterr())
        assert code == status, printed
        return printed

    return run


def add(seat, text, points):
    seat.give(item := seat.ask("rubric", text=text, points=points)["item"])
    return item


def test_a_rubric_of_deductions_counts_down_and_a_later_credit_does_not_turn_it_round(app):
    seat = app.seat("report")
    seat.open("essay")
    add(seat, "No labels", "−1,5")
    seat.open("blank")
    add(seat, "Unreadable", "-9")
    seat.open("notebook")
    add(seat, "Insight", "+1")
    assert app.scores("report") == {"essay": 1.5, "blank": 0, "notebook": 3}
    seat.edit("score", "2")
    assert app.scores("report")["notebook"] == 2
    assert "from 0 to 3" in seat.edit("score", "4")["problem"]


def test_items_add_to_the_tests_score_but_do_not_stand_in_for_one(app):
    seat = app.seat("centre")
    assert seat.ask("next")["key"] == app.key("prose-only")
    item = add(seat, "Right idea", "0.5")
    seat.open("copy-1")
    seat.give(item)
    assert (app.scores("centre")["copy-1"], "prose-only" in app.scores("centre")) == (1.5, False)


def test_a_comment_alone_or_a_removed_item_is_no_mark(app):
    seat = app.seat("report")
    seat.open("essay")
    seat.edit("comment", "Hm.")
    assert app.scores("report") == {}
    made = seat.ask("rubric", text="Fine", points="3")
    seat.give(made["item"])
    seat.ask("rubric", item=made["item"], text="", seen=made["number"])
    assert app.scores("report") == {} and "Fine" not in app.feedback("essay")
    assert "was removed" in seat.give(made["item"])["problem"]


def test_a_group_mark_spares_what_is_marked_or_open_and_keeps_a_personal_comment(app):
    seat, other = app.seat("centre"), app.seat("centre", "Second")
    keys = [app.key(id) for id in ("copy-2", "copy-3", "essay")]
    seat.open("copy-2")
    seat.edit("comment", "See me. Which axis? Not that.")
    seat.open("copy-1")
    assert "Mark this answer first" in seat.ask("share", likeness="behaviour", keys=keys)["problem"]
    seat.edit("score", "0.5")
    seat.edit("comment", "Which axis?")
    other.open("copy-3")
    undo = seat.ask("share", likeness="behaviour", keys=keys)["undo"]
    assert [app.scores("centre")[id] for id in ("copy-2", "copy-3", "essay")] == [0.5, 1, 2]
    assert app.grades()["copy-2"].comments == {"centre": "See me. Which axis? Not that.\n\nWhich axis?"}
    seat.ask("undo", **undo)
    assert (app.scores("centre")["copy-2"], app.grades()["copy-2"].comments) == (
        1,
        {"centre": "See me. Which axis? Not that."},
    )
    other.edit("score", "0")
    other.ask("leave")
    seat.ask("share", likeness="behaviour", keys=keys)
    assert [app.scores("centre")[id] for id in ("copy-2", "copy-3")] == [0.5, 0]


def test_markers_who_ask_at_once_are_given_different_answers(app, monkeypatch):
    seats = [app.seat("why", f"Marker {number}") for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        keys = list(threads.map(lambda seat: seat.ask("next")["key"], seats))
    assert sorted(keys) == sorted(["", *map(app.key, app.grades())])
    idle, busy = seats[keys.index("")], seats[keys.index(app.key("essay"))]
    monkeypatch.setattr("grader.gradebook.markers.CLAIM_SECONDS", 0)
    busy.ask("hold")  # and then the laptop is shut
    assert idle.ask("next")["key"] == app.key("essay")


def test_nobody_overwrites_or_undoes_anothers_edit(app):
    first, second = app.seat("why", "First"), app.seat("why", "Second")
    first.open("essay")
    undo = first.edit("score", "1")["undo"]
    second.open("essay")
    second.edit("score", "2")
    assert "Second changed this mark" in first.edit("score", "3")["problem"]
    assert "Second has changed that mark since" in first.ask("undo", **undo)["problem"]
    made = first.ask("rubric", text="Clear", points="1")
    wanted = {"item": made["item"], "seen": made["number"], "text": "Clear"}
    second.ask("rubric", points="2", **wanted)
    assert "Second changed it to “Clear” (2)" in first.ask("rubric", points="3", **wanted)["problem"]
    assert app.scores("why") == {"essay": 2}


@pytest.mark.parametrize("row", ["essay,why,1,", "copy-1,why,1,", "essay,why,,Vague."])
def test_a_sheet_does_not_replace_a_mark_unasked(app, run, row):
    seat = app.seat("why", "First")
    seat.open("copy-1")
    seat.edit("score", "3")
    seat.open("essay")
    seat.give(app.items("why")[0])
    seat.edit("comment", "Good.")
    app.write(app.root, {"marks.csv": f"student,question,score,comment\nblank,why,0,\n{row}\nTotal,,1,\n"})
    command, before = ["adjust", "a1", "--csv", "marks.csv", "--reason", "paper"], app.grades()
    assert "from First" in run(*command, status=2)
    assert app.grades() == before
    assert "2 adjustments recorded" in run(*command, "--replace")
    assert "<b>0</b> / 4" in seat.open("blank")["panel"]  # the app sees it at once


def test_a_page_that_cannot_be_written_costs_no_mark(app):
    (page := app.root / "grades/feedback/a1_tiny/essay.html").unlink()
    page.mkdir()
    (seat := app.seat("why")).open("essay")
    assert seat.edit("score", "3")["warning"].startswith("Stored, but")
    assert app.scores("why") == {"essay": 3}


def test_a_team_is_marked_once(app):
    with open_gradebook(app.root / "grades") as book:
        students = {student.id: student for student in book.students("a1_tiny")}
        for field in "work", "fingerprint":
            setattr(students["blank"], field, getattr(students["essay"], field))
        book.enrol(book.overview(), list(students.values()), {})
    seat = app.seat("why")
    assert "a team of 2" in seat.open("essay")["panel"]
    assert "1 of 6 marked" in seat.edit("score", "3")["panel"]
    assert app.scores("why") == {"blank": 3, "essay": 3}


def test_marks_survive_a_regrade_and_follow_the_manifest_and_a_new_id(app, run):
    for student in "blank", "copy-1", "copy-2", "copy-3", "notebook":
        (app.root / "class" / student).rename(app.root / student)
    seat, manifest = app.seat("why"), app.root / "solutions/a1_tiny/assignment.toml"
    seat.open("essay")
    for item in app.items("why")[:2]:
        seat.give(item)
    add(seat, "Typos", "-0.5")
    edited = (
        manifest.read_text().replace('zero", points = 2', 'zero", points = 1').replace('"why"', '"reason"')
    )
    manifest.write_text(edited.replace("Links this", "Ties this"))
    assert "grader mark" in run("batch", "a1", "class", "--prune", "--jobs", "1")
    run("adjust", "a1", "--move", "why", "reason")
    assert app.scores("reason") == {"essay": 2.5}
    assert len(app.items("reason")) == 5  # the manifest's three, the one reworded there, and the new one
    assert "Links this" in app.feedback("essay")
    assert "item 'Typos': given" in run("adjust", "a1", "essay")


def test_a_mark_survives_a_kill_and_is_in_the_export(root, connect, run):
    command = [sys.executable, "-m", "grader", "mark", "a1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:") and link.endswith("/assignments/a1_tiny/")
            app = connect(link.removesuffix("assignments/a1_tiny/"))
            port = link.split("/")[2].partition(":")[2]
            assert f"Cannot use port {port}" in run("mark", "--port", port, status=2)
            for question, score in {"why": "3", "report": "1.5"}.items():
                (seat := app.seat(question)).open("essay")
                seat.edit("score", score)
        finally:
            process.kill()
    assert "essay,,graded,14.5,17" in run("export", "--to", "-")
    assert "<b>14.5</b> / 17" in app.feedback("essay")
