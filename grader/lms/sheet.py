"""A CSV file or workbook as people save it, read so that it can be written back as CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grader.errors import InputError
from grader.limits import MB
from grader.lms.workbook import read_tabs
from grader.text import decode

MAX_SHEET_BYTES = 20 * MB
MAX_TITLE_ROWS = 30
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?")
FULL_WIDTH = re.compile("[\uff01-\uff5e]")
ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
IN_ENGLISH = "Set the LMS's language to English, and download the sheet again."
QUOTING = re.compile(r"""^="(.*)"$|^'(?=\d+$|[=+@-])""")


@lru_cache(2**16)
def squash(text: str) -> str:
    """Without case, accents, spaces or punctuation, but with a hyphen between numbers: 1-11 is not 11-1."""
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    # The marks of other scripts are vowels, which tell names apart.
    spaced = "".join(c if c.isalnum() or unicodedata.category(c)[0] == "M" else " " for c in plain)
    return re.sub(r"(?<=\d) +(?=\d)", "-", spaced).replace(" ", "")


def parse_number(text: str) -> float:
    plain = FULL_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    plain = plain.strip().replace("\N{MINUS SIGN}", "-")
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

    def put(self, row: int, column: int, text: str) -> None:
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text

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
    if not data.strip():
        raise InputError(f"{path} is empty.")
    read = _from_workbook if data.startswith(b"PK\x03\x04") else _from_text
    if not (sheet := read(path, data, partial(_header, known=set(known), needed=set(needed)))):
        raise InputError(
            f"{path} has no header row with a column for the student, such as 'id', 'username' or 'email'. "
            f"Are its titles in another language? {IN_ENGLISH}"
        )
    return sheet


class Header(NamedTuple):
    known_titles: int
    titles: int
    row: int


FindHeader = Callable[[Iterable[list[str]]], Header | None]


def _header(rows: Iterable[list[str]], known: set[str], needed: set[str]) -> Header | None:
    candidates = (
        Header(len(titles & known), len(titles), number)
        for number, row in enumerate(islice(rows, MAX_TITLE_ROWS))
        if (titles := set(map(squash, row))) & needed
    )
    return max(candidates, key=lambda header: header[:2], default=None)


def _from_workbook(path: Path, data: bytes, find_header: FindHeader) -> Sheet | None:
    tabs = read_tabs(path, data)
    headers = {name: header for name, rows in tabs.items() if (header := find_header(rows))}
    if len(headers) > 1:
        raise InputError(
            f"{path} lists students on several tabs: {', '.join(headers)}. "
            "Hide all but one, or save it as CSV."
        )
    return next(
        (Sheet(path, tabs[name], header.row, ",", "utf_8_sig") for name, header in headers.items()), None
    )


def _from_text(path: Path, data: bytes, find_header: FindHeader) -> Sheet | None:
    try:
        text, encoding = decode(data, ["utf_16", "cp1252"])
    except ValueError:
        raise InputError(
            f"{path} is not CSV text. Save it from the spreadsheet as CSV UTF-8 or .xlsx."
        ) from None
    csv.field_size_limit(MAX_SHEET_BYTES)
    headers = {delimiter: header for delimiter in ",|\t;" if (header := find_header(_rows(text, delimiter)))}
    if not headers:
        return None
    delimiter = max(headers, key=lambda delimiter: (*headers[delimiter][:2], -headers[delimiter].row))
    rows = list(_rows(text, delimiter))
    if rows != list(_rows(text + "\n\n", delimiter))[: len(rows)]:
        raise InputError(f"{path}, row {len(rows)}: a quotation mark is never closed.")
    return Sheet(path, rows, headers[delimiter].row, delimiter, encoding)


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
