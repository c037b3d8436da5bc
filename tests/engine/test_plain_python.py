"""Code that is right under plain Python is right in a worker, and pytest's verdicts hold there."""

import pytest

SUITE = "import pytest\n@pytest.mark.question('three')\ndef test_it(student): assert student.three() == 3"
RIGHT = {
    "annotations": """
        import dataclasses
        @dataclasses.dataclass
        class Row:
            size: int
        def three(unused: Missing = 0): return dataclasses.fields(Row)[0].type("3")
    """,
    "postponed": """
        from __future__ import annotations
        def three(x: int = 0): return len(three.__annotations__["x"])
    """,
    "docstring": '"""abc"""\ndef three(): return len(__doc__)',
    "copies_and_moves": """
        import os, shutil
        def three():
            open("a", "w").write("3"), os.mkdir("kept"), shutil.copy2("a", "b"), os.replace("b", "kept/c")
            return int(open("kept/c").read())
    """,
    "database": """
        import sqlite3
        def three():
            with sqlite3.connect("rows.db") as db:
                db.execute("CREATE TABLE t AS SELECT 3")
            return db.execute("SELECT * FROM t").fetchone()[0]
    """,
    "own_libraries": "def three(): return 3 * ('numpy' in open('/proc/self/maps').read())",
    "coroutine": "import asyncio\ndef three(): return asyncio.run(asyncio.sleep(0, 3))",
}


def test_ordinary_things(one):
    one.assign(["three"], {"ans.py": one.solved(three=": 3"), "tests/hidden/test_it.py": SUITE})
    one.hand_in(**RIGHT)
    assert one.scores() == dict.fromkeys(RIGHT, [1])


TEARDOWN = """
import pytest
SEEN = []

@pytest.fixture(scope="module")
def seen():
    yield SEEN
    assert SEEN == [3, 3]

@pytest.mark.question("three")
@pytest.mark.parametrize("turn", range(2))
def test_it(student, seen, turn): seen.append(student.three())
"""


@pytest.mark.parametrize("top", ["", "in_worker = true"])
def test_a_wide_fixture_that_fails_at_its_end_fails_its_last_test(one, top):
    one.assign(["three"], {"ans.py": one.solved(three=": 3"), "tests/hidden/test_it.py": TEARDOWN}, top)
    one.hand_in(right="def three(): return 3", wrong="def three(): return 2")
    assert one.scores() == {"right": [1], "wrong": [0.5]}
