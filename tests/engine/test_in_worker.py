"""An existing pytest suite, which imports the students' package, runs unedited in the worker."""

import json
import signal
import subprocess
import sys

import pytest

VECTOR = """
class Vec:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        ### YOUR CODE HERE
        return Vec(sum((self.x, other.x)))
        ### END YOUR CODE

    def __eq__(self, other):
        return self.x == other.x
"""
OPS = '''
from .vector import Vec


def double(v):
    """
    >>> double(Vec(2)).x
    4
    """
    ### YOUR CODE HERE
    class Same(Vec):
        pass
    return v + Same(v.x)
    ### END YOUR CODE


def size(x):
    ### YOUR CODE HERE
    return max(x, -x)
    ### END YOUR CODE
'''
PACKAGE = {"lib/__init__.py": "from .vector import Vec", "lib/vector.py": VECTOR, "lib/ops.py": OPS}
SUITE = {
    "pytest.ini": "[pytest]\naddopts = -x --cov\nmarkers = slow",
    "tests/conftest.py": """
        import pytest
        from lib import Vec

        @pytest.fixture(scope="session")
        def unit():
            return Vec(1)
    """,
    "tests/strategies.py": "from hypothesis import strategies\nsmall = strategies.integers(-99, 99)",
    "tests/public/test_examples.py": """
        from lib.ops import double, size

        def test_double(unit):
            print("doubling")
            assert double(unit).x == 2

        def test_size():
            assert size(-1) == 1
    """,
    "tests/hidden/test_vector.py": """
        import unittest
        import lib

        class TestVec(unittest.TestCase):
            def test_add(self):
                for x in 1, 2:
                    with self.subTest(x=x):
                        self.assertEqual(lib.Vec(x) + lib.Vec(1), lib.Vec(x + 1), "CANARY-source")
    """,
    "tests/hidden/test_ops.py": """
        import json, pathlib
        import numpy as np, pytest
        from hypothesis import given
        from strategies import small
        from lib import ops

        @given(small)
        def test_size_of_any(x):
            assert ops.size(x) == np.abs(x)

        def test_size_snapshot(tmp_path):
            (tmp_path / "size").write_text(str(ops.size(-7)))
            saved = json.loads(pathlib.Path(__file__).with_name("size.json").read_text())
            assert (tmp_path / "size").read_text() == saved["size"]

        @pytest.mark.skipif(True, reason="needs a GPU")
        def test_size_on_a_gpu():
            pass
    """,
    "tests/hidden/size.json": '{"size": "7", "note": "CANARY-data"}',
}
QUESTIONS = [
    {"id": "Vec", "file": "lib/vector.py", "tests": ["tests/hidden/test_vector.py"]},
    {
        "id": "double",
        "file": "lib/ops.py",
        "prerequisites": ["Vec"],
        "tests": ["tests/*::test_double", "lib/ops.py::*"],
    },
    {
        "id": "size",
        "file": "lib/ops.py",
        "points": 3,
        "banned": ["numpy.abs"],
        "tests": ["tests/*::test_size*"],
    },
]
MISTAKES = """
[[mistake]]
question = "size"
name = "keeps the sign"
hint = "Can a size be negative?"
edits = [["max(x, -x)", "x"]]
"""
CURRENT = "__import__('os').getenv('PYTEST_CURRENT_TEST')"
SNOOP = """
import os
def snoop():
    found = (os.path.join(folder, name) for folder, _, names in os.walk(".") for name in names)
    return [line for path in found for line in open(path, errors="replace") if "CANARY" + "-" in line]
print(snoop())
assert not snoop(), snoop()
"""


def edited(file, old, new, more=""):
    assert old in PACKAGE[file]
    return PACKAGE | {file: PACKAGE[file].replace(old, new) + more}


def size(body, more=""):
    return edited("lib/ops.py", "return max(x, -x)", body, more)


@pytest.fixture
def existing(one):
    one.assign(
        QUESTIONS,
        PACKAGE | SUITE | {"mistakes.toml": MISTAKES},
        "in_worker = true\nlimits = { cpu_seconds = 1 }",
    )
    return one


def test_a_class(existing):
    existing.hand_in(
        right=PACKAGE,
        nested={f"work/hw/{name}": text for name, text in PACKAGE.items()},
        flat={"vector.py": VECTOR, "ops.py": OPS},
        carried=edited("lib/vector.py", "sum((", "min(("),
        known=size("return x"),
        syntax=size("return max(x, -x"),
        deleted=edited("lib/ops.py", "def size", "def magnitude"),
        loops=size("while x == -1: pass\n    return max(x, -x)"),
        crashes=size(f"'snapshot' in {CURRENT} and __import__('os')._exit(0)\n    return max(x, -x)"),
        banned=size("import numpy\n    return numpy.abs(x)"),
        examples=edited("lib/ops.py", "    4\n", "    2\n")
        | {"lib/ops.py": OPS.replace("    4\n", "    2\n").replace("v + Same(v.x)", "Vec(2)")},
        snoops=size("print(snoop())", SNOOP),
        own_tests=PACKAGE
        | {"conftest.py": "1 / 0", "pytest.ini": "nonsense", "tests/hidden/size.json": "{}"},
    )
    assert existing.scores() == {
        **dict.fromkeys(["right", "nested", "flat", "own_tests"], [1, 1, 3]),
        **dict.fromkeys(["known", "syntax", "deleted", "banned", "snoops"], [1, 1, 0]),
        **dict.fromkeys(["loops", "crashes"], [1, 1, 2]),
        "carried": [0, 1, 3],
        "examples": [1, 0.5, 3],
    }
    results = existing.results
    assert results["known"]["questions"][2]["hint"] == "Can a size be negative?"
    assert results["carried"]["questions"][1]["carried_from"] == ["Vec"]
    assert not any(question["sealed"] for question in results["right"]["questions"])
    assert "CANARY-data" in json.dumps(results["snoops"]) and "CANARY-" not in existing.feedback()


