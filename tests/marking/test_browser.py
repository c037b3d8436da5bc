"""A class is marked in Chromium, by keyboard, as staff would."""

import json

import pytest

from grader.course import answer_cells
from grader.gradebook import open_gradebook


class Tab:
    def __init__(self, page):
        self.page = page

    def go(self, url):
        self.page.goto("about:blank")
        self.page.goto(url)
        return self.press()

    def press(self, *keys):
        """With no pause between them, and then wait until all that they asked for is done."""
        for key in keys:
            self.page.keyboard.press(key)
        self.page.wait_for_selector("body[aria-busy=false]")
        return self

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())


@pytest.fixture
def open_tab(browser, app):
    """The test fails if a page throws, breaks the content policy, or asks for anything but the app."""
    contexts, faults = [], []

    def open_tab(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", faults.append)
        page.on(
            "dialog",
            lambda dialog: dialog.accept() if dialog.type == "beforeunload" else faults.append(dialog),
        )
        page.on("console", lambda message: "status of 400" in message.text or faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(app.link[:-33]) or faults.append(sent.url))
        return Tab(page)

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []


def replace_files(app, student, files):
    """As `batch` does with work that is handed in again, without the grading."""
    with open_gradebook(app.root / "grades") as book:
        students = book.students("a1_tiny")
        work, graded = book.submission("a1_tiny", student), book.graded("a1_tiny", student)
        work.originals |= {name: text.encode() for name, text in files.items()}
        work.files |= {name: text for name, text in files.items() if name.endswith(".py")}
        graded.fingerprint = next(s for s in students if s.id == student).fingerprint = work.digest()
        book.save("a1_tiny", work, graded)
        book.enrol(book.overview(), students, {})


@pytest.mark.parametrize(("scheme", "ink"), [("light", "rgb(28, 31, 36)"), ("dark", "rgb(232, 234, 237)")])
def test_a_class_is_marked_at_two_keys_an_answer(app, open_tab, scheme, ink):
    tab = open_tab(color_scheme=scheme)
    tab.page.goto(app.url())
    tab.page.click("#manual .button")
    tab.press()
    assert tab.page.evaluate("getComputedStyle(document.querySelector('#given')).color") == ink
    keys = {
        "makes the mean zero": "1gn",
        "After centring": "12n",
        "rounder": "2n",
        "words": "3n",
        "No answer": "3n",
    }
    while not tab.page.is_visible("#done"):
        tab.press(*keys.pop(next(words for words in keys if words in tab.text("#given"))))
    copies = dict.fromkeys(["copy-1", "copy-2", "copy-3"], 2)
    assert app.scores("why") == copies | {"essay": 4, "notebook": 2, "prose-only": 0, "blank": 0}
    assert "Links this to conditioning" in app.feedback("notebook")
    tab.page.click("text=Other questions")
    assert "why 4 pt 7 of 7 owner 7" in tab.text("#manual")
    for label, shown in {
        "History": "owner gave",
        "Similar code": "A group of 6",
        "Class report": "To review",
    }.items():
        tab.page.click(f".tabs >> text={label}")
        tab.page.wait_for_selector(f"main:has-text('{shown}')")
    tab.page.click("#groups summary")
    tab.page.click("text=Mark this group")
    assert "Same mark for 2 failing the same way" in tab.press().text("#panel")


def test_every_form_of_answer_is_shown_and_no_name(app, open_tab):
    tab = open_tab().go(app.url("why", "essay"))
    assert [tab.page.locator(f"#given {part}").count() for part in ("mfrac", "table", ".prose img")] == [
        2,
        1,
        1,
    ]
    tab.go(app.url("why", "notebook"))
    assert tab.page.evaluate("document.querySelector('#given img').naturalWidth") == 420
    assert "Own Name" not in tab.page.text_content("body")
    assert (tab.press("w").text("#who"), tab.text(".source")) == ("notebook w", "Own Name.ipynb")
    assert "as it was handed out" in tab.go(app.url("why", "blank")).text("#missing")
    tab.page.click(".file summary:has-text('report.pdf')")
    tab.page.wait_for_selector("text=This PDF could not be drawn")
    tab.go(app.url("report", "essay"))
    tab.page.locator("figure >> nth=2").scroll_into_view_if_needed()
    tab.page.wait_for_selector("text=Page 4 of 4")


def test_a_picture_that_no_answer_names_is_shown_and_sets_the_answer_apart(app, open_tab):
    replace_files(app, "copy-1", {"Figure_1.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>"})
    tab = open_tab().go(app.url("why", "copy-1"))
    tab.page.wait_for_selector("#files img")
    assert tab.page.is_visible("#unclaimed") and "identical" not in tab.text("#panel")


def test_items_comments_and_undo(app, open_tab):
    tab = open_tab().go(app.url("centre", "copy-1"))
    assert tab.text(".asked >> nth=0") == "13 def centre(x):" and "one mean for all" in tab.text("#tests")
    tab.page.click(".asked .number >> nth=3")
    tab.press(*"Axis 0?", "Enter", "a", *"Close", "Tab", *"0.5", "Enter").press("f", "c", *"Nice 1.", "Enter")
    assert (tab.text("#total"), app.scores("centre")["copy-3"]) == ("1.5 / 2", 1.5)
    assert all(text in app.feedback("copy-1") for text in ["axis=None)</pre>", "Axis 0?", "Nice 1.", "+0.5"])
    for points in "0.25", "-1":
        tab.page.click("[data-edit]")
        tab.page.fill("li [name=points]", points)
        tab.press("Enter")
    assert "<b>0</b> / 2" in app.feedback("copy-3")
    tab.press("n", "p")
    tab.page.reload()
    assert tab.press().page.input_value(".line-comment") == "Axis 0?"
    assert tab.press("u", "u").text("#total") == "1.5 / 2"
    tab.press("u", "u")
    assert (app.scores("centre")["copy-3"], app.grades()["copy-1"].comments) == (1, {})
    tab.press("s", "9", "Enter", "n")
    assert "from 0 to 2" in tab.text("#problem") and tab.page.input_value("#score") == "9"
    assert tab.page.url.endswith(app.key("copy-1"))


def type_ahead(tab, *keys):
    """All the keys are typed before the app gives its first reply."""
    waiting = []
    tab.page.route("**/next", lambda route: waiting.append(route), times=1)
    for key in keys:
        tab.page.keyboard.press(key)
    while not waiting:
        tab.page.wait_for_timeout(10)
    assert tab.page.evaluate("document.querySelector('#panel').inert")
    waiting[0].continue_()
    return tab.press()


def test_keys_typed_during_a_move_go_to_the_answer_that_it_leads_to(app, open_tab):
    order = sorted(app.grades(), key=app.key)
    tab = open_tab().go(app.url("why", order[0]))
    keys = "s3\nns1\nncup\b\bgood 1\nnaNeat\t0.5\n"
    type_ahead(tab, *({"\b": "Backspace", "\t": "Tab"}.get(key, key) for key in keys))
    assert app.scores("why") == {order[0]: 3, order[1]: 1, order[3]: 0.5}
    assert {id: g.comments for id, g in app.grades().items() if g.comments} == {order[2]: {"why": "good 1"}}


def test_keys_typed_after_a_move_that_fails_go_nowhere(app, open_tab):
    tab = open_tab().go(app.url("why", "essay"))
    tab.page.evaluate("performance.now = () => 0")  # so that no slowness counts as a pause in the typing
    tab.press(*"s9\nn").press(*"s2\n")
    assert (app.scores("why"), tab.text("#news")) == ({}, "The keys that you typed ahead were ignored.")
    tab.page.evaluate("performance.now = () => 1001")
    tab.press(*"s2\n")
    assert app.scores("why") == {"essay": 2}


def test_an_item_worth_nothing_gives_no_score_until_the_start_is_known(app, open_tab):
    tab = open_tab().go(app.url("report", "essay")).press(*"aCorrect\n")
    assert "choose where the count starts" in tab.text("#problem") and app.scores("report") == {}
    tab.page.click("text=Count from full marks")
    tab.press("1").go(app.url("report", "blank")).press(*"aNo labels", "Tab", *"-1\n")
    assert app.scores("report") == {"essay": 3, "blank": 2}
    tab.page.click("text=Count from zero")
    assert "none of them adds points" in tab.press().text("#start")


def test_undo_takes_no_item_from_another_markers_answers(app, open_tab):
    tab = open_tab().go(app.url("centre", "copy-1")).press(*"aClose", "Tab", *"0.5\n")
    (other := app.seat("centre", "Second")).open("copy-2")
    other.give(app.items("centre")[0])
    assert "Second gave that item to 1 answer" in tab.press("u", "u").text("#problem")
    assert [app.scores("centre")[id] for id in ("copy-1", "copy-2")] == [1, 1.5]


def test_a_second_marker_is_shown_a_conflict_and_loses_no_text(app, open_tab):
    first = open_tab()
    first.page.goto(app.url())
    first.page.fill("[name=marker]", "Second")
    first.page.keyboard.press("Enter")
    second = open_tab().go(app.url("why", "essay", link=first.text("#link code")))
    assert first.go(app.url("why", "essay")).text("#held") == "Second has this answer open."
    second.press("c", *"Theirs", "Enter")
    first.press("c", *"Mine", "Enter")
    assert first.text("#problem").endswith(
        "Second changed this mark while you had it open. It now reads: Theirs"
    )
    assert (first.page.input_value("#comment"), app.grades()["essay"].comments) == ("Mine", {"why": "Theirs"})
    first.press("c", "Enter")
    first.page.click("#history summary")
    assert "owner commented: “Mine” Second commented: “Theirs”" in first.text("#history")


def test_only_marks_on_what_has_changed_are_flagged_with_the_difference(app, open_tab):
    for question in "why", "report", "centre":
        (seat := app.seat(question)).open("essay")
        seat.edit("score", "1")
    seat.edit("line", "Neat.", part="rows.py:16", quote="return x")
    tab = open_tab().go(app.url("why", "essay"))
    essay = (app.root / "class/essay/answers.md").read_text()
    replace_files(app, "essay", {"answers.md": essay.replace("412", "413")})
    assert [app.scores(question).get("essay") for question in ("why", "report", "centre")] == [None, 1, 1]
    assert "The work or the question changed" in tab.press("1").text("#problem")
    assert (tab.text(".removed"), tab.text(".added")) == ("-| raw | 412 |", "+| raw | 413 |")
    assert (tab.press("k").page.is_visible("#changed"), app.scores("why")) == (False, {"essay": 1})
    assert (tab.press("u").page.is_visible("#changed"), app.scores("why")) == (True, {})
    replace_files(app, "essay", {"rows.py": "def centre(x):\n    return 0\n"})
    assert tab.go(app.url("centre", "essay")).text(".added") == "+ return 0"
    assert "essay" not in app.scores("centre")


def test_nothing_in_a_submission_runs_or_fetches(app, open_tab):
    away = f"{app.link}planted"  # so that even a failure of this test reaches only the app
    html = (
        f"<script>window.ran = 1</script><img src='{away}' onerror='window.ran = 1'>"
        f"<a href='{away}'>link</a><style>@import '{away}';</style><iframe src='{away}'></iframe>"
        f"<p id=total class=item style='color:red'><meta http-equiv=refresh content='0;{away}'>"
        f"<button data-key=1>kept</button><div data-load='{away}'>"
    )
    svg = f"<svg xmlns='http://www.w3.org/2000/svg' onload='top.ran = 1'><image href='{away}'/></svg>"
    markdown = f"{html}\n\n[a]({away}) ![b]({away}) $\\href{{{away}}}{{c}} \\text{{<img src={away}>}}$"
    outputs = [
        {"output_type": "display_data", "data": data}
        for data in ({"text/html": html}, {"image/svg+xml": svg})
    ]
    cells = [
        {"cell_type": "markdown", "source": f"{answer_cells.cells('why', 4)[0]}\n{markdown}"},
        {"cell_type": "code", "source": html, "outputs": outputs},
    ]
    book = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {},
        "cells": [c | {"metadata": {}} for c in cells],
    }
    replace_files(app, "blank", {f"{html}.ipynb": json.dumps(book), "answers.md": markdown})
    tab, fetched = open_tab(), []
    tab.page.on("request", lambda sent: fetched.append(sent.url))
    tab.go(app.url("why", "blank")).press("w")
    assert tab.text("#given").count("kept") == 5  # in the file, the notebook's name, two cells and an output
    assert tab.page.locator("#given > img").count() == 1
    active = "script, style, iframe, meta, a, button, [id], [class], [style], [src], [href], [data-load]"
    assert tab.page.locator(f".prose :is({active})").count() == 0
    assert tab.page.evaluate("window.ran") is None and away not in fetched
