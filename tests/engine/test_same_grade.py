"""A score depends on the work, the suite, the seed and the libraries, and on nothing else."""

import random
import shutil

# Each test hands over something that outlives it, and passes only if that is as it was made.
STATEFUL = """
import builtins, functools, itertools, os, random, sys, tempfile, warnings
from pathlib import Path
import numpy as np, pytest

pytestmark = pytest.mark.question("touch")


class Box:
    count = 0
    def __init__(self): self._rows = [1, 2, 3]
    def shuffle(self): self._rows.reverse()


BOX, TABLE, COUNTER, RNG = Box(), {"a": [1]}, itertools.count(), np.random.default_rng(0)
LINES, UNSEEDED = open(Path(__file__).with_name("lines.txt"), "rb", 0), np.random.default_rng().random()
WORDS = list({"the", "cat", "sat", "on", "a", "mat", "and", "slept"})


@functools.cache
def cached(): return Box()

@pytest.fixture(scope="module")
def by_module(): return Box()

@pytest.fixture(scope="session")
def by_session(): return Box()


def once(student, is_fresh, spoil):
    assert is_fresh()
    assert student.touch(spoil) == 1


def test_object(student): once(student, lambda: BOX._rows[0] == 1, BOX.shuffle)
def test_cache(student): once(student, lambda: cached()._rows[0] == 1, cached().shuffle)
def test_module(student, by_module): once(student, lambda: by_module._rows[0] == 1, by_module.shuffle)
def test_session(student, by_session): once(student, lambda: by_session._rows[0] == 1, by_session.shuffle)
def test_table(student): once(student, lambda: TABLE == {"a": [1]}, lambda: TABLE.clear())
def test_default(student, seen=[]): once(student, lambda: not seen, lambda: seen.append(1))
def test_iterator(student): once(student, lambda: next(COUNTER) == 0, lambda: None)
def test_generator(student):
    once(student, lambda: RNG.random() == np.random.default_rng(0).random(), lambda: None)
def test_open_file(student): once(student, lambda: LINES.read(1) == b"1", lambda: None)

def test_class(student):
    assert student.touch(lambda: None) == 1 and Box.count == 0
    Box.count += 1

@pytest.mark.parametrize("place", ["here", "temporary", "factory"])
def test_file(student, tmp_path_factory, place):
    folders = {"here": Path(), "temporary": Path(tempfile.gettempdir())}
    folders |= {"factory": tmp_path_factory.getbasetemp()}
    assert student.touch(lambda: None) == 1 and not (folders[place] / place).exists()
    (folders[place] / place).write_text("left behind")

@pytest.mark.question("touch")
def test_what_chance_and_hashing_give(student):
    drawn = WORDS, UNSEEDED, random.random(), random.Random().random(), np.random.default_rng().random()
    assert student.touch(lambda: None) == 1, str(drawn)

def test_what_the_process_holds(student, request):  # last, since a later call would be refused
    assert student.touch(lambda: None) == 1
    for place in vars(request.config), vars(pytest), vars(builtins), os.environ:
        assert "LEFT_BEHIND" not in place
        place["LEFT_BEHIND"] = "1"
"""
ANSWERS = {
    "right": "def touch(f): return 1",
    "calls": "def touch(f): f(); return 1",
    "wrong": "def touch(f): f(); return 0",
    "raises": "def touch(f): f(); return object().x",
    "object": "def touch(f): return list({'x', 'y', 'z', 'w'})",
}


def test_neither_order_nor_jobs_nor_hashing_changes_a_result(one):
    files = {"ans.py": one.solved(touch="f: 1"), "tests/hidden/test_state.py": STATEFUL}
    one.assign(["touch"], files | {"tests/hidden/lines.txt": "12"})
    chance, seen = random.Random(0), []
    for jobs in 1, 2, 3:
        order = chance.sample(list(ANSWERS), len(ANSWERS))
        shutil.rmtree(one.root / "class", ignore_errors=True)
        one.hand_in(**{f"s{number}": ANSWERS[name] for number, name in enumerate(order)})
        results = one.batch("--jobs", jobs, "--out", f"grades{jobs}", env={"PYTHONHASHSEED": str(jobs)})
        seen.append({name: results[f"s{number}"] | {"student": ""} for number, name in enumerate(order)})
    assert seen[0] == seen[1] == seen[2]
    assert [seen[0][name]["score"] for name in ANSWERS] == [1, 1, 0, 0, 0]


def test_without_a_fork_the_suite_is_as_fresh(one):
    suite = "import pytest\nSEEN = []\n@pytest.mark.question('f')\ndef test_f(student):\n"
    suite += "    SEEN.append(student.f())\n    assert SEEN == [1]"
    one.assign(["f"], {"ans.py": one.solved(f=": 1"), "tests/hidden/test_f.py": suite})
    one.hand_in(first="def f(): return 0", second="def f(): return 1")
    assert one.scores("--no-sandbox", env={"BACKGRADE_WORKER": "spawn"}) == {"first": [0], "second": [1]}


def test_a_test_may_use_what_another_question_s_left(one):
    suite = """
        import pytest
        KEPT = {}
        @pytest.mark.question("g")
        def test_first(student): KEPT["g"] = student.g()
        @pytest.mark.question("f")
        def test_second(student): assert student.f() == KEPT["g"] + 1
    """
    one.assign(["f", "g"], {"ans.py": one.solved(f=": 2", g=": 1"), "tests/hidden/test_f.py": suite})
    one.hand_in(right="def f(): return 2\ndef g(): return 1", wrong="def f(): return 3\ndef g(): return 1")
    assert one.scores() == {"right": [1, 1], "wrong": [0, 1]}


def test_a_test_that_writes_in_the_course_is_refused(one):
    suite = (
        "import pytest\n@pytest.mark.question('f')\ndef test_f(student):\n    open(__file__ + '.log', 'a')"
    )
    one.assign(["f"], {"ans.py": one.solved(f=": 1"), "tests/hidden/test_f.py": suite})
    one.hand_in(right="def f(): return 1")
    assert "test_f: it writes tests/hidden/test_f.py.log" in one.run("batch", "a1", "class", status=2).stderr
    assert not list(one.folder.rglob("*.log"))


def test_every_question_may_list_all_earlier_ones(one):
    count = 60
    ids = [f"f{n}" for n in range(count)]
    suite = "import pytest\n" + "".join(
        f"@pytest.mark.question('{id}')\ndef test_{id}(student): assert student.{id}() == 1\n" for id in ids
    )
    solution = one.solved(**dict.fromkeys(ids, ": 1"))
    questions = [{"id": id, "prerequisites": ids[:n]} for n, id in enumerate(ids)]
    one.assign(questions, {"ans.py": solution, "tests/public/test_f.py": suite})
    one.hand_in(right=solution)
    assert one.scores() == {"right": [1] * count}
