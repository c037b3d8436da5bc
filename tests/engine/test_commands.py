"""The student's and the author's commands, as they are typed."""

import json
import signal
import subprocess
import sys
import zipfile

import pytest

STUBS, SOLUTION = "assignments/a1_tiny", "solutions/a1_tiny"
SPAWN = {"BACKGRADE_WORKER": "spawn"}
RAISE = "raise NotImplementedError"


def edit(path, old, new):
    assert old in (text := path.read_text())
    path.write_text(text.replace(old, new, 1))


def statuses(result):
    return [question["status"] for question in result["questions"]]


@pytest.fixture
def release(built):
    """What a student has: no solutions/."""
    (built / "solutions").rename(built.parent / "elsewhere")
    return built


def test_blank_stubs_give_a_short_list(built, cli):
    done = cli("grade", cwd=built)
    assert done.returncode == 0 and done.stdout.count("not attempted") == 4
    assert "Next: lengths, in assignments/a1_tiny/rows.py:6" in done.stdout
    assert len(done.stdout.splitlines()) < 12


def test_an_untouched_assignment_is_listed_as_its_stubs_would_be_graded(built, cli, grade):
    for folder in "solutions", "assignments":
        subprocess.run(["cp", "-r", built / folder / "a1_tiny", built / folder / "a2_tiny"], check=True)
    edit(built / STUBS / "rows.py", RAISE, "return np.sqrt((x * x).sum(1))")
    first, listed = map(json.loads, cli("grade", "--json", cwd=built).stdout.splitlines())
    graded = grade(built, "a2")
    assert first["score"] == 2 and listed["score"] == graded["score"] == 0
    assert (statuses(listed), listed["max_score"]) == (statuses(graded), graded["max_score"])


def test_a_failure_reads_like_a_teaching_assistant(built, cli):
    edit(built / STUBS / "rows.py", RAISE, "print('\\x1b[2J')\n    return (x * x).sum(1)")
    edit(built / STUBS / "rows.py", RAISE, "return x[9]")
    shown = cli("grade", "a1", cwd=built).stdout
    assert "is wrong at [0]: yours 25, expected 5" in shown
    assert "Hint: These are the squares of the lengths." in shown
    assert "rows.py:17: IndexError" in shown and "return x[9]" in shown
    assert "\\x1b[2J" in shown and "\x1b" not in shown
    assert "grader/" not in shown and "pytest" not in shown


def test_partial_credit_follows_the_weights(built, grade):
    edit(built / STUBS / "pairs.py", RAISE, "return [5.0]")
    assert grade(built, "a1")["by_id"]["distances"]["score"] == 1


def test_one_question_is_carried_too(built, grade):
    edit(built / STUBS / "pairs.py", RAISE, "return measure(a - b)")
    (question,) = grade(built, "-q", "distances")["questions"]
    assert (question["score"], question["carried_from"]) == (4, ["lengths"])
    assert grade(built, "-q", "distances", "--no-carry")["score"] == 0


def test_without_the_reference_a_question_is_blocked(release, grade, cli):
    edit(release / STUBS / "pairs.py", RAISE, "return measure(a - b)")
    result = grade(release)
    assert result["by_id"]["distances"]["status"] == "blocked"
    assert "Fix lengths first" in result["by_id"]["distances"]["message"]
    assert "public tests only. Hidden tests hold 6 more points" in cli("grade", cwd=release).stdout


def test_a_question_that_calls_nothing_is_not_blocked(release, grade):
    edit(release / STUBS / "pairs.py", RAISE, "return [4.0]")
    assert grade(release)["by_id"]["distances"]["status"] == "failed"


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        (["--fail-under", "1"], 1, ""),
        (["a1", SOLUTION, "--fail-under", "100"], 0, ""),
        (["a9"], 2, "Choose from: a1_tiny"),
        (["a1", "nowhere"], 2, "nowhere does not exist"),
        (["-q", "lenghts"], 2, "lengths"),
    ],
)
def test_exit_status(built, cli, args, status, words):
    done = cli("grade", *args, cwd=built)
    assert done.returncode == status and words in done.stderr


@pytest.mark.parametrize("fault", ["pytest.skip()", "pytest.xfail()", "1 / 0"])
def test_a_faulty_test_is_never_the_students_zero(built, cli, fault):
    edit(built / SOLUTION / "tests/hidden/test_random.py", "x = rng.normal(size=(4, 3))", fault)
    done = cli("grade", "a1", SOLUTION, "--json", cwd=built)
    assert done.returncode == 3
    assert statuses(json.loads(done.stdout)) == ["passed", "grader_error", "passed", "passed"]


