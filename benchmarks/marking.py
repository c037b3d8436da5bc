"""How long a marker waits: from a key press to the drawn page, in Chromium, against `grader mark`.

The gradebook is filled directly, and most of it is marked already, which is when the app is slowest.
"""

import argparse
import base64
import io
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from grader.course import answer_cells
from grader.course.assignment import RubricItem
from grader.course.tasks import Task
from grader.gradebook import Gradebook, Overview, open_gradebook
from grader.gradebook.grades import Conditions, StoredResult
from grader.gradebook.marks import GIVEN, Adjustment
from grader.gradebook.policy import Policy
from grader.lms.student import Student
from grader.result import QuestionResult, Result, TestResult
from grader.submission.model import Submission

RUBRIC = [RubricItem(f"Makes point {number}", 1) for number in range(1, 6)]
TASKS = {
    "essay": Task(manual=True, file="essay.md", rubric=RUBRIC),
    "plot": Task(manual=True, rubric=RUBRIC),
    "report": Task(manual=True, file="report.pdf", rubric=RUBRIC),
    **{f"f{n}": Task(file="code.py", definitions=[f"f{n}"], rubric=RUBRIC) for n in range(12)},
}
OVERVIEW = Overview(
    name="week",
    max_score=5 * len(TASKS),
    points=dict.fromkeys(TASKS, 5),
    tasks=TASKS,
    conditions=Conditions(),
    policy=Policy(),
)
TIMED = {"essay": "Markdown and formulas", "plot": "notebook with a plot", "report": "PDF", "f6": "code"}
READING_SECONDS = 0.6  # between one answer and the next
UNTIL_DRAWN = """async (key) => {
  const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await frame();
  while (document.body.ariaBusy === "true" || document.querySelector("#given > .source + [data-load]"));
  await document.querySelector("#given img")?.decode();
  await new Promise((painted) => setTimeout(painted));
  if (!document.querySelector("#problem").hidden) throw new Error("it was refused");
  return performance.now() - start;
}"""


def _picture(format: str, size: tuple[int, int], pages: int = 1) -> bytes:
    image, stream, rng = Image.new("RGB", size, "white"), io.BytesIO(), random.Random(0)
    ImageDraw.Draw(image).line([(x, rng.gauss(200, 40)) for x in range(size[0])], "navy")
    image.save(stream, format, save_all=pages > 1, append_images=[image] * (pages - 1))
    return stream.getvalue()


def _work(id: str, plot: bytes, pdf: bytes) -> Submission:
    prose = (
        f"As {id} sees it, the step $\\eta \\nabla_w L(w)$ shrinks when $\\frac{{1}}{{n}}\\sum_i x_i = 0$. "
    )
    body = "".join(f"    x = np.tanh(x @ w[{n}]) + {n}  # {id}\n" for n in range(15))
    code = "\n\n".join(f"def f{n}(x, w):\n{body}    return x\n" for n in range(12))
    opening, _, closing = answer_cells.cells("plot", 5)
    output = {
        "output_type": "display_data",
        "metadata": {},
        "data": {"image/png": base64.b64encode(plot).decode()},
    }
    drawn = {"cell_type": "code", "source": "plt.plot(x)", "outputs": [output], "execution_count": 1}
    texts = [{"cell_type": "markdown", "source": text} for text in [*[prose] * 40, opening, prose, closing]]
    cells: list[dict[str, Any]] = [*texts[:-1], drawn, texts[-1], drawn, drawn]
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {},
        "cells": [c | {"metadata": {}} for c in cells],
    }
    originals = {
        "code.py": code.encode(),
        "essay.md": "\n\n".join([prose * 4] * 5).encode(),
        "work.ipynb": json.dumps(notebook).encode(),
        "report.pdf": pdf + f"\n% {id}\n".encode(),
    }
    return Submission(student=id, files={"code.py": code}, originals=originals)


def _result(id: str, rng: random.Random) -> Result:
    questions = []
    for question, task in TASKS.items():
        found = QuestionResult(id=question, status="needs_review", score=0, max_score=5, manual=task.manual)
        if not task.manual:
            found.status, found.score, found.behaviour = "failed", 2, str(rng.randrange(8))
            found.tests = [TestResult(title=f"Test {n}.", hidden=True, status="failed") for n in range(6)]
        questions.append(found)
    files = {"code.py": "code.py"}
    return Result(assignment="week", student=id, score=24, max_score=75, questions=questions, files=files)


def fill(book: Gradebook, count: int, unmarked: int) -> None:
    rng, plot, pdf = random.Random(0), _picture("PNG", (640, 480)), _picture("PDF", (600, 800), pages=4)
    students = [Student(id=f"s{number:04}", fingerprint=f"s{number:04}") for number in range(count)]
    with book.transaction():
        book.enrol(OVERVIEW, students, {})
        for id in (student.id for student in students):
            stored = StoredResult(
                result=_result(id, rng), fingerprint=id, submission="", conditions=Conditions()
            )
            book.save("week", _work(id, plot, pdf), stored)
        for question in TIMED:
            items = list(book.rubrics.of("week", question).items)
            given = {"kind": "item", "question": question, "value": GIVEN, "reason": "", "out_of": 5}
            fields: list[tuple[str, dict[str, Any]]] = [
                (student.id, given | {"part": item, "submission": student.id})
                for student in students[unmarked:]
                for item in rng.sample(items, 2)
            ]
            book.adjust("week", [(id, Adjustment(**made)) for id, made in fields])


def _summary(times: list[float]) -> str:
    return f"{statistics.median(times):4.0f} ms, slowest {max(times):4.0f}"


def measure(link: str, answers: int) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for question, label in TIMED.items():
            page.goto(f"{link}questions/{question}")
            page.wait_for_selector("#given")
            marks, moves = [], []
            for _ in range(answers):
                time.sleep(READING_SECONDS)
                marks.append(page.evaluate(UNTIL_DRAWN, "1"))
                moves.append(page.evaluate(UNTIL_DRAWN, "n"))
            print(f"{label:24} next answer {_summary(moves)}   a mark {_summary(marks)}")
        page.click("[data-edit] >> nth=0")
        page.fill(".item-form:visible >> nth=0 >> [name=points]", "2")
        started = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_selector("body[aria-busy=false]")
        print(f"Editing an item, with its feedback pages: {time.perf_counter() - started:.2f} s")
        for address, label in {"": "Progress", "history": "History", "report": "Class report"}.items():
            started = time.perf_counter()
            page.goto(link + address)
            print(f"{label}: {time.perf_counter() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--answers", type=int, default=20, help="timed for each kind of question")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with open_gradebook(Path(folder), create=True) as book:
            fill(book, options.students, unmarked=options.answers + 2)
        command = [sys.executable, "-m", "grader", "mark", "--out", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            assert app.stdout
            try:
                measure(app.stdout.readline().strip(), options.answers)
            finally:
                app.terminate()


if __name__ == "__main__":
    main()
