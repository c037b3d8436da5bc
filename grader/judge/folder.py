"""The folder in which one run's sealed tests work, and the room that is left on its disk."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.judge.outcome import Outcome
from grader.judge.suite import Suite
from grader.limits import MB
from grader.sandbox import folders, placement
from grader.sandbox.watchdog import MAX_SCRATCH_MB

NO_SPACE = re.compile(r"No space left on device|Disk quota exceeded")


@contextmanager
def own_folder(suite: Suite, parent: Path, workers_are_nobody: bool) -> Iterator[None]:
    """Tests find the assignment's files by relative paths, and whatever they write ends with this run."""
    own, shared, accesses = parent / "judge", parent / folders.SHARED, suite.accesses
    can_link = os.name != "nt"
    try:
        for path in own, shared:
            path.mkdir(0o700)
        for entry in os.scandir(suite.assignment.folder) if can_link else ():
            if entry.name != ".hypothesis":  # a cache, which each run keeps for itself
                os.symlink(entry.path, own / entry.name)
        if workers_are_nobody:
            placement.hand_over(str(shared))
        os.chdir(own if can_link else suite.assignment.folder)
        os.environ["TMPDIR"] = tempfile.tempdir = accesses.own_folder = str(own)
        accesses.shared, accesses.temporary, accesses.has_moved = str(shared), str(parent), False
        suite.session.use_temporary_folder(shared / "tmp")
        yield
    finally:
        suite.session.finish()
        accesses.is_on = False
        os.chdir(suite.assignment.folder)
        for path in own, shared:
            folders.remove(str(path))


def check_room(failure: Outcome) -> None:
    """With less room than it is promised, code may raise anything. With none, even printing fails."""
    needed = MAX_SCRATCH_MB * MB if failure.status == "error" else MB
    if shutil.disk_usage(tempfile.gettempdir()).free < needed or NO_SPACE.search(failure.message):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