def test_unseeded_generators_repeat(built, grade):
    edit(built / STUBS / "rows.py", RAISE, "return np.random.default_rng().random(len(x)) + np.random.rand()")
    assert grade(built)["by_id"]["lengths"] == grade(built, "-q", "lengths")["by_id"]["lengths"]


def test_a_sleeping_answer_is_stopped(built, grade):
    edit(built / STUBS / "rows.py", RAISE, "if len(x) == 3: __import__('time').sleep(999)")
    assert grade(built, "-q", "lengths")["by_id"]["lengths"]["status"] == "timeout"


def test_the_spawned_worker_keeps_the_limits(built, grade):
    edit(built / STUBS / "rows.py", RAISE, "while True: pass")
    edit(built / STUBS / "rows.py", RAISE, "kept = [b'x' * 10**7 for _ in range(40)]\n    while True: pass")
    edit(built / STUBS / "pairs.py", RAISE, "return measure(a - b)")
    edit(built / STUBS / "pairs.py", RAISE, "import os; os._exit(0)")
    result = grade(built, env=SPAWN)
    assert statuses(result) == ["timeout", "out_of_memory", "passed", "error"]
    assert result["confinement"] == "none"


def test_the_spawned_worker_is_not_for_other_peoples_work(built, cli, grade, tmp_path):
    subprocess.run(["cp", "-r", built / SOLUTION, tmp_path / "theirs"], check=True)
    done = cli("grade", "a1", tmp_path / "theirs", cwd=built, env=SPAWN)
    assert done.returncode == 2 and "--no-sandbox" in done.stderr
    assert grade(built, "a1", tmp_path / "theirs", "--no-sandbox", env=SPAWN)["score"] == 10


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_locale_without_utf8(course, encoding):
    def run(*args):
        locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
        done = subprocess.run(
            [sys.executable, "-m", "grader", *args], cwd=course, env=locale, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    edit(course / SOLUTION / "rows.py", "Working by row", "Строки 🙂")
    run("build"), run("verify", "--seeds", "1")
    edit(course / STUBS / "rows.py", RAISE, "print('привет 🙂'); raise ValueError('ошибка')")
    assert b"x lengths" in run("grade")
    assert "ошибка" in json.loads(run("grade", "--json"))["questions"][0]["tests"][0]["message"]
    assert b"Wrote" in run("submit")
    assert b"1 submission" in run("batch", "a1", "assignments")
    run("report"), run("export"), run("doctor")


def test_watch_grades_each_save(built):
    command = [sys.executable, "-m", "grader", "grade", "--watch"]
    with subprocess.Popen(command, cwd=built, stdout=subprocess.PIPE, encoding="utf-8") as watcher:
        try:
            steps = (line for line in watcher.stdout if line.startswith("Next:"))
            assert "lengths" in next(steps)
            edit(built / STUBS / "rows.py", RAISE, "return np.sqrt((x * x).sum(1))")
            assert "centre" in next(steps)
        finally:
            watcher.send_signal(signal.SIGINT)
    assert watcher.returncode == 130


def test_breakpoint_works_under_bare_pytest(built):
    edit(built / STUBS / "rows.py", RAISE, "breakpoint()\n    return np.sqrt((x * x).sum(1))")
    command = [sys.executable, "-m", "pytest", STUBS, "-k", "lengths"]
    done = subprocess.run(command, cwd=built, input="p x.shape\nc\n", capture_output=True, text=True)
    assert done.returncode == 0 and "(2, 2)" in done.stdout


def test_submit_packs_what_was_graded(built, cli, grade):
    (built / STUBS / "tools.py").write_text("def root(x):\n    return x ** 0.5\n")
    (built / STUBS / "diary.py").write_text("secret = 1\n")
    edit(built / STUBS / "rows.py", RAISE, "from tools import root\n    return root((x * x).sum(1))")
    done = cli("submit", cwd=built)
    assert "Not attempted: centre, distances, iterate" in done.stdout
    assert zipfile.ZipFile(built / "a1_tiny.zip").namelist() == ["pairs.py", "rows.py", "tools.py"]
    assert grade(built, "a1", "a1_tiny.zip")["score"] == 2


def test_build_never_overwrites_work(built, cli):
    edit(built / STUBS / "rows.py", RAISE, "return 'mine'")
    for name in "rows.py", "pairs.py":
        edit(built / SOLUTION / name, "Working", "Revised")
    assert "kept rows.py" in cli("build", cwd=built).stdout
    assert "kept rows.py" in cli("build", cwd=built).stdout
    assert "mine" in (built / STUBS / "rows.py").read_text()
    assert "Revised" in (built / STUBS / "pairs.py").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (
            "rows.py",
            "    ### END YOUR CODE\n",
            "",
            "rows.py:14: this region opens inside the one from line 8",
        ),
        ("rows.py", "axis=0)\n    ### END YOUR CODE", "axis=0)", "rows.py:15: this region is never closed"),
        ("rows.py", "### YOUR CODE HERE", "## your code here", "rows.py:8: write a marker"),
        (
            "assignment.toml",
            "points = 2",
            "point = 2",
            "assignment.toml: Object contains unknown field `point`",
        ),
        (
            "assignment.toml",
            'banned = ["numpy.linalg.norm"]',
            'prerequisites = ["distances"]',
            "form a cycle",
        ),
        (
            "tests/public/test_examples.py",
            '"centre"',
            '"center"',
            "test_examples.py:13: test_centre names 'center'",
        ),
        ("tests/public/test_examples.py", "import pytest", "import pytset", "test_examples.py"),
    ],
)
def test_an_authors_slip_is_named(course, cli, file, old, new, words):
    edit(course / SOLUTION / file, old, new)
    done = cli("build", cwd=course)
    assert done.returncode == 2 and words in done.stderr
    assert not (course / "assignments").exists()


