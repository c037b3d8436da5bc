"""Read a folder, zip, notebook or single file into a submission, within stated limits."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from grader.errors import InputError
from grader.limits import MB
from grader.submission.model import Submission

MAX_FILES = 10_000  # of any kind, in one submission
MAX_SOURCE_BYTES = 1 * MB  # one .py file, or the code of one notebook
MAX_TOTAL_SOURCE_BYTES = 8 * MB
MAX_READ_BYTES = 200 * MB  # sources, notebooks with their outputs, and inner zips, once expanded
MAX_ZIP_DEPTH = 3
MAX_FOLDER_DEPTH = 32
MAX_NAME_LENGTH = 4096
MAX_INDEX_BYTES = 16 * MB  # the lists of contents of all its zips, clutter included
MAX_NOTEBOOK_VALUES = 10_000_000  # of JSON, outputs included; a list or an object counts as ten

CELL = "# %% cell "
UNREAD = "# Not read: "  # then the reason, in place of the text of a file that cannot be read
CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "venv"}
UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Refused(Exception):
    """This submission cannot be read whole, so a person must look at it."""


class Member(NamedTuple):
    """A file in a folder or zip, not read yet. A link has no `open`: links are never followed."""

    name: str
    open: Callable[[], IO[bytes]] | None


def is_clutter(part: str) -> bool:
    return part in CLUTTER or (part.startswith(".") and part not in (".", ".."))


def members(path: Path) -> Iterator[Member]:
    """The files of a folder, or the one file itself, less clutter."""
    if path.is_dir():
        return _folder_members(path, "")
    return iter([Member(_printable(path.name), partial(_open_file, path))])


def _folder_members(folder: Path, prefix: str) -> Iterator[Member]:
    if prefix.count("/") > MAX_FOLDER_DEPTH:
        raise Refused(f"its folders nest more than {MAX_FOLDER_DEPTH} deep")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = prefix + _printable(entry.name)
        if is_clutter(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _folder_members(Path(entry.path), name + "/")
        else:
            yield Member(
                name, partial(_open_file, entry.path) if entry.is_file(follow_symlinks=False) else None
            )


def _open_file(path: str | Path) -> IO[bytes]:
    return open(path, "rb")


def zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    """The files of a zip, less clutter. Nothing is extracted, so a name cannot lead anywhere."""
    for info in archive.infolist():
        parts = [part for part in info.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not info.filename.endswith(("/", "\\")) and not any(map(is_clutter, parts)):
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield Member("/".join(parts), None if is_link else partial(_open_zipped, archive, info))


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile expands bzip2 and LZMA without a bound, whatever size is asked for.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it uses an unusual compression method; make an ordinary zip")
    return archive.open(info)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def decode(data: bytes) -> str:
    """Text in whichever encoding it was saved, with plain newlines."""
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "gb18030", "cp1252", "latin_1"]
    text = str(from_bytes(data, cp_isolation=encodings, preemptive_behaviour=False).best() or "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def notebook_code(text: str) -> str:
    """The code cells, numbered by their place among all cells."""
    import nbformat

    try:
        cells = nbformat.convert(nbformat.reader.reads(text), 4).cells
        code = [f"{CELL}{n}\n{cell.source}\n" for n, cell in enumerate(cells, 1) if cell.cell_type == "code"]
    except Exception:  # nbformat raises whatever the malformed JSON happens to cause
        raise ValueError("it is not a valid notebook") from None
    return "".join(code).encode(errors="replace").decode().replace("\r\n", "\n")


class _Reader:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.notes: list[str] = []
        self.unread: list[str] = []
        self.files_left = MAX_FILES
        self.bytes_left = MAX_READ_BYTES
        self.index_left = MAX_INDEX_BYTES
        self.values_left = MAX_NOTEBOOK_VALUES
        self.code_left = MAX_TOTAL_SOURCE_BYTES

    def add_all(self, found: Iterable[Member], prefix: str = "", depth: int = 0) -> None:
        listed = list(islice(found, self.files_left + 1))
        self.files_left -= len(listed)
        if self.files_left < 0:
            raise Refused(f"it holds more than {MAX_FILES:,} files")
        for member in listed:
            if len(name := prefix + member.name) > MAX_NAME_LENGTH:
                raise Refused(f"a file's name has more than {MAX_NAME_LENGTH:,} characters")
            suffix = PurePosixPath(name.lower().removesuffix(".txt")).suffix
            if member.open is None:
                self.notes.append(f"{name!r} is a link or a special file, and was not read")
            elif suffix in (".py", ".ipynb", ".zip"):
                try:
                    with member.open() as stream:
                        self.add(name, suffix, stream, depth)
                except OSError as error:
                    raise Refused(f"{name!r} could not be read ({error.strerror or error})") from None
                except UNREADABLE as error:  # it may have nothing to do with the answers
                    self.unread.append(f"{name!r} could not be read ({error})")
                    self.files.setdefault(name, UNREAD + self.unread[-1])

    def add(self, name: str, suffix: str, stream: IO[bytes], depth: int) -> None:
        if suffix == ".zip":
            if depth == MAX_ZIP_DEPTH:
                raise Refused(f"its zips nest more than {MAX_ZIP_DEPTH} deep")
            # A zip on disk may hold large data files, which are never read.
            on_disk = isinstance(stream, io.BufferedReader)
            archive = self.open_zip(stream if on_disk else io.BytesIO(self.read(stream, self.bytes_left)))
            self.add_all(zip_members(archive), name + "/", depth + 1)
            return
        data = self.read(stream, MAX_SOURCE_BYTES if suffix == ".py" else self.bytes_left)
        text = decode(data) if suffix == ".py" else self.notebook(data)
        if len(data if suffix == ".py" else text) > MAX_SOURCE_BYTES:
            raise ValueError(f"it holds more than {MAX_SOURCE_BYTES // MB} MB of code")
        if data.strip() and not text and suffix == ".py":
            raise ValueError("it is not text")
        for again in range(MAX_FOLDER_DEPTH):  # a zip can hold one name twice
            if self.files.setdefault("again/" * again + name, text) == text:
                break
        else:
            raise Refused(f"it holds more than {MAX_FOLDER_DEPTH} different files named {name!r}")
        self.code_left -= len(text)
        if self.code_left < 0:
            raise Refused(f"it holds more than {MAX_TOTAL_SOURCE_BYTES // MB} MB of code")

    def open_zip(self, stream: IO[bytes]) -> zipfile.ZipFile:
        # ZipFile parses the whole list of contents at once, and offers no way to ask for its size first.
        if end := zipfile._EndRecData(stream):  # type: ignore[attr-defined]
            self.index_left -= end[zipfile._ECD_SIZE]  # type: ignore[attr-defined]
        if self.index_left < 0:
            raise Refused(f"the list of its zipped files takes more than {MAX_INDEX_BYTES // MB} MB")
        archive = zipfile.ZipFile(stream)
        # Reading such files would take far longer than the zip's size allows.
        if sum(info.compress_size for info in archive.infolist()) > stream.seek(0, os.SEEK_END):
            raise ValueError("its files overlap")
        return archive

    def notebook(self, data: bytes) -> str:
        """Parsed, JSON can take a hundred times its size in memory, so its values are counted first."""
        self.values_left -= data.count(b",") + 10 * (data.count(b"[") + data.count(b"{"))
        if self.values_left < 0:
            raise Refused(f"its notebooks hold more than {MAX_NOTEBOOK_VALUES:,} values; clear their outputs")
        return notebook_code(data.decode("utf-8-sig"))

    def read(self, stream: IO[bytes], limit: int) -> bytes:
        data = stream.read(limit + 1)
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise Refused(f"it expands to more than {MAX_READ_BYTES // MB} MB")
        return data


def read_members(student: str, found: Iterable[Member]) -> Submission:
    """The code among these files, inner zips included. Bad input is refused in the submission, not raised."""
    reader = _Reader()
    try:
        reader.add_all(found)
        if reader.unread and all(text.startswith(UNREAD) for text in reader.files.values()):
            raise Refused(reader.unread[0])
    except (Refused, OSError) as error:
        return Submission(student=student, files={}, refused=f"The submission was not graded: {error}.")
    return Submission(student=student, files=reader.files, notes=reader.notes + reader.unread)


def read_path(path: Path) -> Submission:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    name = path.resolve().name if path.is_dir() else path.stem
    return read_members(_printable(name), members(path))
