"""Split an LMS download, or a folder with one entry per student, into each student's work."""

import os
import re
import shutil
import stat
import tarfile
import tempfile
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from pathlib import Path
from typing import IO, NamedTuple

from grader.errors import InputError
from grader.limits import MB
from grader.lms import nbgrader
from grader.lms.names import PARSERS, Label
from grader.lms.student import Moment, Student
from grader.lms.times import parse_time
from grader.lms.work import Entry, Folder, Upload, Work, may_hold_code, suffix
from grader.submission.files import (
    MAX_READ_BYTES,
    UNREADABLE,
    Member,
    is_clutter,
    members,
    source_text,
    zip_members,
)
from grader.submission.kinds import kind_of

GRADESCOPE_INDEX = "submission_metadata.yml"
MAX_TAR_BYTES = 4096 * MB


class Download(NamedTuple):
    lms: str  # empty for plain folders and files
    works: dict[str, Work]
    unattributed: list[str]
    source: str = ""  # its path or address
    roster: list[Student] | None = None  # these two come only from Canvas's API
    due: str = ""


@contextmanager
def open_download(
    path: Path, wanted: Collection[str], skip: Path | None = None, assignment: str = ""
) -> Iterator[Download]:
    """`wanted` are the questions' files. `skip` is a folder of ours that may lie among the submissions."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                entries = [entry for entry in _entries(path.resolve()) if entry.content != skip]
            else:
                file = _as_zip(path, stack) if kind_of(path.name) in ("tar", "packed") else path
                entries = _entries(list(zip_members(stack.enter_context(zipfile.ZipFile(file)))))
            if collected := nbgrader.works(path, assignment, wanted):
                download = Download("", collected, [])
            else:
                download = _recognise(entries, stack) or _plain(_unwrap(entries, path, wanted), wanted)
        except (tarfile.TarError, *UNREADABLE) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot read {path} as a folder, zip or tar of submissions: {reason}."
            ) from None
        if not download.works:
            raise InputError(
                f"Found no submissions in {path}. It should be an LMS download, or hold one folder, zip or "
                "notebook for each student. For one student's work, use `grader grade`."
            )
        yield download._replace(source=_printable(str(path.resolve())))


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _as_zip(tar: Path, stack: ExitStack) -> IO[bytes]:
    """A compressed tar can only be read from its start, and submissions are read in any order."""
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with tarfile.open(tar) as source, zipfile.ZipFile(file, "w") as copy:
        for member in source:
            if file.tell() + member.size > MAX_TAR_BYTES:
                raise ValueError(f"it expands to more than {MAX_TAR_BYTES // MB:,} MB; unpack it first")
            info = zipfile.ZipInfo(_printable(member.name))
            if member.isfile() and (content := source.extractfile(member)):
                with copy.open(info, "w", force_zip64=True) as stream:
                    shutil.copyfileobj(content, stream)
            elif not member.isdir():
                info.external_attr = stat.S_IFLNK << 16
                copy.writestr(info, "")
    return file


def _entries(folder: Folder) -> list[Entry]:
    found: list[tuple[str, Folder | Member]] = []
    if isinstance(folder, Path):
        for path in folder.iterdir():
            name = _printable(path.name)
            if is_clutter(name):
                continue
            if path.is_symlink() or not (path.is_dir() or path.is_file()):
                found.append((name, Member(name, None)))
            else:
                found.append((name, path if path.is_dir() else next(members(path))))
    else:
        inner = defaultdict(list)
        for member in folder:
            name, _, rest = member.name.partition("/")
            if rest:
                inner[name].append(member._replace(name=rest))
            else:
                found.append((name, member))
        found += inner.items()
    entries = [Entry(unicodedata.normalize("NFC", name), content) for name, content in found]
    return sorted(entries, key=lambda entry: entry.name)


def _may_be_work(entry: Entry, wanted: Collection[str] = ()) -> bool:
    if isinstance(entry.content, Member):
        name = entry.name
        is_essay = suffix(name) in map(suffix, wanted) and not name.lower().startswith(("readme", "roster"))
        return bool(entry.content.open and (may_hold_code(name) or is_essay))
    return True


def _recognise(entries: list[Entry], stack: ExitStack, depth: int = 0) -> Download | None:
    """The LMS download that these entries are, or that their only folder or zip is."""
    if index := next((entry for entry in entries if entry.name == GRADESCOPE_INDEX), None):
        return _gradescope(index, entries)
    for kind, parse in PARSERS.items():
        labelled = [(label, entry) for entry in entries if (label := parse(entry.name))]
        # An id that two names share is no id. What follows " - " is the member who uploaded for a group.
        names = defaultdict(set)
        for label, _ in labelled:
            names[label.id].add(label.name.partition(" - ")[0])
        labelled = [(label, entry) for label, entry in labelled if len(names[label.id]) == 1]
        taken = {entry.name for _, entry in labelled}
        others = [entry for entry in entries if entry.name not in taken]
        if len(labelled) >= max(1, sum(map(_may_be_work, others))):
            works = _group(kind, _apply_receipts(labelled) if kind == "Blackboard" else labelled)
            listing = "index.html" if kind == "Brightspace" else ""
            return Download(kind, works, [entry.name for entry in others if entry.name != listing])
    candidates = [entry for entry in entries if _may_be_work(entry)]
    if len(candidates) != 1 or depth == 3:
        return None
    name, content = candidates[0]
    if isinstance(content, Member):
        assert content.open
        stream = stack.enter_context(content.open())
        if not name.lower().endswith(".zip") or not zipfile.is_zipfile(stream):
            return None
        content = list(zip_members(zipfile.ZipFile(stream)))
    if download := _recognise(_entries(content), stack, depth + 1):
        download.unattributed.extend(entry.name for entry in entries if entry.name != name)
    return download


def _shared_start(names: list[str]) -> str:
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in columns)


def _group(kind: str, labelled: list[tuple[Label, Entry]]) -> dict[str, Work]:
    works: dict[str, Work] = {}
    last_upload: dict[str, int] = defaultdict(int)
    for label, _ in labelled:
        last_upload[label.id] = max(last_upload[label.id], label.moment.upload)
    for label, entry in labelled:
        work = works.setdefault(label.id, Work([Student(id=label.id, name=label.name, lms=kind)]))
        # Canvas gives one attempt, and numbers each of its files.
        moment = Moment(upload=last_upload[label.id]) if last_upload[label.id] else label.moment
        work.uploads.setdefault(moment, Upload()).entries.append(
            Entry(label.file or entry.name, entry.content)
        )
        work.students[0].marked_late = work.students[0].marked_late or label.late
        if kind == "Brightspace" and moment == max(work.uploads, key=lambda moment: moment.rank):
            work.students[0].folder = entry.name.removesuffix(f" - {label.file}")
    return works


def _unwrap(entries: list[Entry], path: Path, wanted: Collection[str]) -> list[Entry]:
    """Zipping a class's folder puts that folder around the students. One student's folder stays whole."""
    if path.is_dir() or len(entries) != 1 or isinstance(entries[0].content, Member):
        return entries
    inner = _entries(entries[0].content)
    is_class = sum(_may_be_work(entry, wanted) for entry in inner) > 1 and all(
        entry.name != "assignments" for entry in inner
    )
    return inner if is_class else entries


def _plain(entries: list[Entry], wanted: Collection[str]) -> Download:
    folders = sum(not isinstance(entry.content, Member) for entry in entries)
    names = {entry.name for entry in entries}
    ours = {file.partition("/")[0] for file in wanted}  # an answer file, or the package that it is in
    if "assignments" in names or names & ours and folders < 2:
        return Download("", {}, [])  # one student's work, not a class
    labelled, others = [], []
    for entry in entries:
        if not _may_be_work(entry, wanted) or entry.name in ours:
            others.append(entry.name)
        elif isinstance(entry.content, Member):
            labelled.append((Label(entry.name[: len(entry.name) - len(suffix(entry.name))]), entry))
        else:
            labelled.append((Label(entry.name), entry))
    works = _group("", labelled)
    # Clones are named <classroom>-<assignment>-<user name>, and each part may hold hyphens.
    shared = _shared_start(list(works))
    cuts = [hyphen.end() for hyphen in re.finditer("-", shared)]
    for id, work in works.items():
        work.students[0].aliases = [id[cut:] for cut in cuts if id[cut:] and not id[cut:].isdigit()]
    return Download("", works, others)


def _read(entry: Entry, limit: int) -> bytes:
    if not (isinstance(entry.content, Member) and entry.content.open):
        raise ValueError(f"{entry.name} is not a file")
    with entry.content.open() as stream:
        return stream.read(limit)


def _apply_receipts(labelled: list[tuple[Label, Entry]]) -> list[tuple[Label, Entry]]:
    """Blackboard's receipts give each user name, and the names that files had before it mangled them."""
    people, originals = {}, {}
    for label, entry in labelled:
        if not label.file:
            receipt = _read(entry, MB).decode("utf-8-sig", errors="replace").replace("\r", "\n")
            who = re.match(r"[^:\n]*: (.*) \((.+)\)\s*\n", receipt)
            if who and label.id.endswith(f"_{who[2]}"):
                people[label.id] = who[2], who[1]
            for original, stored in re.findall(r"Original filename: (.+?)\s*\n\s*Filename: (.*\S)", receipt):
                originals[label.id, stored] = original
    prefix = _shared_start([label.id for label, _ in labelled]).rfind("_") + 1
    prefix = next((len(long) - len(id) for long, (id, _) in people.items()), prefix)
    relabelled = []
    # A receipt changes when the work is graded, so it is no part of the work, unless there is nothing else.
    with_files = {label.id for label, _ in labelled if label.file}
    for label, entry in labelled:
        if not label.file and label.id in with_files:
            continue
        id, name = people.get(label.id, (label.id[prefix:] or label.id, ""))
        relabelled.append(
            (Label(id, name, originals.get((label.id, entry.name), label.file), label.moment), entry)
        )
    return relabelled


