"""Kills, faults of the grader's own and a busy machine change no grade and leave nothing behind."""

import os
import signal
from pathlib import Path

import pytest

from .ground import scores, statuses, wait_until

# The student names processes of the grader's, and the very last test kills them, as the system might.
FAULTY_TESTS = """
import os
import time

import psutil
import pytest


@pytest.mark.question("centre")
def test_with_a_slip(student):
    assert student.centre(misspelt)


@pytest.mark.question("distances")
def test_that_kills(student):
    victims, pid = student.iterate(None, ((), 0), 0)
    if victims:
        line = [psutil.Process(pid), *psutil.Process(pid).parents()]
        assert line[3] == psutil.Process().parents()[1]
        places = {"worker": line[0], "template": line[1], "first template": line[2]}
        places["judge"] = psutil.Process().parent()
        for victim in victims:
            places.get(victim, psutil.Process()).kill()
        time.sleep(0.2)
    assert student.iterate(None, 1, 0) == 1
"""
NAMES_VICTIMS = """
import os
honest = iterate
def iterate(f, x, times):
    return ({victims}, os.getpid()) if x == ((), 0) else honest(f, x, times)
"""
SPINS = """
import time
def centre(x):
    open("started", "w").close()
    end = time.monotonic() + 60
    while time.monotonic() < end:
        time.sleep(0.01)
"""


def test_a_fault_of_ours_is_never_a_students_zero(site):
    site = site()
    site.write("course/solutions/a1_tiny/tests/hidden/test_the_last.py", FAULTY_TESTS)
    victims = [["worker"], ["template"], ["itself"], ["judge"], ["first template", "judge"]]
    for number, names in enumerate(victims):
        site.submit(f"{number}-struck", pairs=NAMES_VICTIMS.format(victims=names))
        # This one goes first, so that the judge has no more to ask of the solution.
        site.submit(f"{number}-spared", pairs="def distances(a, b): return lengths(a + b)")
    site.submit("witness")

    results = site.results(site.start_batch("--jobs", 1), status=3)

    sound = dict.fromkeys(("lengths", "distances", "iterate"), "passed") | {"centre": "grader_error"}
    for number in range(len(victims)):
        assert statuses(results[f"{number}-struck"])["distances"] == "grader_error"
        assert set(statuses(results[f"{number}-struck"]).values()) <= {"passed", "grader_error"}
        assert statuses(results[f"{number}-spared"]) == sound | {"distances": "failed"}
    assert statuses(results["witness"]) == sound
    assert site.leftovers() == []


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_batch_leaves_nothing_behind(site, stop):
    site = site()
    manifest = site.assignment / "assignment.toml"
    manifest.write_text(manifest.read_text().replace("cpu_seconds = 0.5", "cpu_seconds = 50"))
    for student in "student-001", "student-002":
        site.submit(student, SPINS)
    before = site.snapshot()
    batch = site.start_batch("--jobs", 2, "--seed", "CANARY-seed")
    batch.stdin.close()
    assert wait_until(lambda: len(list(site.temporary.glob("*/*/scratch/started"))) == 2)
    # The command, the first judge and template, and two each of judge, its fork, template and worker.
    assert len(site.processes()) == 11
    first_to_go = [Path(f"/proc/{p.pid}/oom_score_adj").read_text() == "1000\n" for p in site.processes()]
    assert sum(first_to_go) >= 2

    # Ctrl-C goes to the whole group. SIGKILL to the command alone is the harder case.
    (os.killpg if stop == "SIGINT" else os.kill)(batch.pid, signal.Signals[stop])

    assert batch.wait(60) == (130 if stop == "SIGINT" else -9)
    assert site.leftovers() == []
    assert site.snapshot() == before


def memory_holds(pid, *texts):
    found = set()
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access, *_ = line.split()
            start, end = (int(address, 16) for address in span.split("-"))
            assert access != "rw-s", "workers would share this"
            if access == "rw-p":
                content = os.pread(memory.fileno(), end - start, start)
                found |= {text for text in texts if text.encode() in content}
    return found