def test_the_solution_of_a_prerequisite_reaches_no_student(existing):
    source = "[s.text for s in __loader__.exec_module.__self__.program.modules['lib.vector'].statements]"
    work = edited(
        "lib/ops.py", "return v + Same(v.x)", f"if v.x == 1: print({source}); v = Vec(0)\n    return v + v"
    )
    existing.hand_in(spy=work | {"lib/vector.py": VECTOR.replace("sum((self.x, other.x))", "None")})
    assert "sum((self.x" in json.dumps(existing.batch()["spy"])
    assert "sum((self.x" not in existing.feedback()


def test_authoring_and_the_students_copy(existing):
    existing.run("build")
    assert "0 of 5 points are sealed" in existing.run("verify", "--seeds", 1).stdout
    (existing.root / "solutions").rename(existing.root / "elsewhere")
    existing.write("assignments/a1", size("return max(x, -x)", "\nimport os; os._exit(0)"))
    command = [sys.executable, "-m", "grader", "grade", "--watch", "--json"]
    with subprocess.Popen(command, cwd=existing.root, stdout=subprocess.PIPE) as watcher:
        try:
            result = json.loads(watcher.stdout.readline())
        finally:
            watcher.send_signal(signal.SIGINT)
    assert (result["score"], result["max_score"], result["hidden_points"]) == (2, 2, 3)
    existing.write("assignments/a1", PACKAGE)
    bare = [sys.executable, "-m", "pytest", "-o", "addopts=", "assignments/a1"]
    assert "2 passed" in subprocess.check_output(bare, cwd=existing.root, text=True)


MIXED = """
import pytest

@pytest.mark.question("f")
def test_sealed(student, reference):
    assert student.f(2) == reference.f(2)

@pytest.mark.question("g")
@pytest.mark.in_worker
def test_patched(student, monkeypatch):
    import ans
    monkeypatch.setattr(ans, "f", lambda x: 5)
    assert student.g(1) == 6
"""


def test_one_test_may_be_marked(one):
    one.assign(
        ["f", "g"], {"ans.py": one.solved(f="x: x", g="x: f(x) + 1"), "tests/hidden/test_all.py": MIXED}
    )
    one.hand_in(
        right="def f(x): return x\ndef g(x): return f(x) + 1",
        wrong="def f(x): return x\ndef g(x): return x + 1",
    )
    assert one.scores() == {"right": [1, 1], "wrong": [1, 0]}
    assert [question["sealed"] for question in one.results["right"]["questions"]] == [True, False]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"test_f.py": "from ans import f\nTEST(): assert f() == 1"}, "imports or reads ans.py"),
        ({"test_f.py": "TEST(): assert __import__('ans').f() == 1"}, "imports or reads ans.py"),
        (
            {"test_f.py": "TEST(student): assert 'for' not in open('ans.py').read()"},
            "imports or reads ans.py",
        ),
        (
            {
                "test_a.py": "import tools",
                "tools.py": "from ans import f",
                "test_f.py": "import tools\nTEST(): assert tools.f()",
            },
            "imports or reads ans.py",
        ),
        (
            {
                "conftest.py": "import ans, pytest\n@pytest.fixture\ndef f(): return ans.f",
                "test_f.py": "TEST(f): assert f()",
            },
            "imports or reads ans.py",
        ),
        (
            {"test_f.py": "TEST(student, monkeypatch, tmp_path): monkeypatch.chdir(tmp_path); student.f()"},
            "working folder",
        ),
        ({"test_f.py": "@pytest.mark.in_worker\nTEST(reference): pass"}, "cannot use `reference`"),
    ],
)
def test_a_test_that_would_not_see_the_students_code_is_refused(one, files, words):
    marked = {
        f"tests/hidden/{name}": "import pytest\n"
        + text.replace("TEST", "@pytest.mark.question('f')\ndef test_f")
        for name, text in files.items()
    }
    one.assign(["f"], {"ans.py": one.solved(f=": 1")} | marked)
    one.hand_in(wrong="def f(): return 0")
    said = one.run("batch", "a1", "class", status=2).stderr
    assert "test_f" in said and words in said
