"""A worker's folder: `scratch`, where it runs; `shared`, for a sealed test's tmp_path; and its output."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from grader.limits import MB

SCRATCH, SHARED = "scratch", "shared"
STREAMS = ("stdout", "stderr")
MAX_FILE_BYTES = 32 * MB


def prepare(folder: str) -> None:
    os.makedirs(os.path.join(folder, SCRATCH), 0o700)
    for name in STREAMS:
        open(os.path.join(folder, name), "wb").close()


def enter(folder: str) -> str:
    """Point this process at the folder, and return its scratch."""
    outputs = [(os.path.join(folder, name), os.O_WRONLY | os.O_APPEND) for name in STREAMS]
    # The template's standard input is a file, in which one worker could leave text for the next.
    for number, (path, flags) in enumerate([(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(descriptor := os.open(path, flags), number)
        os.close(descriptor)
    os.chdir(scratch := os.path.join(folder, SCRATCH))
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), scratch))
    if tempfile := sys.modules.get("tempfile"):
        tempfile.tempdir = scratch  # type: ignore[attr-defined]
    return scratch


def is_overfull(folder: str, max_bytes: int, max_entries: int) -> bool:
    pending, size, count = [os.path.join(folder, name) for name in (SCRATCH, SHARED)], 0, 0
    while pending and size <= max_bytes and count <= max_entries:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # made so that it cannot be measured
            return True
    return size > max_bytes or count > max_entries


def deleted_bytes(folder: str, pid: int) -> int:
    """A deleted file fills the disk for as long as the worker keeps it open or mapped."""
    sizes: dict[int, int] = {}  # by inode
    with suppress(OSError):  # not Linux, or the worker has died
        with open(f"/proc/{pid}/maps", "rb") as maps:
            place = os.fsencode(os.path.realpath(folder))
            mapped = (line for line in maps if line.endswith(b" (deleted)\n") and place in line)
            sizes = {int(line.split()[4]): MAX_FILE_BYTES for line in mapped}
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(FileNotFoundError):
                if not (file := os.stat(f"/proc/{pid}/fd/{number}")).st_nlink:
                    sizes[file.st_ino] = file.st_size
    return sum(sizes.values())


def remove(path: str) -> None:
    try:
        shutil.rmtree(path, ignore_errors=os.name == "nt")
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):  # closed to its owner, or nested deeper than Python can follow
        subprocess.run(["/bin/sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', path], stderr=subprocess.DEVNULL)
