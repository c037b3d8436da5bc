"""Watch what tests do with files: a grade rests on what they read, and must not rest on what they wrote."""

import os
import sys
import sysconfig
from collections.abc import Callable
from typing import Any

from grader.course.assignment import Assignment
from grader.course.roles import UNGRADED
from grader.judge.dependencies import PACKAGE, library_folders
from grader.program import import_hook

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
STDLIB = sysconfig.get_path("stdlib")


def _is_from_the_course(root: str) -> bool:
    """Whether the course's code asked, perhaps through the standard library, and not some other library."""
    frame: Any = sys._getframe()
    while frame:
        file = frame.f_code.co_filename
        is_library = "-packages" in file or file.startswith(f"{PACKAGE}{os.sep}")
        if file not in (__file__, import_hook.__file__) and (
            is_library or not file.startswith((STDLIB, "<"))
        ):
            return file.startswith(root) and not is_library
        frame = frame.f_back
    return False


class Accesses:
    """Python's audit events, for the rest of this process's life."""

    def __init__(self, assignment: Assignment, on_solution: Callable[[str], None]) -> None:
        self.reads: set[str] = set()  # that the assignment's own digest does not cover
        self.refuse: Callable[[str], None] = lambda reason: None  # the test that is running
        # Where tests run, what they share with a worker, and what holds those and the workers' folders.
        self.own_folder = self.shared = self.temporary = "\0"
        self.has_shared = self.has_moved = self._has_read_shared = False
        self._root, self._folder, self._on_solution = (
            str(assignment.root),
            str(assignment.folder),
            on_solution,
        )
        self._answers = {str(assignment.folder / file) for file in assignment.answer_files}
        self._covered = {str(assignment.folder / name) for name in assignment.roles if name not in UNGRADED}
        self._unwatched = tuple(
            f"{path}{os.sep}" for path in (*library_folders(), STDLIB, PACKAGE, "/proc", "/sys", "/dev")
        )
        self._written: set[str] = set()
        self.is_on = True
        handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "sqlite3.connect": lambda path: self._open(path, None, os.O_RDONLY),
            "os.listdir": self._list,
            "os.scandir": self._list,
            "os.mkdir": lambda path, *_: self._open(path, None, os.O_CREAT),
            "os.chdir": self._move,
            "pickle.find_class": self._unpickle,
            "exec": self._execute,
        }
        sys.addaudithook(
            lambda event, args: handlers[event](*args) if event in handlers and self.is_on else None
        )

    def begin_test(self) -> None:
        self._has_read_shared = False

    def _path(self, path: Any) -> str:
        """Absolute, and within the assignment's folder if it was reached by one of the links to that."""
        if not isinstance(path, str | bytes | os.PathLike):
            return ""
        found = os.path.abspath(os.fsdecode(path))
        if found.startswith(self.own_folder + os.sep):
            name = found[len(self.own_folder) + 1 :]
            return (
                os.path.join(self._folder, name)
                if os.path.islink(os.path.join(self.own_folder, name.split(os.sep)[0]))
                else ""
            )
        return found

    def _open(self, path: Any, mode: str | None, flags: int) -> None:
        if not (path := self._path(path)) or path.startswith(self._unwatched) or "__pycache__" in path:
            return
        if path.startswith(self.shared):
            self.has_shared = True
            self._has_read_shared |= not flags & WRITING
        elif path.startswith(self.temporary):
            return
        elif flags & WRITING:
            self._written.add(path)
            if path.startswith(os.path.dirname(self._folder) + os.sep) and not os.path.isdir(path):
                self.refuse(f"it writes {os.path.relpath(path, self._folder)}, and should use tmp_path")
        elif path in self._answers:
            if _is_from_the_course(self._root):
                self._on_solution(path)
        elif path not in self._covered and path not in self._written and not os.path.isdir(path):
            self._note(path)

    def _list(self, path: Any) -> None:
        path = self._path(path)
        is_ours = path.startswith((*self._unwatched, self.temporary)) or path in self._written
        is_searched = path in sys.path or self._folder.startswith(path)  # for modules, by Python and pytest
        if not (is_ours or is_searched) and _is_from_the_course(self._root):
            self._note(path)

    def _note(self, path: str) -> None:
        self.reads.add(os.path.relpath(path, self._root) if path.startswith(self._root + os.sep) else path)

    def _move(self, path: Any) -> None:
        self.has_moved = True

    def _unpickle(self, module: str, name: str) -> None:
        if self._has_read_shared:
            self.refuse("it unpickles a file that the student's code could have written")

    def _execute(self, code: Any) -> None:
        """An import may read only the cached bytecode, but the grade rests on the source."""
        if (file := getattr(code, "co_filename", "<")).startswith(self.shared):
            self.refuse("it runs a file that the student's code could have written")
        elif os.path.isabs(file):
            self._open(file, None, os.O_RDONLY)
