"""Every run of tests gets a process of its own, which holds the suite as it was just after collection.

So nothing that a test or a student does to a module, a fixture or a cache can reach the next run.
"""

import os
import pickle
import stat
import traceback
from contextlib import suppress

from grader.errors import InputError
from grader.judge.runner import Reply, Request, Runner
from grader.judge.suite import Suite
from grader.judge.workers import Unloadable
from grader.sandbox.confine import die_with_parent, limit_memory
from grader.sandbox.launch import Template

JUDGE_MEMORY_MB = 4096


class JudgeFailed(Exception):
    """Its message is fit for a student to read."""


def run_here(suite: Suite, template: Template, request: Request) -> Reply | Exception:
    try:
        return Runner(suite, template, request).run()
    except (InputError, Unloadable) as error:
        return error
    except Exception as error:
        if not isinstance(error, OSError):
            traceback.print_exc()
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        return JudgeFailed(f"The grader failed ({cause}).")


def open_files() -> list[int]:
    """Those that tests opened while they were collected, among others."""
    found = []
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            if descriptor > 2 and stat.S_ISREG(os.fstat(descriptor).st_mode):
                found.append(descriptor)
    return found


def _reopen(descriptor: int) -> None:
    """A fork shares each file's position with its parent, so one run's reading would move the next one's."""
    import fcntl

    with suppress(OSError):
        again = os.open(
            f"/proc/self/fd/{descriptor}",
            fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND),
        )
        os.lseek(again, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(again, descriptor)
        os.close(again)


def run_in_fork(suite: Suite, template: Template, request: Request) -> Reply | Exception:
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            die_with_parent()
            limit_memory(JUDGE_MEMORY_MB)  # a student chooses the arguments of a swapped-in reference
            for descriptor in open_files():
                _reopen(descriptor)
            with open(writer, "wb", closefd=False) as stream:
                pickle.dump(run_here(suite, template, request), stream)
        finally:
            os._exit(0)
    os.close(writer)
    try:
        with open(reader, "rb") as stream:
            return pickle.load(stream)
    except (EOFError, pickle.UnpicklingError):
        return JudgeFailed("The judge died. Is the machine out of memory?")
    finally:
        os.waitpid(pid, 0)
