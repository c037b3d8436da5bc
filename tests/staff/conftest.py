import csv
import json
import re
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader.cli import main
from grader.gradebook import open_gradebook
from grader.judge.settings import Finished
from grader.result import QuestionResult, Result

MANIFEST = """
title = "Week one"
question = [
  { id = "double", points = 6, file = "double.py" },
  { id = "negate", points = 4, file = "negate.py" },
]
"""
SUITE = """
import pytest

@pytest.mark.question("double")
def test_double(student):
    "Doubles."
    assert student.double(2) == 4

@pytest.mark.question("negate")
def test_negate(student):
    "Negates."
    assert student.negate(2) == -2
"""
RIGHT = {"double.py": "def double(x):\n    return 2 * x\n", "negate.py": "def negate(x):\n    return -x\n"}
SOLUTION = {
    name: code.replace("    return", "    ### YOUR CODE HERE\n    return") + "    ### END YOUR CODE\n"
    for name, code in RIGHT.items()
}


class Desk:
    """An instructor's folder, with a course of one assignment. Commands run in this process."""

    right = RIGHT
    wrong = RIGHT | {"negate.py": "def negate(x):\n    return x\n"}  # worth 6

    def __init__(self, capsys):
        self.capsys = capsys
        self.graded = []
        self.write(
            "solutions/a1_week", {"assignment.toml": MANIFEST, "tests/hidden/test_all.py": SUITE} | SOLUTION
        )

    def write(self, where, files):
        """Into a folder, or a zip if the name says so."""
        if where.endswith(".zip"):
            with zipfile.ZipFile(where, "w") as archive:
                for name, content in files.items():
                    archive.writestr(name, content)
        for name, content in {} if where.endswith(".zip") else files.items():
            (path := Path(where, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return where

    def file(self, name, content):
        self.write(".", {name: content})
        return name

    def edit(self, name, old, new):
        path = Path("solutions/a1_week", name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    @staticmethod
    def under(prefix, files):
        return {prefix + name: content for name, content in files.items()}

    def pair(self):
        """A class of two: s1 has 10 and s2 has 6."""
        return self.write("class", self.under("s1/", self.right) | self.under("s2/", self.wrong))

    def run(self, *arguments, status=0):
        self.graded.clear()
        code = main(list(arguments))
        out, err = self.capsys.readouterr()
        assert code == status, out + err
        return out if status != 2 else " ".join(err.split())

    def grades(self, assignment="a1"):
        with open_gradebook(Path("grades")) as book:
            return {record.id: record for record in book.grades(book.overview(assignment))}

    def scores(self):
        return {id: r.state if r.score is None else r.score for id, r in self.grades().items()}

    def lines(self, *arguments, status=0):
        return [json.loads(line) for line in self.run(*arguments, "--json", status=status).splitlines()]

    @staticmethod
    def rows(path, delimiter=",", encoding="utf-8-sig"):
        with open(path, newline="", encoding=encoding) as stream:
            return list(csv.reader(stream, delimiter=delimiter))


@pytest.fixture
def real_desk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Desk(capsys)


@pytest.fixture
def desk(real_desk, monkeypatch):
    """With a stand-in for the judge, which gives a question's points to the solution's own text."""

    def judge(question, assignment, submission):
        sources = [code for name, code in submission.files.items() if name.endswith(question.file)]
        named = re.search(rf"# {question.id}: (\w+)", "".join(submission.files.values()))
        is_right = sources and sources[0].startswith(RIGHT.get(question.file, "?"))
        status = (
            "needs_review" if question.manual or not submission.files else "passed" if is_right else "failed"
        )
        status = named[1] if named else status
        score = question.points if status == "passed" else 0
        return QuestionResult(
            id=question.id, status=status, score=score, max_score=question.points, message=submission.refused
        )

    def grade_class(assignment, submissions, settings, jobs):
        for submission in submissions:
            real_desk.graded.append(submission.student)
            questions = [
                judge(question, assignment, submission) for question in assignment.questions.values()
            ]
            result = Result(
                assignment=assignment.name,
                student=submission.student,
                score=sum(question.score for question in questions),
                max_score=assignment.max_score,
                questions=questions,
                notes=submission.notes,
                seed=settings.seed,
            )
            yield Finished(result)

    monkeypatch.setitem(sys.modules, "grader.pool.local", SimpleNamespace(grade_class=grade_class))
    return real_desk
