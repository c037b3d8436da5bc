"""A CSV file as people save it, read so that it can be written back unchanged."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.errors import InputError
from grader.limits import MB
from grader.text import decode

MAX_SHEET_BYTES = 20 * MB
MAX_TITLE_ROWS = 30
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?")
QUOTING = re.compile(r"""^="(.*)"$|^'(?=\d+$|[=+@-])""")


def squash(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def parse_number(text: str) -> float:
    plain = text.strip().replace("\N{MINUS SIGN}", "-")
    if grouped := re.fullmatch(r"(\d{1,3})([., ])(\d{3})((?!\2)[.,]\d+)", plain):
        plain = grouped[1] + grouped[3] + grouped[4]
    if not NUMBER.fullmatch(plain):
        raise InputError(f"{text!r} is not a number of points.")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", plain):
        raise InputError(
            f"{text!r} could be read two ways. Write {plain.replace(',', '.')} or {plain.replace(',', '')}."
        )
    return float(plain.replace(",", "."))


@dataclass
class Sheet:
    path: Path
    rows: list[list[str]]  # all of them: titles, the header, blank ones
    header: int
    delimiter: str
    encoding: str

    @property
    def titles(self) -> list[str]:
        return self.rows[self.header]

    def columns(self, *wanted: str) -> list[int]:
        """The columns with these squashed titles, in the order asked for."""
        titles = [squash(title) for title in self.titles]
        for title in wanted:
            if titles.count(title) > 1:
                raise InputError(f"{self.path} has two columns called {self.titles[titles.index(title)]!r}.")
        return [titles.index(title) for title in wanted if title in titles]

    def cells(self, row: int, columns: list[int]) -> list[str]:
        """Those that are not blank, less the quoting that makes a spreadsheet keep them as text."""
        texts = (self.rows[row][column].strip() for column in columns if column < len(self.rows[row]))
        return [unicodedata.normalize("NFC", QUOTING.sub(r"\1", text)) for text in texts if text]

    def cell(self, row: int, columns: list[int]) -> str:
        return next(iter(self.cells(row, columns)), "")

    def body(self) -> list[int]:
        """The rows below the header, less blank ones and repeats of the header."""
        rows = range(self.header + 1, len(self.rows))
        return [row for row in rows if "".join(self.rows[row]).strip() and self.rows[row] != self.titles]

    @contextmanager
    def at(self, row: int) -> Iterator[None]:
        """Says where an error was found."""
        try:
            if "".join(self.rows[row][len(self.titles) :]).strip():
                raise InputError(
                    f"It has more cells than the header. Put quotes round any that holds {self.delimiter!r}."
                )
            yield
        except InputError as error:
            raise InputError(f"{self.path}, row {row + 1}: {error}") from None

    def encode(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(self.rows)
        return text.getvalue().encode(self.encoding)


def read_sheet(path: Path, known: Collection[str], needed: Collection[str]) -> Sheet:
    """The header is the row with the most of the `known` squashed titles, and has one of those `needed`."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SHEET_BYTES:
        raise InputError(f"{path} is larger than {MAX_SHEET_BYTES // MB} MB.")
    try:
        text, encoding = decode(data, ["utf_16", "cp1252"])
    except ValueError:
        raise InputError(f"{path} is not CSV text. Save it from the spreadsheet as CSV UTF-8.") from None
    csv.field_size_limit(MAX_SHEET_BYTES)
    headers = [
        (len(titles & set(known)), len(titles), -number, delimiter)
        for delimiter in "|\t;,"
        for number, row in enumerate(islice(_rows(text, delimiter), MAX_TITLE_ROWS))
        if (titles := set(map(squash, row))) & set(needed)
    ]
    if not headers:
        raise InputError(
            f"{path} has no header row with a column for the student, such as 'id', 'username' or 'email'. "
            "An LMS's sheet must have its titles in English."
        )
    *_, header, delimiter = max(headers, key=lambda found: (*found[:3], found[3] == ","))
    rows = list(_rows(text, delimiter))
    if rows != list(_rows(text + "\n\n", delimiter))[: len(rows)]:
        raise InputError(f"{path}, row {len(rows)}: a quotation mark is never closed.")
    return Sheet(path, rows, -header, delimiter, encoding)


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
