"""Kills, a full disk and two runs at once."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from grader.gradebook import Gradebook, open_gradebook

BATCH = [sys.executable, "-m", "grader", "batch", "a1", "class", "-j1"]
SCORES = {f"s{n:02}": 6 if n % 2 else 10 for n in range(24)}


def write_class(desk):
    for id, score in SCORES.items():
        files = desk.right if score == 10 else desk.wrong
        desk.write(f"class/{id}", {name: f"{code}# {id}\n{'#' * 5000}\n" for name, code in files.items()})


def stored():
    if not Path("grades/gradebook.sqlite").exists():
        return 0
    with open_gradebook(Path("grades")) as book:
        return sum(
            bool(record.result) for name in book.assignments() for record in book.grades(book.overview(name))
        )


@pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_stopped_run_is_finished_by_the_next(real_desk, stop):
    write_class(real_desk)
    slow = {"s03/double.py": "import time\ntime.sleep(0.3)\n" + real_desk.right["double.py"]}
    real_desk.write("class", slow)
    with subprocess.Popen(BATCH, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while not stored():
            assert process.poll() is None
            time.sleep(0.03)
        children = psutil.Process(process.pid).children(recursive=True)
        # A terminal's Ctrl-C goes to the whole group.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    deadline = time.monotonic() + 30
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline, "a process outlived the run"
        time.sleep(0.03)
    kept = stored()
    assert 0 < kept < len(SCORES)
    assert f"graded, {kept} unchanged" in real_desk.run(*BATCH[3:])
    assert real_desk.scores() == SCORES


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_stop_before_any_write_loses_nothing(desk, monkeypatch):
    """Interrupts a regrade at its first write, then its second, and so on."""
    desk.run("batch", "a1", desk.pair())
    desk.run("adjust", "a1", "s2", "--bonus", "1", "--reason", "typo")
    desk.edit("assignment.toml", "points = 4", "points = 5")
    start, put = Path("grades/gradebook.sqlite").read_bytes(), Gradebook._put
    for allowed in range(9):
        writes = iter(range(allowed))

        def put_or_stop(*arguments, writes=writes):
            if next(writes, None) is None:
                raise sqlite3.OperationalError("disk I/O error")
            put(*arguments)

        Path("grades/gradebook.sqlite").write_bytes(start)
        monkeypatch.setattr(Gradebook, "_put", put_or_stop)
        desk.run("batch", "a1", "class", status=2)
        monkeypatch.setattr(Gradebook, "_put", put)
        assert desk.scores()["s1"] in (10, 11)
        assert desk.scores()["s2"] == 7
        assert "s1: 10 -> 11" in desk.run("batch", "a1", "class")
        assert desk.scores() == {"s1": 11, "s2": 7}


def test_a_full_disk(desk, monkeypatch):
    write_class(desk)
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 40")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        assert "disk is full" in desk.run("batch", "a1", "class", status=2)
    kept = stored()
    assert 0 < kept < len(SCORES)
    desk.run("batch", "a1", "class")
    assert len(desk.graded) == len(SCORES) - kept
    assert desk.scores() == SCORES


def test_a_second_run_waits_and_adjustments_do_not(desk):
    desk.run("batch", "a1", desk.pair())
    with open_gradebook(Path("grades")) as book, book.grading("a1_week", pytest.fail):
        second = subprocess.Popen(BATCH, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert "Waiting for another run" in second.stderr.readline()
        desk.run("adjust", "a1", "s2", "--bonus", "1", "--reason", "typo")
        assert second.poll() is None
    assert "0 submissions graded, 2 unchanged" in second.communicate(timeout=60)[0]
    assert desk.scores() == {"s1": 10, "s2": 7}


def test_a_page_that_a_kill_left_half_written_is_removed(desk):
    desk.write("class/s00", desk.right)
    desk.run("batch", "a1", "class")
    (folder,) = Path("grades/feedback").iterdir()
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    for pid in ended.pid, os.getpid():
        (folder / f".s00.html.{pid}").write_text("<html")
    desk.run("batch", "a1", "class")
    assert {path.name for path in folder.iterdir()} == {"s00.html", f".s00.html.{os.getpid()}"}