def _gradescope(index: Entry, entries: list[Entry]) -> Download:
    import yaml

    text = re.sub(r"(?m)^(\.\.\.|---)$", "", source_text(_read(index, MAX_READ_BYTES)))
    works, others = {}, []
    try:
        # This loader builds only strings, lists and dicts, so an id keeps its leading zeros.
        records = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for entry in entries:
            record = records.get(entry.name, {})
            time = parse_time(record[":created_at"]) if record.get(":created_at") else None
            people = [
                (person.get(":sid") or person[":email"], person.get(":name", ""), person.get(":email", ""))
                for person in record.get(":submitters") or []
            ]
            group = entry.name if len(people) > 1 else ""
            students = [
                Student(id=id, name=name, aliases=[email], lms="Gradescope", group=group)
                for id, name, email in people
            ]
            if students:
                works[entry.name] = Work(students, {Moment(time): Upload([entry])})
            elif entry is not index:
                others.append(entry.name)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise ValueError(f"its {GRADESCOPE_INDEX} is not as Gradescope writes it") from None
    everyone = [student for work in works.values() for student in work.students]
    ids = Counter(student.id for student in everyone)
    for student in everyone:
        if ids[student.id] > 1:  # students type in their own ids
            student.id = student.aliases[0]
    if len({student.id for student in everyone}) < len(everyone):
        raise ValueError(f"its {GRADESCOPE_INDEX} gives one student two submissions")
    return Download("Gradescope", works, others)
