"""Put files in a worker's scratch folder, before any student code has run there and moved a link."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from grader.sandbox.confine import NOBODY

MAX_LINKS = 100  # a folder with more files gets one link, and so nothing can be written inside it


class CourseFiles:
    """Files that a worker may read where they lie, so that a data set is never copied for each student."""

    def __init__(self, folder: Path, names: Collection[str], others: Collection[str]) -> None:
        """`others` are the folder's remaining files, which no link may expose."""
        sizes = Counter(str(parent) for name in names for parent in PurePosixPath(name).parents[:-1])
        mixed = {str(parent) for name in others for parent in PurePosixPath(name).parents}
        large = {name for name, size in sizes.items() if size > MAX_LINKS and os.name != "nt"} - mixed
        # Code often saves things in data/, so a top folder stays open if its large parts lie deeper.
        whole = {name for name in large if "/" in name or len(os.listdir(folder / name)) > MAX_LINKS}
        self.links: dict[str, str] = {}  # place -> real path
        self._folder, self._names, readable = folder, {}, set()
        for name in names:
            place = next((str(p) for p in reversed(PurePosixPath(name).parents) if str(p) in whole), name)
            if place not in self.links:
                self.links[place] = os.path.realpath(folder / place)
            if not (real := os.path.realpath(folder / name)).startswith(self.links[place] + os.sep):
                readable.add(real)
            self._names[name] = place
        self.readable = sorted(readable.union(self.links.values()))

    def copy_into(self, parent: str) -> None:
        """Once for a class, where no Landlock can open the course's own files for reading alone."""
        copy = Path(tempfile.mkdtemp(dir=parent))
        for name in self._names:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._folder / name, copy / name)
        for path in copy, *copy.rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        self.links = {place: str(copy / place) for place in self.links}


def place(scratch: str, links: Mapping[str, str], contents: Mapping[str, bytes]) -> tuple[int, int]:
    """Where two want one place, a link or the earlier has it. Returns the bytes and entries that it made."""
    folders, files, size = {""}, set[str](), 0
    for name in *links, *contents:
        parents = [str(parent) for parent in reversed(PurePosixPath(name).parents[:-1])]
        if name in files or name in folders or files.intersection(parents) or not _is_plain(name):
            continue
        for parent in (parent for parent in parents if parent not in folders):
            os.mkdir(os.path.join(scratch, parent))
            folders.add(parent)
        path = os.path.join(scratch, name)
        if name in links:
            (os.link if os.name == "nt" else os.symlink)(
                links[name], path
            )  # Windows keeps symlinks for admins
        else:
            with open(path, "xb") as file:
                size += file.write(contents[name])
        files.add(name)
    return size + 4096 * (len(files) + len(folders)), len(files) + len(folders) - 1


def _is_plain(name: str) -> bool:
    """Whether every file system takes this for a path within the folder."""
    parts = name.split("/")
    is_short = len(parts) < 40 and len(name) < 1000 and all(len(part.encode()) < 250 for part in parts)
    return is_short and not {"", ".", ".."}.intersection(parts) and not set("\\:\0").intersection(name)


def hand_over(folder: str) -> None:
    """Under root, a confined worker runs as another user, who must be able to change what is in here."""
    for _, folders, files, descriptor in os.fwalk(folder):
        for name in ".", *folders, *files:
            os.chown(name, NOBODY, NOBODY, dir_fd=descriptor, follow_symlinks=False)
