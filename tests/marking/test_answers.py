"""From the cell or file that a student writes in to the answer that staff find."""

import base64
import html
import json
import random
import re
import zipfile

import pytest

from grader.cli import main
from grader.course import answer_cells
from grader.course.assignment import Assignment
from grader.course.notebook import notebook
from grader.course.tasks import Task, blank_digest
from grader.gradebook.answers import Answers, Part
from grader.marking import prose
from grader.marking.display import show

OPEN, EMPTY, CLOSE = answer_cells.cells("q_1", 2)
NEXT = answer_cells.cells("q_10", 2)
TASKS = {"q1": Task(manual=True, file="q1.md", blank=blank_digest(b"# One\n")), "q10": Task(file="q10.md")}
Q1 = answer_cells.cells("q1", 2)


def notebook_of(*sources):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": source} for source in sources]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}).encode()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Before", OPEN, EMPTY, CLOSE, "After"], []),
        (["Before", OPEN, "Mine", "more()", CLOSE, "After"], ["Mine", "more()"]),
        ([f"Before\n{OPEN}\nMine\n{CLOSE}\nAfter"], ["Mine"]),
        ([OPEN, f"{EMPTY}\nMine", CLOSE], ["Mine"]),
        (["Before", NEXT[2], "Mine", "more()", CLOSE], ["Mine", "more()"]),
        ([OPEN, "Mine", NEXT[0], "Another", NEXT[2]], ["Mine"]),
        ([OPEN, "Draft", CLOSE, "Between", OPEN, "Mine", CLOSE], ["Draft", "Mine"]),
        (["# " + OPEN.replace("**", "__").replace("q_1", r"q\_1"), "Mine", CLOSE], ["Mine"]),
        ([OPEN.replace("Keep this line.", "Keep this line. Mine"), CLOSE], ["Mine"]),
        ([OPEN, EMPTY, f"{CLOSE} Mine", "After"], ["Mine"]),
    ],
)
def test_an_answer_cell_is_found_however_it_was_edited(cells, expected):
    assert [piece.text for piece in answer_cells.find(cells, "q_1") if piece.text] == expected


def test_the_answer_cell_follows_the_section_that_asks_for_it(graded_course):
    cells = json.loads(notebook(Assignment.load(graded_course / "solutions/a1_tiny")))["cells"]
    sources = ["".join(cell["source"]) for cell in cells]
    asked = next(n for n, source in enumerate(sources) if source.startswith("## Why centre"))
    assert sources[asked + 1 : asked + 4] == answer_cells.cells("why", 4, "answers.md")
    assert answer_cells.find(sources, "report")


@pytest.mark.parametrize(
    ("files", "texts", "missing"),
    [
        ({"work/Q1.md": "é".encode("utf-8-sig")}, ["é"], ""),
        ({"q1.md.txt": b"A"}, ["A"], ""),
        ({"mine_q1-2.md": b"A", "q10.md": b"B"}, ["A"], ""),
        ({"q1.md": b"# One\r\n\r\n", "copy/q1.md": b"A"}, ["A"], ""),
        ({"q1.md": b"# One", "q1 (1).md": b"A"}, ["A"], ""),
        ({"q1.md": b"Draft", "q1 (1).md": b"A", "q1 (2).md": b"A"}, ["Draft", "A"], ""),
        ({"q1.md": b"# One", "q1.txt": b"A"}, ["A"], "A file of another kind has its name."),
        ({"hw.ipynb.json": notebook_of(Q1[0], "A", Q1[2])}, ["A"], ""),
        ({"hw.ipynb": notebook_of("A", "B", Q1[2])}, ["A", "B"], "The line that opens"),
        ({"q1.md": b"# One"}, [], "as it was handed out"),
        ({"q10.md": b"B", "README.md": b"C"}, [], "q1.md was not handed in."),
        ({"essay.md": b"A"}, ["A"], "one other file of its kind"),
        ({"broken.ipynb": b'{"cells": ['}, [], "No notebook has its answer cell."),
    ],
)
def test_an_answer_file_is_found_or_said_to_be_missing(files, texts, missing):
    answer = Answers(files, TASKS).to("q1")
    assert [part.text for part in answer.parts] == texts
    assert missing in answer.missing and bool(missing) == bool(answer.missing)


