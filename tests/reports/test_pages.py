import re
import subprocess
import sys
from datetime import datetime, timezone

from grader.gradebook.marks import Adjustment
from grader.report.pages import feedback_path, remove_other_feedback, write_feedback
from grader.report.similar import write_similar
from grader.report.staff import ClassSummary, write_report

CODE = "def spread(x):\n    return (sum((v - x.mean()) ** 2 for v in x) / (x.size - 1)) ** 0.5\n"


def words(page):
    return " ".join(re.sub(r"<.*?>", " ", page).split())


def feedback(klass, *missing):
    return write_feedback(klass.book.folder, klass.overview, klass.enrol(*missing))


def test_every_id_has_its_own_page_inside_the_folder(tmp_path):
    ids = ["ab", "AB", "a b", "a-b", "../ab", "..", "con", "Юля", "Оля", "x" * 300, "x" * 301, ""]
    paths = [feedback_path(tmp_path, "week1", id) for id in ids]
    assert {path.parent for path in paths} == {tmp_path / "feedback" / "week1"}
    assert len({path.name.lower() for path in paths}) == len(ids)
    assert paths[0].name == "ab.html"
    assert all(len(path.name) < 100 and path.stem != "con" for path in paths)


def test_feedback_explains_the_score_and_keeps_staff_reasons_back(klass):
    klass.add(
        "late", 3, student={"submitted_at": datetime(2027, 3, 2, 2, 4, tzinfo=timezone.utc)}, hint="Root?"
    )
    comment = Adjustment(
        kind="comment", question="spread", value="Nearly.", reason="staff-only reason", submission="late"
    )
    klass.book.adjust("week1", [("late", comment)])
    absent, late = (path.read_text("utf-8") for path in feedback(klass, "absent"))
    assert "<b>6.3</b> / 10" in late
    for shown in [
        "From the questions 7 Late penalty 10% of 7 for each day begun, and this was 2 h 5 min late −0.7",
        "Final score 6.3 Due 2027-03-01 23:59 UTC Submitted 2027-03-02 02:04 UTC",
        "◐ spread 3 / 6 Staff comment Nearly. Hint Root?",
    ]:
        assert shown in words(late)
    assert "staff-only reason" not in late
    assert "No submission" in absent


def test_a_comment_on_earlier_work_says_so_and_holds_back_no_score(klass):
    klass.add("a")
    made = [
        Adjustment(kind="comment", question=id, value="Hm.", reason="r", submission="old")
        for id in ("", "mean")
    ]
    klass.book.adjust("week1", [("a", comment) for comment in made])
    page = words(feedback(klass)[0].read_text("utf-8"))
    assert page.count("an earlier version") == 2 and "10 / 10" in page


def test_cases_that_end_alike_share_a_line(klass):
    klass.add("a", 0, cases=3)
    page = feedback(klass)[0].read_text("utf-8")
    assert page.count("Is right.") == 1
    assert "3 cases" in page


def test_work_under_review_shows_no_total(klass):
    klass.add("unsure", 0, status="grader_error")
    page = feedback(klass)[0].read_text("utf-8")
    assert "Awaiting review" in page
    assert "</b> / 10" not in page and "<b>0</b>" not in page


def test_only_pages_that_changed_or_were_damaged_are_written_again(klass):
    for id in "abcd":
        klass.add(id)
    paths = feedback(klass)
    for path in paths:
        path.write_bytes(b"old" + path.read_bytes())
    klass.book.adjust("week1", [("b", Adjustment(kind="bonus", value="1", reason="found a typo"))])
    paths[2].write_bytes(paths[2].read_bytes()[:2000])
    paths[3].unlink()
    assert [path.read_bytes().startswith(b"old") for path in feedback(klass)] == [True, False, False, False]
    assert "<b>11</b> / 10" in paths[1].read_text("utf-8")


def test_importing_pages_loads_no_template_engine():
    code = "import sys, grader.report.pages; print('jinja2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_former_students_page_is_removed_and_other_files_stay(klass):
    klass.add("stays")
    folder = feedback(klass, "left")[0].parent
    (folder / "notes.html").write_text("mine")
    remove_other_feedback(feedback(klass))
    assert sorted(path.name for path in folder.iterdir()) == ["notes.html", "stays.html"]


def test_summary_leaves_missing_and_unsettled_work_out_of_the_scores(klass):
    for id, spread in {"a": 6, "b": 0, "c": 3, "d": 2.9}.items():
        klass.add(id, spread)
    klass.add("e", 0, status="grader_error", behaviour="x")
    summary = ClassSummary(klass.overview)
    for record in klass.enrol("f"):
        summary.add(record, {})
    assert {label: rows for label, rows in summary.histogram() if rows} == {
        "4 to under 4.5": [1],
        "6.5 to under 7": [3],
        "7 to under 7.5": [2],
        "9.5 or more": [0],
    }
    assert summary.questions["spread"].outcomes == {"passed": 1, "failed": 1, "partial": 2, "needs_review": 1}
    assert summary.questions["spread"].scores == [6, 0, 3, 2.9]
    assert summary.behaviours == {}


def test_a_class_with_no_final_score_still_has_its_pages(klass):
    klass.enrol("absent")
    assert "Nobody needs review" in write_report(klass.book, klass.overview).read_text("utf-8")
    assert write_similar(klass.book, klass.overview, {}, 5)[1] == []
    klass.add("unmarked", 0, status="needs_review", manual=True)
    klass.enrol()
    assert "<b>4</b> Median so far" in write_report(klass.book, klass.overview).read_text("utf-8")


def test_members_of_a_group_are_not_paired_with_each_other(klass):
    for id, work in {"a": "team", "b": "team", "c": "alone"}.items():
        klass.add(id, files={"stats.py": CODE}, student={"work": work})
    klass.enrol()
    assert write_similar(klass.book, klass.overview, {}, 5)[1][0].members == ["a", "c"]


def test_the_similar_page_says_what_it_leaves_out(klass):
    for id in "abcde":
        klass.add(id, files={"stats.py": CODE})
    for id in "fg":
        klass.add(
            id, files={"stats.py": "def spread(x):\n    return [max(a, -a) / 7 for a in x[1:] if a % 2]"}
        )
    klass.enrol()
    page = words(write_similar(klass.book, klass.overview, {}, 1)[0].read_text("utf-8"))
    for shown in "A group of 5", "1 more pair in this group", "Not shown: 1 more pair or group":
        assert shown in page


def test_only_staff_are_told_which_points_are_not_sealed(klass):
    klass.add("a")
    klass.enrol()
    assert "sealed" not in write_report(klass.book, klass.overview).read_text("utf-8")
    klass.add("b", sealed=False)
    assert "sealed" not in feedback(klass)[1].read_text("utf-8")
    page = words(write_report(klass.book, klass.overview).read_text("utf-8"))
    assert "4 of 10 points are sealed" in page and "spread not sealed" in page
