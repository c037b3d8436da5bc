import shutil
from pathlib import Path

import msgspec
import pytest

from grader.course.assignment import Assignment, course_folders
from grader.course.mistakes import load_cases
from grader.judge.settings import layout

ROOT = Path(__file__).parents[2]
COURSE = {name: Assignment.load(folder) for name, folder in course_folders(ROOT).items()}


# These train networks for most cases, so only one case in four runs here. A workflow runs them all.
SLOW = ("a3_classifiers", "a6_rnn")


def with_fewer_cases(name, root):
    for part in "solutions", "assignments":
        shutil.copytree(ROOT / part, root / part, ignore=shutil.ignore_patterns("__pycache__"))
    path = root / "solutions" / name / "mistakes.toml"
    cases = msgspec.toml.decode(path.read_bytes())
    path.write_bytes(msgspec.toml.encode({kind: found[::4] for kind, found in cases.items()}))
    return root


@pytest.mark.parametrize("name", COURSE)
def test_the_assignment_is_sound(cli, name, tmp_path):
    for library in layout(COURSE[name]).preload:
        pytest.importorskip(library)
    done = cli("verify", name, "--jobs", 1, cwd=with_fewer_cases(name, tmp_path) if name in SLOW else ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_course_knows_a_hundred_mistakes():
    assert len(COURSE) == 6
    assert sum(len(load_cases(assignment).mistakes) for assignment in COURSE.values()) >= 100
