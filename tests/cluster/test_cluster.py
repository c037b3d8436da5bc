import json
import shutil
import socket
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from grader.course.assignment import find
from grader.errors import InputError
from grader.judge.settings import Settings
from grader.pool import cluster as client
from grader.pool import node
from grader.submission.model import Submission

CENTRE = "return x - np.mean(x, axis=0)"
SLOW = CENTRE, f"__import__('time').sleep(0.1); {CENTRE}"


@pytest.fixture(scope="module", autouse=True)
def two_workers(cluster):
    cluster.add_worker()
    cluster.add_worker()


@pytest.fixture
def tiny(course):
    return find(str(course / "solutions/a1_tiny"))


def results(done):
    assert done.returncode == 0, done.stderr
    return {result["student"]: result for result in map(json.loads, done.stdout.splitlines())}


def grade(cluster, assignment, submissions, sandbox=True):
    settings = Settings("seed", sandbox)
    with closing(client.grade_on_cluster(cluster.address, assignment, submissions, settings, None)) as graded:
        yield from (finished.result for finished in graded)


def work(assignment, student, old="", new=""):
    files = {name: text.replace(old, new) for name, text in assignment.sources.items()}
    return Submission(student=student, files=files)


def descendants(worker):
    return psutil.Process(worker.pid).children(recursive=True)


def test_results_equal_the_local_ones_to_the_letter(cluster, course, hand_in, cli):
    hand_in("right")
    hand_in("carried", ("axis=1", "axis=0"))
    hand_in("raises", (CENTRE, "return x.missing"))
    hand_in("unparsable", (CENTRE, "return ("))
    hand_in("banned", ("np.sqrt((x**2).sum(axis=1))", "np.linalg.norm(x, axis=1)"))
    # Only the course's other names tell which of these two copies is the answer.
    shutil.copytree(course / "solutions/a1_tiny", course / "solutions/a2_other")
    shutil.copytree(course / "class/right", course / "class/whole-repo/homework")
    shutil.copytree(course / "class/carried", course / "class/whole-repo/a2_other")
    command = "batch", "a1", "class", "--json", "--seed", "ours"
    local = results(cli(*command, "--out", "local", "--jobs", 1, cwd=course))
    assert results(cli(*command, "--scheduler", cluster.address, cwd=course)) == local
    scores = {student: result["score"] for student, result in local.items()}
    assert scores == {"right": 10, "carried": 8, "raises": 8, "unparsable": 8, "banned": 8, "whole-repo": 10}
    assert local["carried"]["questions"][0]["hint"] and local["right"]["confinement"] != "none"
    assert not cluster.shipped()


def test_judges_stay_warm_and_killing_a_worker_or_a_judge_loses_nothing(cluster, tiny):
    students = [f"student-{number:03}" for number in range(14)]
    graded = grade(cluster, tiny, [work(tiny, student, *SLOW) for student in students])
    found = [next(graded)]
    victim, survivor = cluster.workers[-2:]
    cluster.wait_for(lambda: len(cluster.shipped()) == 2)
    judges = psutil.Process(survivor.pid).children()
    found += [next(graded), next(graded)]
    assert psutil.Process(survivor.pid).children() == judges and len(judges) == 1
    orphans = descendants(victim)
    victim.kill()
    judges[0].kill()
    found += graded
    assert sorted((result.student, result.score) for result in found) == [(name, 10) for name in students]
    cluster.wait_for(lambda: not cluster.shipped())
    cluster.wait_for(lambda: not any(p.is_running() and p.status() != "zombie" for p in orphans))


def test_student_code_reaches_neither_the_scheduler_nor_the_shipped_solution(cluster, tiny):
    port = int(cluster.address.rpartition(":")[2])
    solution = f"{cluster.folder}/*/*/course-*/solutions/a1_tiny/rows.py"
    attempts = {
        "scheduler": f"__import__('socket').create_connection(('127.0.0.1', {port})).close()",
        "solution": f"open(__import__('glob').glob({solution!r})[0]).read()",
    }
    submissions = [work(tiny, name, CENTRE, f"{code}; {CENTRE}") for name, code in attempts.items()]
    for sandbox, score in (False, 10), (True, 8):  # the first shows that both attempts could succeed
        found = grade(cluster, tiny, submissions, sandbox)
        assert {result.student: result.score for result in found} == dict.fromkeys(attempts, score)


def test_submissions_are_read_only_a_little_ahead(cluster, tiny):
    numbers = iter(range(1000))
    graded = grade(cluster, tiny, (work(tiny, f"student-{number}") for number in numbers))
    assert next(graded).score == 10
    (shipped, *_) = cluster.shipped()
    assert shipped.stat().st_mode & 0o777 == 0o700
    graded.close()
    assert next(numbers) == client.FEWEST_SENT
    assert not cluster.shipped()


def test_a_node_with_other_versions_grades_nothing(cluster, tiny, monkeypatch):
    monkeypatch.setattr(node, "versions", lambda assignment: {"numpy": "0.1"})
    with pytest.raises(InputError, match=r"It has numpy \d.*, and this machine has numpy 0\.1\."):
        list(grade(cluster, tiny, [work(tiny, "student-001")]))


@pytest.mark.parametrize(
    ("harm", "repair", "message"),
    [
        (
            "os.environ['BACKGRADE_WORKER'] = 'spawn'",
            "del os.environ['BACKGRADE_WORKER']",
            f"On {socket.gethostname()}: Other people's code is not graded here",
        ),
        (
            "import grader.pool; sys.modules['grader.pool'] = None",
            "sys.modules['grader.pool'] = sys.modules['grader'].pool",
            "Backgrade is not installed there",
        ),
    ],
    ids=["no confinement", "no Backgrade"],
)
def test_an_unfit_node_grades_nothing(cluster, tiny, harm, repair, message):
    from distributed import Client

    with Client(cluster.address) as dask:
        dask.run(lambda: exec(f"import os, sys; {harm}"))
        try:
            with pytest.raises(InputError, match=message):
                list(grade(cluster, tiny, [work(tiny, "student-001")]))
        finally:
            dask.run(lambda: exec(f"import os, sys; {repair}"))


def test_a_fault_in_the_tests_names_the_instructors_own_file(cluster, tiny):
    path = tiny.folder / "tests/hidden/test_unmarked.py"
    path.write_text("def test_unmarked(): pass\n")
    with pytest.raises(InputError, match=f"{path}:1: test_unmarked needs one mark"):
        list(grade(cluster, tiny, [work(tiny, "student-001")]))


def test_no_scheduler_or_no_dask_is_a_clear_error(tiny, monkeypatch):
    import dask

    def attempt(address):
        list(client.grade_on_cluster(address, tiny, [], Settings("seed"), None))

    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            attempt(address)
        for wrong in "", "127.0.0.1", "http://127.0.0.1:1":
            with pytest.raises(InputError, match="is not a scheduler's address"):
                attempt(wrong)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match=r"pip install 'backgrade\[dask\]'"):
            attempt(address)


def test_losing_the_scheduler_is_a_clear_error(cluster, course, hand_in):
    """Last, since it ends the cluster."""
    for number in range(6):
        hand_in(f"student-{number:03}", SLOW)
    command = [sys.executable, "-m", "grader", "batch", "a1", "class", "--scheduler", cluster.address]
    with subprocess.Popen(command, cwd=course, stderr=subprocess.PIPE, text=True) as run:
        cluster.wait_for(cluster.shipped)
        cluster.scheduler.kill()
        assert f"Lost the scheduler at {cluster.address}" in run.communicate(timeout=120)[1]
    assert run.returncode == 2
