"""Hold a worker to its limits from outside, while the judge waits for it."""

import os
import select
import sys
import time
from functools import cached_property
from typing import Any

from grader.limits import MB, Limits
from grader.result import Status
from grader.sandbox import folders
from grader.sandbox.launch import Process, can_fork

TICK = 0.05
IDLE_FACTOR = 3  # a worker may sleep for this many times its CPU limit
BACKSTOP_FACTOR = 100  # and only a machine in trouble needs this many times as long to give it that CPU
MAX_SCRATCH_MB, MAX_SCRATCH_FILES, MAX_THREADS = 64, 1000, 64
KEPT_OUTPUT = 2000


class Stopped(BaseException):
    """The worker cannot go on. No `except Exception` in a test or a reference can swallow this."""

    def __init__(self, status: Status, message: str) -> None:
        self.status, self.message = status, message


class Runaway(Stopped):
    """It met a limit as an endless loop would, and will probably do so in the next test too."""


class Watchdog:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.total_printed, self._idle, self._idle_before = 0, 0.0, 0.0
        self._outputs = [open(os.path.join(process.folder, name), "rb", 0) for name in folders.STREAMS]  # noqa: SIM115
        self._positions = [0, 0]
        self.placed_bytes = self.placed_files = 0  # by the judge, and so no part of the limits
        self._baseline = None if can_fork() else self._stats.memory_info().rss

    @cached_property
    def _stats(self) -> Any:
        import psutil

        return psutil.Process(self.process.pid)

    def cpu(self) -> float:
        try:
            if sys.platform == "linux":
                return time.clock_gettime(~self.process.pid << 3 | 2)  # clock_getcpuclockid
            return sum(self._stats.cpu_times()[:2])
        except Exception:  # it has died, as its socket is about to show
            return 0

    def spent(self) -> float:
        """Seconds of CPU and of sleep, since the worker started."""
        return self.cpu() + self._idle_before + self._idle

    def threads(self) -> int:
        try:
            if sys.platform == "linux":
                return os.stat(f"/proc/{self.process.pid}/task").st_nlink - 2
            return self._stats.num_threads()
        except Exception:
            return 0

    def begin(self, limits: Limits, counts_sleep: bool = False) -> None:
        self._counts_sleep = counts_sleep
        self.limits, self.printed, self._fresh = limits, "", [b"", b""]
        self._idle_before += self._idle
        self.serving = 0.0  # the judge's CPU time in the worker's callbacks
        self._started, self._cpu_at_start, self._idle, self._size = time.monotonic(), self.cpu(), 0.0, 0
        self._next_tick = self._started + TICK

    def wait(self, is_sending: bool) -> None:
        watched = ([], [self.process.socket]) if is_sending else ([self.process.socket], [])
        while True:
            remaining = self._next_tick - time.monotonic()
            is_ready = any(select.select(*watched, [], max(remaining, 0)))
            if remaining <= 0 or not is_ready:
                self._tick(is_ready)
            if is_ready:
                return

    def _tick(self, has_answered: bool) -> None:
        import psutil

        limits = self.limits
        self._next_tick = time.monotonic() + TICK
        self.read_output()
        self.check_scratch(folders.deleted_bytes(self.process.folder, self.process.pid))
        try:
            self._idle += TICK * (
                not has_answered and self._stats.status() in ("sleeping", "stopped", "zombie")
            )
            if self._baseline and self._stats.memory_info().rss - self._baseline > limits.memory_mb * MB:
                raise Stopped("out_of_memory", out_of_memory(limits))
        except psutil.Error:
            pass
        if self.threads() > MAX_THREADS:
            raise Stopped("error", f"Your code started more than {MAX_THREADS} threads.")
        used = self.check_time()
        waited = time.monotonic() - self._started
        # Windows calls every process running, so there only the clock can tell.
        if (waited - used if os.name == "nt" else self._idle) > IDLE_FACTOR * max(limits.cpu_seconds, 1):
            raise Runaway("timeout", f"Stopped after waiting for {waited:.0f} s. Is something asleep?")
        if waited > BACKSTOP_FACTOR * max(limits.cpu_seconds, 1):
            raise Stopped("grader_error", "The machine was too busy to finish this test.")

    def check_time(self) -> float:
        """Returns the CPU time that it has used."""
        used, limit = self.cpu() - self._cpu_at_start + self.serving, self.limits.cpu_seconds
        if self._counts_sleep and used + self._idle > limit:
            raise Runaway("timeout", f"This test allows {limit:g} s, and your code takes longer.")
        if used > limit:
            raise Runaway("timeout", f"Stopped after {limit:g} s of CPU time. Does a loop never end?")
        return used

    def check_scratch(self, deleted: int = 0) -> None:
        room = MAX_SCRATCH_MB * MB + self.placed_bytes - deleted
        if folders.is_overfull(self.process.folder, room, MAX_SCRATCH_FILES + self.placed_files):
            raise Runaway(
                "error", f"Your code wrote more than {MAX_SCRATCH_MB} MB or {MAX_SCRATCH_FILES} files."
            )

    def take_output(self) -> list[bytes]:
        """What has been read of each stream since this was last called."""
        fresh, self._fresh = self._fresh, [b"", b""]
        return fresh

    def read_output(self) -> None:
        for index, file in enumerate(self._outputs):
            if (unread := file.seek(0, os.SEEK_END) - self._positions[index]) > 0:
                file.seek(self._positions[index])
                self._positions[index] += unread
                self._size += unread
                self.total_printed += unread
                is_flood = self._size > self.limits.output_mb * MB
                self._fresh[index] += (data := file.read(KEPT_OUTPUT + 1 if is_flood else unread))
                if len(self.printed) <= KEPT_OUTPUT:
                    self.printed += data.decode(errors="replace")
                    if len(self.printed) > KEPT_OUTPUT:
                        self.printed = self.printed[:KEPT_OUTPUT] + "\n[the rest is cut]"
                if is_flood:
                    raise Runaway("error", f"Your code printed more than {self.limits.output_mb:g} MB.")

    def close(self) -> None:
        for file in self._outputs:
            file.close()


def out_of_memory(limits: Limits) -> str:
    return f"Your code needs more than {limits.memory_mb:g} MB of memory."
