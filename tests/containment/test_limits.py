"""A submission past a stated limit is refused with its cause, and one just inside is read."""

import io
import json
import struct
import warnings
import zipfile

import pytest

from grader.submission import files
from grader.submission.files import MB, Member, read_members, read_path


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of repeated names
        for name, content in entries:
            archive.writestr(name, content)
    return stream.getvalue()


def nested(depth):
    return zipped([("inner.zip", nested(depth - 1)) if depth > 1 else ("rows.py", "x = 1")])


def notebook(source="x = 1", metadata="0"):
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}
    text = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {"x": "HERE"}, "cells": [cell]})
    return text.replace('"HERE"', metadata).encode()


def overlapping(copies):
    """Every entry of its index points at the same data."""
    data = zipped([("rows.py", "x = 1\n" * 100)], zipfile.ZIP_STORED)
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    index = data[start:end] * copies
    return (
        data[:start] + index + struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, copies, copies, len(index), start, 0)
    )


def read(name, data):
    return read_members("student-001", [Member(name, lambda: io.BytesIO(data))])


@pytest.mark.parametrize(
    ("name", "make", "inside", "past", "cause"),
    [
        ("rows.py", lambda n: b"#" * n, MB, MB + 1, "more than 1 MB of code"),
        ("a.ipynb", lambda n: notebook("#" * n), MB, MB + 1, "more than 1 MB of code"),
        ("a.zip", lambda n: zipped((f"{i}.py", "#" * MB) for i in range(n)), 8, 9, "more than 8 MB of code"),
        ("a.zip", nested, 3, 4, "zips nest more than 3 deep"),
        ("a.zip", lambda n: zipped([("a" * n + ".py", "")]), 4000, 4096, "more than 4,096 characters"),
        ("a.zip", lambda n: zipped(("a.py", str(i)) for i in range(n)), 32, 33, "32 different files named"),
        ("a.zip", overlapping, 1, 3, "its files overlap"),
        ("a.zip", lambda n: zipped([("a.py", "")], n), zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, "unusual"),
        ("a.ipynb", lambda n: notebook(metadata="[" * n + "]" * n), 50, 100_000, "not a valid notebook"),
        ("a.ipynb", lambda n: notebook(metadata=f"[{'[],' * n}0]"), 1000, 10**6, "10,000,000 values"),
        (
            "a.zip",
            lambda n: zipped([("a.py", ""), *((f"venv/{i}{'a' * 60_000}", "") for i in range(n))]),
            10,
            280,
            "takes more than 16 MB",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limit(name, make, inside, past, cause):
    accepted, refused = read(name, make(inside)), read(name, make(past))
    assert accepted.code and not accepted.refused
    assert cause in refused.refused and not refused.code


def test_file_count():
    assert not read_members("student-001", [Member("data.csv", io.BytesIO)] * 10_000).refused
    endless = iter(lambda: Member("data.csv", io.BytesIO), None)
    assert "more than 10,000 files" in read_members("student-001", endless).refused


def test_expansion_is_counted_across_files(monkeypatch):
    monkeypatch.setattr(files, "MAX_READ_BYTES", 2 * MB)
    large = notebook(metadata=f'"{"A" * (MB - 9000)}"')
    assert not read("a.zip", zipped((f"{n}.ipynb", large) for n in range(2))).refused
    assert (
        "expands to more than 2 MB" in read("a.zip", zipped((f"{n}.ipynb", large) for n in range(3))).refused
    )


def test_folder_depth(tmp_path):
    (deep := tmp_path.joinpath(*"d" * 32)).mkdir(parents=True)
    (deep / "rows.py").write_text("x = 1")
    assert read_path(tmp_path).files
    (deep / "d").mkdir()
    assert "nest more than 32 deep" in read_path(tmp_path).refused
