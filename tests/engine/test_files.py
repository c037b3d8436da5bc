"""What a student's code can read and write, and what it gets when it asks for processes."""

import os

import pytest

SUITE = """
import pytest
from pathlib import Path
HERE = Path(__file__).parents[2]

@pytest.mark.question("total")
@pytest.mark.parametrize("path", ["numbers.txt", str(HERE / "numbers.txt"), "data/many/7", "data/link"])
def test_given(student, path):
    assert student.total(path) == sum(map(int, (HERE / path).read_text().split()))

@pytest.mark.question("save")
def test_files_under_tmp_path(student, tmp_path):
    (tmp_path / "sums").write_text("1\\n")
    student.save(tmp_path / "sums"), student.save(str(tmp_path / "new"))
    assert (tmp_path / "sums").read_text() == "1\\n2\\n" and (tmp_path / "new").exists()

@pytest.mark.question("scaled")
def test_given_module(student):
    assert student.scaled(-4) == -2
"""
ANSWERS = {
    "total": "path: sum(map(int, open(path)))",
    "save": "path: Path(path).open('a').write('2\\n')",
    "scaled": "x: half(x)",
}
IMPORTS = "from pathlib import Path\nfrom given import half\n"


@pytest.mark.parametrize("top", ["", "in_worker = true"])
def test_given_files_are_the_courses_and_the_rest_the_students(one, top):
    data = {f"data/many/{n}": str(n) for n in range(120)} | {
        "numbers.txt": "1\n2",
        "../../outside.txt": "5",
    }
    secrets = {"answers.txt": "CANARY", "old_solution.py": "CANARY = 1"}
    right = IMPORTS + one.solved(**ANSWERS)
    files = {"ans.py": right, "given.py": "def half(x): return x / 2", "tests/public/test_all.py": SUITE}
    one.assign(list(ANSWERS), files | data | secrets, f'given = ["numbers.txt"]\n{top}')
    (one.folder / "data/link").symlink_to("../../../outside.txt")

    def scaled(body):
        return f"{right}\ndef scaled(x):\n    {body}\n"

    one.hand_in(
        right=right,
        edited={"ans.py": right, "numbers.txt": "9", "given.py": "def half(x): return x"},
        added={
            "ans.py": scaled("from given import third; return third(x) * 1.5"),
            "given.py": "def third(x): return x / 3",
        },
        weights={
            "hw/ans.py": scaled("return x * float(open('model/w.txt').read())"),
            "hw/model/w.txt": "0.5",
        },
        beside={
            "ans.py": scaled("return x * float(Path(__file__).with_name('w.txt').read_text())"),
            "w.txt": "0.5",
        },
        writes={
            "ans.py": scaled("open('data/cache', 'w').close(); open('w.txt', 'w').close(); return -2"),
            "w.txt": "",
        },
        overwrites=scaled("open('numbers.txt', 'w').close(); return -2"),
        reads_a_secret=scaled(f"return open({str(one.folder / 'answers.txt')!r}) and -2"),
        imports_a_secret=scaled("import old_solution; return -2"),
        too_large={"ans.py": scaled("return open('large.pt') and -2"), "large.pt": ""},
    )
    os.truncate(one.root / "class/too_large/large.pt", 101 * 2**20)
    assert one.scores() == {
        **dict.fromkeys(["right", "edited", "added", "weights", "beside", "writes"], [1, 1, 1]),
        **dict.fromkeys(["overwrites", "reads_a_secret"], [1, 1, 0]),
        **dict.fromkeys(["imports_a_secret", "too_large"], [1, 1, "needs_review"]),
    }
    assert "differs from the course's given.py" in "".join(one.results["edited"]["notes"])
    assert (one.folder / "numbers.txt").read_text() == "1\n2"


