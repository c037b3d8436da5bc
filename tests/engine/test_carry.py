"""Carrying an error forward never gives what was not earned, and a loop is met only a few times."""

import pytest

TRAIN = "def train(w):\n    for _ in range(50):\n        w = step(w)\n    return w\n"
SUITE = """
import pytest
@pytest.mark.question("step")
def test_step(student): assert student.step(1.0) == 2.0
@pytest.mark.question("converges")
def test_converges(student): assert student.train(0.0) == pytest.approx(3)
@pytest.mark.question("twice")
def test_twice(student): assert student.twice(1.0) == 2.5
@pytest.mark.question("twice")
def test_only_the_prerequisite(student): assert student.train(1.0) == pytest.approx(3)
"""


@pytest.mark.parametrize("top", ["", "in_worker = true"])
def test_the_reference_earns_nothing_by_itself(one, top):
    questions = [
        "step",
        {"id": "converges", "definitions": [], "prerequisites": ["step"]},
        {"id": "twice", "prerequisites": ["step"]},
    ]
    solution = one.solved(step="w: w - (w - 3) / 2", twice="w: step(step(w))") + TRAIN
    one.assign(questions, {"ans.py": solution, "tests/hidden/test_all.py": SUITE}, top)
    one.hand_in(
        right=solution,
        passes=f"def step(w): pass\ndef twice(w): pass\n{TRAIN}",
        deleted=f"def twice(w): return step(step(w))\n{TRAIN}",
    )
    assert one.scores() == {"right": [1, 1, 1], "passes": [0, 0, 0], "deleted": [0, 0, 0.5]}


@pytest.mark.parametrize("body", ["pass", "print('x' * 1000)"])
def test_an_endless_loop_is_met_three_times_at_most(one, body, tmp_path):
    """The questions that call it come first in pytest's order. Each test notes that it has begun."""
    users = ["a", "b", "c"]
    suite = "import pytest\n" + "".join(
        f"@pytest.mark.question('{id}')\n@pytest.mark.parametrize('n', range(4))\n"
        f"def test_{id}(student, n):\n"
        f"    log = open({str(tmp_path / 'log')!r}, 'ab', 0)\n"
        f"    log.write(b'(')\n    assert student.{id}() == 1\n    log.write(b')')\n"
        for id in [*users, "base"]
    )
    questions = ["base", *({"id": id, "prerequisites": ["base"]} for id in users)]
    callers = one.solved(**dict.fromkeys(users, ": base()"))
    files = {"ans.py": one.solved(base=": 1") + callers, "tests/public/test_all.py": suite}
    one.assign(questions, files, "limits = { cpu_seconds = 0.3, output_mb = 0.1 }")
    one.hand_in(loops=f"def base():\n    while True: {body}\n{callers}")
    assert one.scores() == {"loops": [0, 1, 1, 1]}
    log = (tmp_path / "log").read_text()
    assert log.count("(") - log.count(")") == 3 + len(users) * 4  # the stubs fail those too
