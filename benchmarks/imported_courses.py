"""The assignments in courses_to_import/, written for other tools, and students' work on them.

A `.cells` file is a notebook. `%%% code grade id=a points=1` starts a cell, with its nbgrader metadata.
Lines that start with `-->` are the value that it showed, and those with `==>` what it printed.
"""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import msgspec
import nbformat
from nbformat import v4

from grader.course.assignment import Assignment
from grader.result import QuestionResult

FOLDER = Path(__file__).with_name("courses_to_import")
TOOLS = {
    "penguins": "otter",
    "classifiers": "otter",
    "fractions": "otter",
    "ps1": "nbgrader",
    "gradients": "nbgrader",
    "autograd": "nbgrader",
    "vectors": "pytest",
}
Edits = list[tuple[str, str]]
Scores = dict[str, float]  # by the other tool's name for a test or question, in its order


def _cell(heading: str, text: str) -> Any:
    kind, *words = heading.split()
    shown, printed = (re.findall(rf"(?m)^{sign} (.*)", text) for sign in ("-->", "==>"))
    cell = getattr(v4, f"new_{kind}_cell")(re.sub(r"(?m)^(?:-->|==>) .*\n", "", text).rstrip("\n"))
    if printed:
        cell.outputs.append(v4.new_output("stream", name="stdout", text="\n".join(printed) + "\n"))
    if shown:
        cell.outputs.append(v4.new_output("execute_result", {"text/plain": "\n".join(shown)}))
    if words:
        values = dict(word.split("=") for word in words if "=" in word)
        found = {flag: flag in words for flag in ("grade", "solution", "task")}
        cell.metadata.nbgrader = found | {"locked": not found["solution"], "schema_version": 3}
        cell.metadata.nbgrader["grade_id"] = values["id"]
        if "points" in values:
            cell.metadata.nbgrader["points"] = float(values["points"])
    return cell


def notebook(text: str) -> Any:
    _, *parts = re.split(r"(?m)^%%% (.*)\n", text)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=list(map(_cell, parts[::2], parts[1::2])), metadata={"kernelspec": kernel})


def write_source(name: str, folder: Path) -> None:
    shutil.copytree(FOLDER / name, folder, ignore=shutil.ignore_patterns("submissions.toml", "scores.json"))
    for path in folder.glob("*.cells"):
        nbformat.write(notebook(path.read_text("utf-8")), path.with_suffix(".ipynb"))
        path.unlink()


def submissions(name: str) -> dict[str, Edits]:
    """How each student's answers differ from the solution."""
    return msgspec.toml.decode((FOLDER / name / "submissions.toml").read_bytes(), type=dict[str, Edits])


def edited(text: str, edits: Edits) -> str:
    for old, new in edits:
        text = text.replace(old, new)
    return text


def _as_a_student_writes(source: str, edits: Edits) -> str:
    source = re.sub(r'(?s)\n *""" # BEGIN PROMPT.*?# END PROMPT', "", edited(source, edits))
    return re.sub(r"(?m)^.*(?:(?:BEGIN|END) SOLUTION.*|# SEED)$\n?| *# ?SOLUTION$", "", source)


def _is_answer(cell: Any) -> bool:
    is_marked = cell.metadata.get("nbgrader", {}).get("solution") or "SOLUTION" in cell.source
    return cell.cell_type == "code" and bool(
        is_marked or "otter_answer_cell" in cell.metadata.get("tags", ())
    )


def worked_in(handout: Path, source: Path, edits: Edits) -> Any:
    """The other tool's handout, with a student's answers in it."""
    work, solved = nbformat.read(handout, 4), nbformat.read(source, 4)
    for cell, answer in zip(filter(_is_answer, work.cells), filter(_is_answer, solved.cells), strict=True):
        cell.source = _as_a_student_writes(answer.source, edits)
    return work


def write_project(solved: Path, folder: Path, edits: Edits) -> None:
    shutil.copytree(solved, folder)
    for path in (folder / "src").rglob("*.py"):
        path.write_text(edited(path.read_text(), edits))


def recorded(name: str) -> dict[str, Scores]:
    """What the real tool gave each student, when importing.py last ran it."""
    return json.loads((FOLDER / name / "scores.json").read_text())


def by_question(theirs: Scores, assignment: Assignment) -> Scores:
    """nbgrader scores each test cell and pytest each function. Several of those may be one question."""
    questions = [question for question in assignment.manifest.questions if not question.manual]
    found, current = {question.id: 0.0 for question in questions}, ""
    for name, score in theirs.items():
        for question in questions:
            claims = (pattern.replace("_hidden.py", ".py") for pattern in question.tests)
            if name in (question.id, *question.formerly) or any(
                f"{name}::".startswith(f"{c}::") for c in claims
            ):
                current = question.id
        found[current] += score
    return {id: round(score, 3) for id, score in found.items()}


def ours(results: list[QuestionResult]) -> Scores:
    return {question.id: round(question.score, 3) for question in results if not question.manual}
