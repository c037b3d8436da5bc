"""From the cell or file that a student writes in to the answer that staff find."""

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


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Before", OPEN, EMPTY, CLOSE, "After"], []),
        (["Before", OPEN, "Mine", "more()", CLOSE, "After"], ["Mine", "more()"]),
        ([f"Before\n{OPEN}\nMine\n{CLOSE}\nAfter"], ["Mine"]),
        ([OPEN, f"{EMPTY}\nMine", CLOSE], ["Mine"]),
        (["Before", "Mine", CLOSE], ["Mine"]),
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
    assert digest(q1_md=prose, a_png=b"1") == digest(q1_md=prose + b"\r\n", a_png=b"1", b_png=b"2")
    assert digest(q1_md=prose, a_png=b"1") != digest(q1_md=prose, a_png=b"2")
    assert digest(a_py=b"1") == digest(a_py=b"2") != digest(a_py=b"2", mine_docx=b"words")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<s> and <unk> if a<b and c>d", "&lt;s&gt; and &lt;unk&gt; if a&lt;b and c&gt;d"),
        ("one<br>two", "one<br>two"),
        ("$x^2$", "<msup><mi>x</mi><mn>2</mn></msup>"),
        (r"\(x^2\)", "<msup><mi>x</mi><mn>2</mn></msup>"),
        (r"$x^1^2$", "<code>x^1^2</code>"),
        ("[a paper](https://example.org/p)", "a paper <code>https://example.org/p</code>"),
    ],
)
def test_no_word_of_prose_is_lost(text, shown):
    assert shown in prose.markdown(text)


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