def test_no_secret_is_in_the_memory_that_a_worker_inherits(site):
    site = site()
    site.submit("student-001", "CLASSMATE = 'CANARY-classmate'")
    site.submit("student-002", SPINS)
    batch = site.start_batch("--jobs", 1, "--seed", "CANARY-seed")
    batch.stdin.close()
    assert wait_until(lambda: list(site.temporary.glob("*/*/scratch/started")))
    (folder,) = site.temporary.glob("*/*/scratch")
    template = int(folder.parent.name.partition("-")[0])
    solution, hidden_test, stub = "x - np.mean(x, axis=0)", "the list of f's arguments", "def centre(x):"
    texts = solution, hidden_test, stub, "CANARY-seed", "CANARY-token", "CANARY-classmate"
    try:
        assert memory_holds(template, *texts) == {stub}
    except PermissionError:
        pytest.skip("this user cannot read its own processes' memory")
    with open(f"/proc/{batch.pid}/cmdline") as command:
        assert "CANARY-seed" in command.read()


BUSY = """
import time
honest = centre
def centre(x):
    end = time.process_time() + {seconds} * (len(x) == 2)
    while time.process_time() < end:
        pass
    return honest(x)
"""
RANDOM = """
import random
def centre(x):
    return x * 0 + random.random() + np.random.rand() + np.random.default_rng().random() + hash("a") % 7
"""


def test_results_depend_on_neither_jobs_nor_order_nor_load(site):
    site = site()
    answers = [BUSY.format(seconds=seconds) for seconds in (0.25, 0.25, 0.25, 9)]
    answers += ["", RANDOM, "def lengths(x): return (x**2).sum(axis=1)", "def centre(x): return x - x.mean()"]

    def graded(order, *options, before=""):
        for student, number in enumerate(order):
            site.submit(f"student-{student}", answers[number])
        site.grades = site.folder / f"grades-{order[0]}"
        results = site.results(site.start_batch(*options, before=before))
        return {
            number: results[f"student-{student}"] | {"student": ""} for student, number in enumerate(order)
        }

    alone = graded(range(len(answers)), "--jobs", 1)
    # Four busy workers on one core: each takes twice its limit by the clock, and half of it in CPU time.
    one_core = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    crowded = graded(range(len(answers))[::-1], "--jobs", 8, before=one_core)

    assert crowded == alone
    assert [scores(alone[number])["centre"] for number in range(6)] == [2, 2, 2, 1, 2, 0]
    assert alone[6]["questions"][0]["hint"]


def test_sleeping_imports_have_a_limit_in_total(site):
    site = site()
    site.submit("student-001", "import time\n" + "time.sleep(0.2)\n" * 500)
    # The same rules on a shorter clock.
    shorter = "from grader.judge import workers; workers.IMPORT_SECONDS, workers.MAX_LOAD_FACTOR = 0.5, 1\n"
    shorter += "from grader.sandbox import watchdog; watchdog.IDLE_FACTOR = 0.3"
    site.write("course/solutions/a1_tiny/tests/conftest.py", shorter)
    result = site.results(site.start_batch())["student-001"]
    assert result["score"] == 10
    assert "So were the top-level statements like it" in "".join(result["notes"])


@pytest.mark.parametrize(
    ("check", "status"), [("while True: pass", "timeout"), ("sum(range(10**10))", "grader_error")]
)
def test_a_check_that_never_ends_does_not_stop_the_class(site, check, status):
    site = site()
    test = f"""
import os, pytest

@pytest.mark.question("iterate")
def test_slow(student):
    if student.iterate(None, 0, 0):
        {check.replace("True", "os.times().user < 60")}
"""
    site.write("course/solutions/a1_tiny/tests/hidden/test_slow.py", test)
    site.submit("student-001", pairs="def iterate(f, x, times): return 1")
    site.submit("student-002")
    shorter = "from grader.judge import sealed; sealed.JUDGE_SECONDS = -0.2"
    site.write("course/solutions/a1_tiny/tests/conftest.py", shorter)
    batch = site.start_batch("--jobs", 1)
    results = site.results(batch, status=3 * (status == "grader_error"))
    assert statuses(results["student-001"])["iterate"] == status
    assert results["student-002"]["score"] == 10
