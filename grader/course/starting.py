"""Where a new assignment goes, and the course around it if there is none yet."""

import re
from pathlib import Path

from grader.course import bundle
from grader.course.assignment import course_folders, course_root
from grader.errors import InputError


def place_for(name: str) -> Path:
    """Its folder in the course of the current folder. Nothing is there yet."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", name):
        raise InputError(
            f"{name!r} cannot name an assignment. Use letters, digits, _ and -, as in a1_kmeans."
        )
    try:
        root = course_root()
    except InputError:
        root = Path.cwd()
    if course_folders(root) and not (root / "solutions").is_dir():
        raise InputError(f"{root} is the students' copy of a course. Write solutions somewhere else.")
    if (folder := root / "solutions" / name).exists():
        raise InputError(f"{folder} exists already.")
    return folder


def start_course(root: Path) -> None:
    """Unless it is one already. No file is replaced."""
    for file, content in () if course_folders(root) else bundle.skeleton("course").items():
        (path := root / file).parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(content)
        elif file == ".gitignore":  # grades must stay out of git
            path.write_bytes(path.read_bytes() + b"\n" + content)
