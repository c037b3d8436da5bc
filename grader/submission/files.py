"""Read a folder, zip, tar, notebook or single file into a submission, within stated limits."""

import io
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from grader.errors import InputError
from grader.limits import MB
from grader.submission.kinds import CODE, Kind, kind_of
from grader.submission.model import Cells, Submission
from grader.submission.tars import open_tar, unpacked
from grader.text import decode

MAX_FILES = 10_000  # of any kind, in one submission
MAX_SOURCE_BYTES = 1 * MB  # one .py file, or the code of one notebook
MAX_TOTAL_SOURCE_BYTES = 8 * MB
MAX_READ_BYTES = 200 * MB  # sources, notebooks with their outputs, and inner zips, once expanded
MAX_KEPT_FILE_BYTES, MAX_KEPT_BYTES = 100 * MB, 200 * MB  # of other files, such as data and weights
MAX_TAR_BYTES = 200 * MB  # all its tars, once expanded
MAX_ZIP_DEPTH = 3  # tars count too
MAX_FOLDER_DEPTH = 32
MAX_NAME_LENGTH = 4096
MAX_INDEX_BYTES = 16 * MB  # the lists of contents of all its zips, clutter included
MAX_NOTEBOOK_VALUES = 10_000_000  # of JSON, outputs included; a list or an object counts as ten

CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "venv"}
UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error)


class Refused(Exception):
    """This submission cannot be read whole, so a person must look at it."""


class Member(NamedTuple):
    """A file in a folder or zip, not read yet. A link has no `open`: links are never followed."""

    name: str
    open: Callable[[], IO[bytes]] | None
    size: int = 0  # as listed, which for a zip may be untrue


def is_clutter(part: str) -> bool:
    return part in CLUTTER or (part.startswith(".") and part not in (".", ".."))


def members(path: Path) -> Iterator[Member]:
    """The files of a folder, or the one file itself, less clutter."""
    if path.is_dir():
        return _folder_members(path, "")
    return iter([Member(_printable(path.name), partial(_open_file, path), path.stat().st_size)])


def _folder_members(folder: Path, prefix: str) -> Iterator[Member]:
    if prefix.count("/") > MAX_FOLDER_DEPTH:
        raise Refused(f"its folders nest more than {MAX_FOLDER_DEPTH} deep")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = prefix + _printable(entry.name)
        if is_clutter(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _folder_members(Path(entry.path), name + "/")
        elif entry.is_file(follow_symlinks=False):
            yield Member(name, partial(_open_file, entry.path), entry.stat().st_size)
        else:
            yield Member(name, None)


def _open_file(path: str | Path) -> IO[bytes]:
    return open(path, "rb")


def zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    """The files of a zip, less clutter. Nothing is extracted, so a name cannot lead anywhere."""
    for info in archive.infolist():
        if (name := _name_in_archive(info.filename)) and not info.filename.endswith(("/", "\\")):
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield Member(name, None if is_link else partial(_open_zipped, archive, info), info.file_size)


def _tar_members(archive: tarfile.TarFile) -> Iterator[Member]:
    for info in archive.getmembers():
        if (name := _name_in_archive(info.name)) and not info.isdir():
            content = cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))
            yield Member(name, content if info.isfile() else None, info.size)


def _name_in_archive(path: str) -> str:
    """Empty for clutter."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    return "" if any(map(is_clutter, parts)) else "/".join(parts)


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile expands bzip2 and LZMA without a bound, whatever size is asked for.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it uses an unusual compression method; make an ordinary zip")
    return archive.open(info)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def source_text(data: bytes) -> str:
    text, _ = decode(data, ["utf_16", "gb18030", "cp1252", "latin_1"])
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _with_checks(cell: Any) -> str:
    """A cell's source, with a check wherever its nbgrader or otter metadata says that a test runs."""
    metadata = cell.get("metadata") or {}
    nbgrader, otter = (
        found if isinstance(found := metadata.get(key), dict) else {} for key in ("nbgrader", "otter")
    )
    before = [nbgrader.get("grade_id")] if nbgrader.get("grade") and not nbgrader.get("solution") else []
    checks = [[f"grader.check({str(id)!r})" for id in ids] for ids in (before, otter.get("tests") or ())]
    return "\n".join([*checks[0], cell.source, *checks[1]])


def code_cells(text: str) -> Cells:
    import nbformat

    try:
        cells = nbformat.convert(nbformat.reader.reads(text), 4).cells
        return {
            number: _with_checks(cell).encode(errors="replace").decode().replace("\r\n", "\n")
            for number, cell in enumerate(cells, 1)
            if cell.cell_type == "code"
        }
    except Exception:  # nbformat raises whatever the malformed JSON happens to cause
        raise ValueError("it is not a valid notebook") from None