def test_answers_differ_if_a_figure_does_or_if_they_may_lie_in_another_file():
    def digest(**files):
        return Answers({name.replace("_", "."): data for name, data in files.items()}, TASKS).digest("q1")

    prose = b"See ![](a.png)"
    assert digest(q1_md=prose, a_png=b"1") == digest(q1_md=prose + b"\r\n", a_png=b"1", b_csv=b"2")
    assert digest(q1_md=b"See my figure.", a_png=b"1") != digest(q1_md=b"See my figure.", a_png=b"2")
    assert digest(q1_md=prose, a_png=b"1") != digest(q1_md=prose, a_png=b"2")
    assert digest(a_py=b"1") == digest(a_py=b"2") != digest(a_py=b"2", mine_docx=b"words")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<s> and <unk> if a<b and c>d", "&lt;s&gt; and &lt;unk&gt; if a&lt;b and c&gt;d"),
        ("one<br>two", "one<br>two"),
        ("$x^2$", "<msup><mi>x</mi><mn>2</mn></msup>"),
        (r"\(x^2\)", "<msup><mi>x</mi><mn>2</mn></msup>"),
        (r"so \[ x^2 \] holds", "<msup><mi>x</mi><mn>2</mn></msup>"),
        (r"see \[the notes\]", "see [the notes]"),
        (r"$x^1^2$", "<code>x^1^2</code>"),
        ("[a paper](https://example.org/p)", "a paper <code>https://example.org/p</code>"),
    ],
)
def test_no_word_of_prose_is_lost(text, shown):
    assert shown in prose.markdown(text)


@pytest.mark.parametrize(
    ("addresses", "names", "in_place", "at_foot"),
    [
        (["b/p.png", "./a/p.png"], ["w/a/p.png", "w/b/p.png"], ["w/b/p.png", "w/a/p.png"], []),
        (["a/p.png"], ["w/a/p.png", "w/b/p.png", "w/p.png"], ["w/a/p.png"], []),
        (["fig1.png"], ["w/1.png", "w/fig1.png"], ["w/fig1.png"], []),
        (["../a%20b.png", "/home/me/p.png"], ["a b.png", "w/p.png"], ["a b.png", "w/p.png"], []),
        (["a/p.png"], ["w/b/p.png"], [], ["w/b/p.png"]),
    ],
)
def test_a_figure_is_shown_only_in_its_own_place(addresses, names, in_place, at_foot):
    files = {name: name.encode() for name in names}
    files["w/q1.md"] = " ".join(f"![]({address})" for address in addresses).encode()
    text, *foot = show(Answers(files, TASKS).to("q1").parts).blocks
    assert [base64.b64decode(data).decode() for data in re.findall('base64,(.*?)"', text.html)] == in_place
    assert [block.part.file for block in foot] == at_foot


def test_submit_packs_written_answers_and_own_files_and_warns_of_the_rest(root, monkeypatch, capsys):
    monkeypatch.chdir(root)
    assert main(["build"]) == 0
    (root / "solutions").rename(root / ".staff")
    folder = root / "assignments/a1_tiny"

    def submit():
        capsys.readouterr()
        assert main(["submit", "a1"]) == 0
        with zipfile.ZipFile("a1_tiny.zip") as archive:
            return sorted(archive.namelist()), capsys.readouterr().out

    names, said = submit()
    assert names == ["pairs.py", "rows.py"]
    assert "why was found. answers.md is empty, or as it was handed out. The answer cell is empty." in said

    book = (folder / "a1_tiny.ipynb").read_text("utf-8").rpartition(answer_cells.PLACEHOLDER)
    written = {
        "answers.md": "Words.",
        "a1_tiny.ipynb": f"{book[0]}My report.{book[2]}",
        "README.md": "Edited.",
    }
    for name, text in (written | {"weights.npy": "1", "scratch.py": "x = 1"}).items():
        (folder / name).write_text(text, "utf-8")
    names, said = submit()
    assert names == ["a1_tiny.ipynb", "answers.md", "pairs.py", "rows.py", "weights.npy"]
    assert "With your own files: weights.npy" in said and "No answer" not in said


def test_any_code_is_shown_as_it_was_written():
    rng = random.Random(0)
    for _ in range(200):
        code = "".join(rng.choices([*"a<&#'\"\n \\é\f", '"""', "if", "</span>"], k=40)) + "end"
        (block,) = show([Part("code", "a.py", code)]).blocks
        bare = (html.unescape(re.sub(r"</?span.*?>", "", str(line.html))) for line in block.lines)
        assert "\n".join(bare) == code
