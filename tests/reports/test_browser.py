import re

import pytest

from grader.gradebook.marks import Adjustment
from grader.report.pages import write_feedback
from grader.report.similar import write_similar
from grader.report.staff import write_report

MARKUP = """</script></title></pre>"'><img src=x onerror=alert(1)><!--<script>&amp; {{ 7 * 7 }} Юля 🙂"""
CODE = "def spread(x):\n    total = sum((v - x.mean()) ** 2 for v in x)\n\n    return total / (x.size - 1)"


@pytest.fixture
def page(klass, visit):
    wrong = {
        "behaviour": "a",
        "mistake": "no root",
        "hint": "Units?",
        "test": {"message": "yours 4, expected 2"},
    }
    klass.add("s1", student={"name": "Zoë Example"})
    klass.add("s2", 3, files={"a.py": "", "stats.py": CODE}, location="stats.py:4", **wrong)
    klass.add("s10", 3, **wrong)
    notebook = {"work.ipynb": {1: "import os", 4: CODE}}
    klass.add("s3", 0, notebooks=notebook, behaviour="b", location="work.ipynb, cell 4, line 2")
    klass.add("s4", 0, status="needs_review", message="Two files could be stats.py.")
    klass.enrol("s5")
    return visit(write_report(klass.book, klass.overview))


def listed(page):
    return page.locator("tbody button > :first-child").all_inner_texts()


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_figures_are_right_and_each_leads_to_its_students(page):
    assert words(page, ".figures") == "6 Students 7 Median 7 Mean 1 To review 1 Missing 0 Late"
    assert words(page, ".rate >> nth=1") == "spread 25% 3.0 / 6"
    assert words(page, "#groups summary") == "2 spread no root"
    assert "Two files could be stats.py." in words(page, "#review")
    for button, students in {
        "#mistakes .item": ["s2", "s10"],
        ".rate >> nth=1": ["s2", "s3", "s4", "s10"],
        ".histogram button >> nth=8": ["s3"],
        "#review .item": ["s4"],
        ".figures .missing": ["s5"],
        "#chosen": ["s2", "s3", "s4", "s5", "s10", "Zoë Example"],
    }.items():
        page.press(button, "Enter")
        assert listed(page) == students


def test_sort_search_and_read_by_keyboard(page):
    page.press("[data-sort=score]", "Enter")
    assert listed(page) == ["s3", "s2", "s10", "Zoë Example", "s4", "s5"]
    press(page, "Enter")
    assert listed(page) == ["Zoë Example", "s2", "s10", "s3", "s4", "s5"]
    press(page, "/", *"ZOE")
    assert listed(page) == ["Zoë Example"]
    press(page, *["Backspace"] * 3, "Enter", "ArrowDown", "Enter")
    assert words(page, "#who") == "s2"
    assert "yours 4, expected 2" in words(page, "#result")
    assert page.locator("#code [data-line]").all_text_contents() == CODE.split("\n")
    assert words(page, ".here") == "return total / (x.size - 1)"
    press(page, "n", "n")
    assert words(page, ".here").startswith("total = ")
    press(page, "n", "n", "n")
    assert words(page, "#result") == "No submission Due 2027-03-01 23:59 UTC"
    press(page, "p", "Escape")
    page.wait_for_selector("tbody button:focus:has-text('s4')")


def test_back_and_reload_return_to_the_view(page):
    page.press("#mistakes .item", "Enter")
    press(page, "Enter", "n")
    page.reload()
    assert (words(page, "#who"), listed(page)) == ("s10", ["s2", "s10"])
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    assert words(page, "#chosen") == "spread: no root ✕"
    page.go_back()
    page.wait_for_selector("#chosen", state="hidden")
    assert len(listed(page)) == 6
    assert re.search(r"written \d{4}-\d\d-\d\d \d\d:\d\d UTC", words(page, ".eyebrow"))


def test_search_finds_questions_and_names_typed_without_their_accents(klass, visit):
    klass.add("a", 3, student={"name": "Łø Straße-Đương"})
    klass.add("b")
    klass.enrol()
    page = visit(write_report(klass.book, klass.overview))
    for typed in "lo strasse duong", "ŁØ", "spread":
        page.fill("#search", typed)
        assert listed(page) == ["Łø Straße-Đương"]


def test_one_comment_is_saved_for_a_whole_group_after_any_personal_one(page, visit, klass, cli):
    klass.book.adjust(
        "week1", [("s2", Adjustment(kind="comment", question="spread", value="Hi.", reason="r"))]
    )
    visit(write_report(klass.book, klass.overview))
    page.press("#groups summary", "Enter")
    page.fill("#groups input", 'Take the "root", n/a.')
    with page.expect_download() as download:
        press(page, "Enter")
    download.value.save_as(sheet := klass.book.folder / "comments.csv")
    assert cli("adjust", "week1", "--csv", sheet, "--out", klass.book.folder).returncode == 0
    comments = {record.id: record.comments for record in klass.book.grades(klass.overview) if record.comments}
    assert comments == {
        "s10": {"spread": 'Take the "root", n/a.'},
        "s2": {"spread": 'Hi.\n\nTake the "root", n/a.'},
    }


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_students_text_stays_text_on_every_page(klass, visit):
    test = dict.fromkeys(["title", "message", "printed", "location"], MARKUP)
    question = dict.fromkeys(["hint", "mistake", "behaviour", "message", "location"], MARKUP)
    files = {MARKUP: f"{CODE}  # {MARKUP}"}
    for id in f"1{MARKUP}", f"2{MARKUP}":
        klass.add(id, 1, files=files, student={"name": MARKUP, "group": MARKUP}, test=test, **question)
        klass.book.adjust("week1", [(id, Adjustment(kind="comment", value=MARKUP, reason=MARKUP))])
    page = visit(write_feedback(klass.book.folder, klass.overview, klass.enrol())[0])
    assert page.title().endswith(MARKUP)
    assert (page.text_content("main").count(MARKUP), page.locator("img, script").count()) == (9, 0)

    visit(write_similar(klass.book, klass.overview, {}, 5)[0])
    assert page.locator("mark").last.text_content().endswith(MARKUP)
    assert page.locator("img, script").count() == 0

    visit(write_report(klass.book, klass.overview))
    assert listed(page) == [MARKUP, MARKUP]
    page.click("tbody button")
    assert page.text_content("#code").endswith(MARKUP)
    assert page.text_content("#result").count(MARKUP) == 9
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_large_class_is_drawn_a_page_at_a_time(klass, visit):
    with klass.book.transaction():
        for n in range(2000):
            klass.add(f"s{n:04}", n % 7, files={"stats.py": f"# {n}\n\n" + "x = 1\n" * 1000})
    klass.enrol()
    report = write_report(klass.book, klass.overview)
    assert report.stat().st_size < 1_000_000  # of 12 MB of code
    page = visit(report)
    assert (len(listed(page)), words(page, "#count")) == (100, "2,000 of 2,000")
    page.press("#more", "Enter")
    assert (len(listed(page)), words(page, ":focus")) == (200, "s0100")
    page.fill("#search", "s1999")
    assert listed(page) == ["s1999"]