class _Reader:
    def __init__(self, student: str) -> None:
        self.submission = Submission(student=student)
        self.files_left = MAX_FILES
        self.bytes_left = MAX_READ_BYTES
        self.kept_left = MAX_KEPT_BYTES
        self.tar_left = MAX_TAR_BYTES
        self.index_left = MAX_INDEX_BYTES
        self.values_left = MAX_NOTEBOOK_VALUES
        self.code_left = MAX_TOTAL_SOURCE_BYTES

    def add_all(self, found: Iterable[Member], prefix: str = "", depth: int = 0) -> None:
        listed = list(islice(found, self.files_left + 1))
        self.files_left -= len(listed)
        if self.files_left < 0:
            raise Refused(f"it holds more than {MAX_FILES:,} files")
        others = []
        for member in listed:
            if len(name := prefix + member.name) > MAX_NAME_LENGTH:
                raise Refused(f"a file's name has more than {MAX_NAME_LENGTH:,} characters")
            kind, code_before = kind_of(name), len(self.submission.files) + len(self.submission.notebooks)
            if member.open is None:
                self.pass_over_link(name)
                continue
            if kind in CODE:
                try:
                    with member.open() as stream:
                        self.add(name, kind, stream, depth, is_alone=len(listed) == 1)
                except OSError as error:
                    raise Refused(f"{name!r} could not be read ({error.strerror or error})") from None
                except UNREADABLE as error:  # it may have nothing to do with the answers
                    self.submission.unread[name] = f"{name!r} could not be read ({error})"
            gave_code = len(self.submission.files) + len(self.submission.notebooks) > code_before
            if kind not in CODE or kind == "tar" and not gave_code:  # their code may open it
                others.append(member._replace(name=name))
        for member in sorted(others, key=lambda member: member.size):
            self.keep(member)

    def pass_over_link(self, name: str) -> None:
        reason = f"{name!r} is a link or a special file, and was not read"
        if kind_of(name) == "data" and PurePosixPath(name).suffix:
            self.submission.notes.append(reason)
        else:  # it may stand for code, or for a folder
            self.submission.unread[name] = reason

    def add(self, name: str, kind: Kind, stream: IO[bytes], depth: int, is_alone: bool) -> None:
        if kind in ("zip", "tar") and depth == MAX_ZIP_DEPTH:
            raise Refused(f"its zips nest more than {MAX_ZIP_DEPTH} deep")
        if kind == "tar":
            inside = self.list_tar(stream)
            if is_alone or any(kind_of(member.name) != "data" for member in inside):
                self.add_all(inside, name + "/", depth + 1)
        elif kind == "zip":
            # A zip on disk may hold data files that are too large to read.
            on_disk = isinstance(stream, io.BufferedReader)
            archive = self.open_zip(stream if on_disk else io.BytesIO(self.read(stream, self.bytes_left)))
            self.add_all(zip_members(archive), name + "/", depth + 1)
        else:
            self.add_code(name, kind, stream)

    def add_code(self, name: str, kind: Kind, stream: IO[bytes]) -> None:
        data = self.read(stream, MAX_SOURCE_BYTES if kind == "source" else self.bytes_left)
        cells = {} if kind == "source" else self.notebook(data)
        size = len(data) if kind == "source" else sum(map(len, cells.values()))
        if size > MAX_SOURCE_BYTES:
            raise ValueError(f"it holds more than {MAX_SOURCE_BYTES // MB} MB of code")
        if kind == "source":
            self.submission.files[self.store(name, data)] = source_text(data)
        else:
            self.submission.notebooks[self.store(name, data)] = cells
        self.code_left -= size
        if self.code_left < 0:
            raise Refused(f"it holds more than {MAX_TOTAL_SOURCE_BYTES // MB} MB of code")

    def keep(self, member: Member) -> None:
        """A file that holds no code never stops a submission from being graded."""
        assert member.open
        room = min(MAX_KEPT_FILE_BYTES, self.kept_left)
        if member.size <= room:
            try:
                with member.open() as stream:
                    data = stream.read(room + 1)
            except UNREADABLE as error:
                self.submission.notes.append(f"{member.name!r} could not be read ({error})")
                return
            self.kept_left = max(0, self.kept_left - len(data))
            if len(data) <= room:
                self.store(member.name, data)
                return
        self.submission.too_large.append(member.name)

    def store(self, name: str, data: bytes) -> str:
        """Returns the name that it has in the submission: a zip can hold one name twice."""
        for again in range(MAX_FOLDER_DEPTH):
            if self.submission.originals.setdefault(unique := "again/" * again + name, data) == data:
                return unique
        raise Refused(f"it holds more than {MAX_FOLDER_DEPTH} different files named {name!r}")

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

    def list_tar(self, stream: IO[bytes]) -> list[Member]:
        data = unpacked(stream, self.tar_left + 1)
        fits, self.tar_left = len(data) <= self.tar_left, max(0, self.tar_left - len(data))
        if not fits:
            raise ValueError(f"tars may expand to {MAX_TAR_BYTES // MB} MB in all")
        archive, index_bytes = open_tar(data, self.index_left)
        self.index_left -= index_bytes
        return list(_tar_members(archive))

    def notebook(self, data: bytes) -> Cells:
        """Parsed, JSON can take a hundred times its size in memory, so its values are counted first."""
        self.values_left -= data.count(b",") + 10 * (data.count(b"[") + data.count(b"{"))
        if self.values_left < 0:
            raise Refused(f"its notebooks hold more than {MAX_NOTEBOOK_VALUES:,} values; clear their outputs")
        return code_cells(data.decode("utf-8-sig"))

    def read(self, stream: IO[bytes], limit: int) -> bytes:
        data = stream.read(limit + 1)
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise Refused(f"it expands to more than {MAX_READ_BYTES // MB} MB")
        return data


def read_members(student: str, found: Iterable[Member]) -> Submission:
    """These files, inner zips and tars included. Bad input is refused in the submission, not raised."""
    reader = _Reader(student)
    submission = reader.submission
    try:
        reader.add_all(found)
        if submission.unread and not submission.code:
            raise Refused(next(iter(submission.unread.values())))
    except (Refused, OSError) as error:
        return Submission(student=student, refused=f"The submission was not graded: {error}.")
    submission.notes += submission.unread.values()
    return submission


def read_path(path: Path) -> Submission:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    name = path.resolve().name if path.is_dir() else path.stem
    return read_members(_printable(name), members(path))
