from pathlib import Path

import nbformat
import pytest

from benchmarks import imported_courses
from grader.cli import main
from grader.course.assignment import Assignment
from grader.judge.settings import Job, Settings
from grader.pool.local import open_pool


@pytest.fixture
def grader(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its exit status and all that it said."""
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")

    def run(*words):
        status = main(list(map(str, words)))
        said = capsys.readouterr()
        return status, " ".join((said.out + said.err).split())

    return run


@pytest.fixture
def write_notebook(tmp_path):
    def write(name, text):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(imported_courses.notebook(text), path)
        return path

    return write


@pytest.fixture
def grade():
    def run(name, submissions, carry=False):
        assignment = Assignment.load(Path("solutions", name))
        with open_pool(assignment, Settings("seed", sandbox=None, carry=carry)) as pool:
            return {done.result.student: done.result for done in pool.grade_all(map(Job, submissions))}

    return run
