import json
import shutil
import textwrap
from pathlib import Path

import pytest

TINY = Path(__file__).parents[1] / "tiny_course"
collect_ignore = ["boundary"]


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, cli):
    root = shutil.copytree(TINY, tmp_path_factory.mktemp("built") / "course")
    assert cli("build", cwd=root).returncode == 0
    return root


@pytest.fixture
def built(built_once, tmp_path):
    """The tiny course with its assignments/."""
    return shutil.copytree(built_once, tmp_path / "course")


@pytest.fixture
def grade(cli):
    def run(root, *args, **options):
        done = cli("grade", *args, "--json", cwd=root, **options)
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        return result | {"by_id": {question["id"]: question for question in result["questions"]}}

    return run


class Course:
    """A course of one assignment, `a1`, written from text, and a class."""

    def __init__(self, root, cli):
        self.root, self.cli = root, cli
        self.folder = root / "solutions/a1"

    def write(self, where, files):
        for name, content in files.items():
            (path := self.root / where / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def assign(self, questions, files, top=""):
        """Each question is its id, or a dict of keys. By default it is worth 1 point, and lies in ans.py."""
        tables = []
        for question in questions:
            keys = {"points": 1, "file": "ans.py"} | (
                {"id": question} if isinstance(question, str) else question
            )
            tables.append(
                "[[question]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
            )
        self.write("solutions/a1", {"assignment.toml": f'title = "One"\n{top}\n' + "".join(tables)} | files)

    def hand_in(self, **students):
        """Each one's files, or just the text of ans.py."""
        for student, work in students.items():
            self.write(f"class/{student}", {"ans.py": work} if isinstance(work, str) else work)

    def run(self, *args, status=0, **options):
        done = self.cli(*args, cwd=self.root, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def batch(self, *args, **options):
        done = self.run("batch", "a1", "class", "--json", *args, **options)
        self.said = done.stderr
        return {result["student"]: result for result in map(json.loads, done.stdout.splitlines())}

    def scores(self, *args, **options):
        """By student: each question's score, or its status if it has none."""
        self.results = self.batch(*args, **options)
        unsettled = "needs_review", "grader_error"
        return {
            student: [q["status"] if q["status"] in unsettled else q["score"] for q in result["questions"]]
            for student, result in self.results.items()
        }

    def feedback(self):
        return "".join(path.read_text() for path in (self.root / "grades/feedback").rglob("*.html"))

    @staticmethod
    def solved(**bodies):
        """Functions with markers, by name. Each is `parameters: expression`."""
        parts = ((name, *text.partition(":")[::2]) for name, text in bodies.items())
        return "".join(
            f"def {name}({parameters}):\n    ### YOUR CODE HERE\n"
            f"    return {value.strip()}\n    ### END YOUR CODE\n"
            for name, parameters, value in parts
        )

    @staticmethod
    def notebook(*cells):
        code = [{"cell_type": "code", "source": cell, "metadata": {}, "outputs": []} for cell in cells]
        return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": code})


@pytest.fixture
def one(tmp_path, cli):
    return Course(tmp_path, cli)
