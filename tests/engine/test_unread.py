"""What cannot be read is never taken for a blank answer, and a tar is read within limits."""

import io
import tarfile

import pytest

from grader.program.assemble import assemble
from grader.program.model import Layout
from grader.program.stubs import Stubs
from grader.submission import files

STUB = "def f():\n    raise NotImplementedError\n"
STUBS = Stubs(Layout(names={"a.py": ["f"]}, handed_out={"a.py": STUB}))


def doubt(folder):
    return assemble(files.read_path(folder).sampled(), STUBS).ambiguous.get("a.py", "")


def write_tar(path, entries):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in entries:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


@pytest.mark.parametrize("name", ["a (1).py", "work", "hw.ipynb"])
def test_a_link_may_stand_for_the_answers(tmp_path, name):
    (tmp_path / "a.py").write_text(STUB)
    (tmp_path / name).symlink_to("../elsewhere")
    assert f"{name!r} is a link" in doubt(tmp_path)


@pytest.mark.parametrize("name", ["final.rar", "hw.7z", "hw.docx", "hw.PDF", "hw.html", "a.txt"])
def test_a_file_of_another_kind_may_hold_the_answers(tmp_path, name):
    (tmp_path / "a.py").write_text(STUB)
    (tmp_path / "corpus.txt").write_text("words")
    assert not doubt(tmp_path)
    (tmp_path / name).write_text("words")
    assert f"{name!r} is of a kind that is not read" in doubt(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("submission", b"PK\3\4"),
        ("answers.txt", "def f():\n    return 1".encode("utf-16")),
        ("hw.json", rb'{"source": "import os\ndef f(): return 1"}'),
    ],
)
def test_a_misnamed_file_may_hold_the_answers_if_nothing_else_does(tmp_path, name, content):
    (tmp_path / "a.py").write_text(STUB)
    (tmp_path / "weights.npz").write_bytes(b"PK\3\4")
    assert not doubt(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert f"{name!r} is of a kind that is not read" in doubt(tmp_path)
    (tmp_path / "a.py").write_text("def f(): return 1")
    assert not doubt(tmp_path)


def test_a_file_that_is_too_large_may_hold_the_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_KEPT_FILE_BYTES", 10)
    (tmp_path / "a.py").write_text(STUB)
    (tmp_path / "all.bin").write_bytes(bytes(11))
    assert "'all.bin' is too large" in doubt(tmp_path)
    (tmp_path / "a.py").write_text("def f(): return 1")
    assert not doubt(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "entries", "words"),
    [
        ("MAX_TAR_BYTES", 2**20, [("zeros", bytes(2**20))], "tars may expand to 1 MB"),
        ("MAX_FILES", 5, [(f"{n}.py", b"") for n in range(5)], "more than 5 files"),
        ("MAX_INDEX_BYTES", 2**12, [(f"venv/{n}", b"") for n in range(9)], "list of its files"),
        ("MAX_NAME_LENGTH", 10**6, [("1" * 10**5, b"")], "list of its files"),
    ],
)
def test_the_limits_on_a_tar(tmp_path, monkeypatch, limit, value, entries, words):
    monkeypatch.setattr(files, limit, value)
    write_tar(tmp_path / "hw.tgz", [("a.py", b"x = 1")])
    assert files.read_path(tmp_path / "hw.tgz").files == {"hw.tgz/a.py": "x = 1"}
    write_tar(tmp_path / "hw.tgz", [("a.py", b"x = 1"), *entries])
    assert words in files.read_path(tmp_path / "hw.tgz").refused
