import subprocess
import sys
from datetime import datetime, timezone

from grader.gradebook.grades import Adjustment
from grader.report.pages import feedback_path, remove_other_feedback, write_feedback
from grader.report.similar import write_similar
from grader.report.staff import ClassSummary, write_report

CODE = "def spread(x):\n    return (sum((v - x.mean()) ** 2 for v in x) / (x.size - 1)) ** 0.5\n"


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
    comment = Adjustment(kind="comment", question="spread", value="Nearly.", reason="staff-only reason")
    klass.book.adjust("week1", [("late", comment)])
    absent, late = (path.read_text("utf-8") for path in feedback(klass, "absent"))
    for shown in "<b>6.3</b> / 10", "7 from the questions", "−0.7 late", "2 h 5 min late", "Root?", "Nearly.":
        assert shown in late
    assert "staff-only reason" not in late
    assert "No submission" in absent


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
    assert write_similar(klass.book, klass.overview, {}, 5)[1] == [(1, "a", "c")]
