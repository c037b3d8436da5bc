"""A rerun regrades when anything that a grade rests on has changed, and a failed one loses nothing."""

import csv
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import grader

SUITE = """
import sys, pytest
from pathlib import Path
HERE = Path(__file__).parents[2]
@pytest.mark.question("f")
def test_f(student):
    assert student.f() <= int({most})
"""


@pytest.fixture
def pair(one):
    def make(most="1"):
        one.assign(["f"], {"ans.py": one.solved(f=": 1"), "tests/hidden/test_f.py": SUITE.format(most=most)})
        one.hand_in(s1="def f(): return 1", s2="def f(): return 2")
        return one

    return make


def exported(course):
    done = course.run("export", "a1", "--to", "-")
    return {row["student"]: row["score"] for row in csv.DictReader(done.stdout.splitlines())}, done.stderr


@pytest.mark.parametrize(
    ("file", "most"),
    [
        ("datasets/most.txt", "(HERE / 'data/most.txt').read_text()"),
        ("solutions/a1/README.md", "(HERE / 'README.md').read_text()"),
        ("solutions/a1/.most", "open('.most').read()"),
        ("solutions/a2/most.txt", "(HERE / '../a2/most.txt').read_text()"),
        ("tools/most.py", "sys.path.append(str(HERE / '../../tools')) or __import__('most').__doc__"),
    ],
)
def test_any_file_that_a_test_reads(pair, file, most):
    course, quoted = pair(most), "'{}'" if file.endswith(".py") else "{}"
    course.write(".", {file: quoted.format(1), "datasets/other.txt": "", "solutions/a2/assignment.toml": ""})
    (course.folder / "data").symlink_to("../../datasets")
    assert course.scores() == {"s1": [1], "s2": [0]}
    course.write(".", {file: quoted.format(2)})
    assert course.scores() == {"s1": [1], "s2": [1]}


def test_what_no_test_reads_regrades_nothing_unless_forced(pair):
    course = pair()
    course.batch()
    course.write("solutions", {"a1/README.md": "Revised", "a2/assignment.toml": "", "../notes.txt": ""})
    course.batch()
    assert "0 submissions graded" in course.said
    course.batch("--force")
    assert "2 submissions graded" in course.said


def test_a_library_that_is_missing_and_then_installed(pair, tmp_path):
    course = pair()
    course.hand_in(
        s2="from rare import one\ndef f(): return one",
        s3="def f():\n    import rare\n    return rare.one",
        s4="import rare\nONE = rare.one\nf = (lambda: ONE) if ONE else None",
        unused="import rare\ndef f(): return 2",
    )
    python = tmp_path / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({str(Path(pytest.__file__).parents[1])!r})")

    def batch():
        command = python, "-m", "grader", "batch", "a1", "class"
        return subprocess.run(command, cwd=course.root, capture_output=True, text=True, check=True).stdout

    assert batch().count("rare: 3 students") == 1
    assert exported(course)[0] == {"s1": "1", "s2": "", "s3": "", "s4": "", "unused": "0"}
    (site / "rare.py").write_text("one = 1")
    batch()
    assert exported(course)[0] == {"s1": "1", "s2": "1", "s3": "1", "s4": "1", "unused": "0"}


def test_the_graders_own_code(pair, tmp_path):
    course, copy = pair(), tmp_path / "newer/grader"
    shutil.copytree(Path(grader.__file__).parent, copy)
    course.batch()
    with (copy / "judge/checks.py").open("a") as file:
        file.write("# changed\n")
    course.batch(env={"PYTHONPATH": str(copy.parent)})
    assert "2 submissions graded" in course.said


@pytest.mark.parametrize(("typo", "status"), [("(", 2), ("nmae", 3)])
def test_a_typo_in_a_test_leaves_the_last_good_grades(pair, typo, status):
    course = pair()
    course.batch()
    pair(typo).run("batch", "a1", "class", status=status)
    scores, warning = exported(course)
    assert scores == {"s1": "1", "s2": "0"} and "did not finish" in warning
    pair("2").batch()
    assert exported(course) == ({"s1": "1", "s2": "1"}, "")


@pytest.mark.parametrize("options", [[], ["--seed", "ours"]])
def test_batch_and_the_gradescope_zip_use_one_seed(pair, options):
    course = pair()
    course.batch(*options)
    pair("1 + 0").write("solutions/a1", {"ans.py": course.solved(f=": 2 - 1")})
    course.run("gradescope", "a1")
    assert (
        zipfile.ZipFile(course.root / "a1-gradescope.zip").read("seed").decode()
        == course.batch()["s1"]["seed"]
    )


def test_a_full_disk_is_never_the_students_fault(pair, tmp_path):
    course, small = pair(), tmp_path / "small"
    small.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "none", small]
    if sys.platform != "linux" or os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs to mount a small disk")
    try:
        course.hand_in(s3="import numpy as np\ndef f():\n    np.save('x', np.ones(10**6))\n    return 1")
        assert course.scores("--jobs", 1, env={"TMPDIR": str(small)}, status=3) == {
            "s1": [1],
            "s2": [0],
            "s3": ["grader_error"],
        }
    finally:
        subprocess.run(["umount", "--lazy", small], check=True)
    assert course.scores()["s3"] == [1]
