"""Scores equal those that the real tools gave. benchmarks/importing.py records them, and runs all courses."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from benchmarks import imported_courses as courses
from grader.course.assignment import Assignment
from grader.submission.files import read_path


def nbgrader_handout(notebook):
    for cell in notebook.cells:
        cell.source = re.sub(r"(?s)### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", "", cell.source)
    return notebook


def otter_handout(notebook):
    cells, is_test = [v4.new_code_cell('import otter\ngrader = otter.Notebook("lab.ipynb")')], False
    names = iter(re.findall(r"(?m)^name: (.*)", "\n".join(cell.source for cell in notebook.cells)))
    for cell in notebook.cells:
        if "END TESTS" in cell.source:
            cells.append(v4.new_code_cell(f'grader.check("{next(names)}")'))
        is_test = "BEGIN TESTS" in cell.source or is_test and "END TESTS" not in cell.source
        cells += [cell] if cell.cell_type == "code" and not is_test else []
    return v4.new_notebook(cells=[*cells, v4.new_code_cell("grader.export(pdf=False)")])


def hand_in(name, source, folder):
    for student, edits in courses.submissions(name).items():
        if name == "vectors":
            courses.write_project(source / "solved", folder / student, edits)
        for path in source.glob("*.ipynb"):
            as_handout = otter_handout if courses.TOOLS[name] == "otter" else nbgrader_handout
            (copy := folder / student / path.name).parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(as_handout(nbformat.read(path, 4)), copy)
            nbformat.write(courses.worked_in(copy, path, edits), copy)
        yield read_path(folder / student)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "student", "carried"),
    [
        ("ps1", "from_zero", {"sum_of_squares": ["squares"]}),
        ("fractions", "no_whole_numbers", {"q2": ["q1"]}),
        ("vectors", "wrong_dot", {"angle": ["Vector"], "project": ["Vector"]}),
    ],
)
def test_old_work_gets_its_old_scores(tmp_path, grader, grade, name, student, carried):
    courses.write_source(name, source := tmp_path / name)
    before = contents(source)
    paths = [source / "solved", "--starter", source / "starter"] if name == "vectors" else [source]
    status, said = grader("import", *paths, "--name", name)
    assert status == 0 and "are sealed; the other tests run in the worker." in said
    assert contents(source) == before

    submissions = {work.student: work for work in hand_in(name, source, tmp_path / "class")}
    assignment, results = Assignment.load(Path("solutions", name)), grade(name, submissions.values())
    assert {id: courses.ours(result.questions) for id, result in results.items()} == {
        id: courses.by_question(scores, assignment) for id, scores in courses.recorded(name).items()
    }
    assert not any("otter" in note for result in results.values() for note in result.notes)

    helped = grade(name, [submissions[student]], carry=True)[student].questions
    assert {q.id: q.carried_from for q in helped if q.carried_from and q.status == "passed"} == carried

    assert grader("build", name)[0] == 0
    handed_out = b"\n".join(contents(Path("assignments", name)).values()).decode()
    secrets = "121", "wanted here", "One point", "gcd(n, d)", "5/2", "_same_length", "Staff:", "table.txt"
    assert not [secret for secret in secrets if secret in re.sub(r'"[0-9a-f]{32}"', "", handed_out)]