def test_the_judge_unpickles_no_file_of_the_students(one):
    suite = "import pickle, pytest\n@pytest.mark.question('save')\ndef test_save(student, tmp_path):\n"
    suite += "    student.save(tmp_path / 'x')\n    assert pickle.loads((tmp_path / 'x').read_bytes()) == [1]"
    right = "import pickle\n" + one.solved(save="path: open(path, 'wb', 0).write(pickle.dumps([1]))")
    one.assign(["save"], {"ans.py": right, "tests/hidden/test_save.py": suite})
    marks = (
        f"type('M', (), dict(__reduce__=lambda _: (__import__('os').mkdir, ({str(one.root / 'ran')!r},))))()"
    )
    one.hand_in(right=right, runs=right.replace("[1]", marks))
    assert one.scores() == {"right": [1], "runs": ["needs_review"]}
    assert not (one.root / "ran").exists()


def test_a_package_is_loaded_once(one):
    suite = "import pytest\n@pytest.mark.question('unwrap')\ndef test_it(student):\n"
    suite += "    assert student.unwrap(student.Box()) == 3"
    box, ops = "class Box:\n    v = 3\n", "def unwrap(x): return x.v if isinstance(x, BOX) else 0"
    files = {"box.py": box, "ops.py": "import box\n" + one.solved(unwrap="x: isinstance(x, box.Box) * 3")}
    questions = [
        {"id": "unwrap", "file": "ops.py", "definitions": ["unwrap"]},
        {"id": "Box", "file": "box.py"},
    ]
    one.assign(
        questions,
        files
        | {
            "tests/hidden/test_it.py": suite
            + "\n@pytest.mark.question('Box')\ndef test_box(student): student.Box()"
        },
    )
    package = {"lib/box.py": box, "lib/__init__.py": "from .box import Box\nfrom .ops import unwrap"}
    one.hand_in(
        absolute=package | {"lib/ops.py": "import lib\n" + ops.replace("BOX", "lib.box.Box")},
        through_the_package=package | {"lib/ops.py": "from lib import Box\n" + ops.replace("BOX", "Box")},
        relative=package | {"lib/ops.py": "from . import box\n" + ops.replace("BOX", "box.Box")},
    )
    assert one.scores() == dict.fromkeys(["absolute", "through_the_package", "relative"], [1, 1])


SQUARES = """
import concurrent.futures as futures, multiprocessing as mp
from multiprocessing.pool import ThreadPool
FOUND = []
def square(x): return x * x
def keep(x): FOUND.append(x * x)
def put(queue, x): queue.put(x * x)
def set_item(table, x): table[x] = x * x
def squares(n):
"""
WAYS = {
    "pool": "with mp.Pool(2) as pool: return pool.map(square, range(n))",
    "context": "return mp.get_context('spawn').Pool().starmap_async(square, zip(range(n))).get()",
    "executor": "with futures.ProcessPoolExecutor() as pool: return list(pool.map(square, range(n)))",
    "threads": "return ThreadPool(2).map(lambda x: x * x, range(n))",
    "queue": "q = mp.Queue(); [mp.Process(target=put, args=(q, x)).start() for x in range(n)]; "
    "return sorted(q.get() for _ in range(n))",
    "manager": "d = mp.Manager().dict(); mp.Pool().starmap(set_item, [(d, x) for x in range(n)]); "
    "return list(d.values())",
    "joblib": "import joblib; return joblib.Parallel(n_jobs=-1)(joblib.delayed(square)(x) for x in range(n))",
}


def test_code_that_asks_for_processes(one):
    suite = "import pytest\n@pytest.mark.question('squares')\n"
    suite += "def test_it(student): assert student.squares(3) == [0, 1, 4]"
    one.assign(["squares"], {"ans.py": one.solved(squares="n: [0, 1, 4]"), "tests/hidden/test_it.py": suite})
    wrong = {
        "shares": "mp.Pool().map(keep, range(n)); return FOUND",
    }
    unsure = {
        "process_shares": "[(p := mp.Process(target=keep, args=[x]), p.start(), p.join()) "
        "for x in range(n)]; return FOUND",
        "not_imitated": "return [mp.Pool().imap(square, [x]).next() for x in range(n)]",
    }
    one.hand_in(**{name: f"{SQUARES}    {body}" for name, body in (WAYS | wrong | unsure).items()})
    expected = dict.fromkeys(WAYS, [1]) | dict.fromkeys(wrong, [0]) | dict.fromkeys(unsure, ["needs_review"])
    assert one.scores() == expected