def test_verify_finds_each_kind_of_fault(built, cli):
    assert cli("verify", cwd=built).returncode == 0
    edit(built / SOLUTION / "README.md", "A small", "    return x - np.mean(x, axis=0)\n\nA small")
    edit(
        built / SOLUTION / "tests/public/test_examples.py",
        "assert student.iterate",
        "assert True or student.iterate",
    )
    edit(built / SOLUTION / "mistakes.toml", '"a + b"', '"b - a"')
    edit(built / SOLUTION / "mistakes.toml", '"(x**2).sum(axis=1)"]', '"np.sqrt((x**2).sum(0))"]')
    edit(built / SOLUTION / "mistakes.toml", "** 0.5", "** 0.4")
    done = cli("verify", cwd=built)
    assert done.returncode == 1
    for words in (
        "Run `grader build` to renew .generated.json, README.md",
        "README.md holds the line at rows.py:16",
        "iterate is error with 1 points",
        "'adds': loses no points",
        "'no root': gets no hint",
        "'with einsum': lengths loses points (failed)",
    ):
        assert words in done.stdout


def test_mutation_lists_what_a_weak_suite_misses(course, cli):
    edit(course / SOLUTION / "tests/hidden/test_random.py", "size=(4, 3))", "size=(4, 1))")
    done = cli("verify", "--mutate", cwd=course)
    name = "centre: return x - np.mean(x)"
    assert (
        done.returncode == 1
        and f"rows.py:16  {name}" in done.stdout
        and "+ return x - np.mean(x)" in done.stdout
    )
    with (course / SOLUTION / "mistakes.toml").open("a") as file:
        file.write(f'[[equivalent]]\nmutants = ["{name}"]\nreason = "There is one column."\n')
    done = cli("verify", "--mutate", cwd=course)
    assert done.returncode == 0 and "(100.0%" in done.stdout and "1 more are set aside" in done.stdout


def test_a_solution_without_markers_never_stands_in_for_a_missing_file(built, grade, tmp_path):
    rows = built / SOLUTION / "rows.py"
    rows.write_text("".join(line for line in rows.read_text().splitlines(True) if "###" not in line))
    assert statuses(grade(built, "a1", built / SOLUTION)) == ["passed"] * 4
    assert statuses(grade(built, "a1", built / SOLUTION / "pairs.py"))[:2] == ["not_attempted"] * 2


def test_bare_pytest_selects_by_question(built):
    edit(built / SOLUTION / "tests/public/test_examples.py", "test_centre", "test_one_column")
    command = sys.executable, "-m", "pytest", f"{SOLUTION}/tests/public", "-k", "centre"
    assert "1 passed, 3 deselected" in subprocess.check_output(command, cwd=built, text=True)


def test_one_clone_is_not_a_class(built_once, cli, course):
    done = cli("batch", "a1", built_once, cwd=course)
    assert done.returncode == 2 and "use `grader grade`" in done.stderr


@pytest.mark.parametrize(
    "test",
    [
        "class TestOld(unittest.TestCase):\n    def test_it(self): self.fail()",
        "def test_it(subtests):\n    with subtests.test(): assert False",
    ],
)
def test_a_failure_that_is_reported_and_not_raised_earns_nothing(built, cli, test):
    suite = f"import pytest, unittest\n@pytest.mark.question('centre')\n{test}\n"
    (built / SOLUTION / "tests/hidden/test_old.py").write_text(suite)
    done = cli("grade", "a1", SOLUTION, "--json", cwd=built)
    assert statuses(json.loads(done.stdout)) == ["passed", "grader_error", "passed", "passed"]
