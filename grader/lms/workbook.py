"""The cells of an Excel workbook, as the text that a CSV file would hold."""

import io
import re
import zipfile
from datetime import date, datetime
from pathlib import Path

from grader.errors import InputError
from grader.limits import MB
from grader.submission.files import UNREADABLE

MAX_EXPANDED_BYTES = 100 * MB
MAX_CELLS = 5_000_000  # of one tab, from A1 to its furthest cell


def read_tabs(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """The rows of each tab that is not hidden."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(
            f"To read {path}, run `pip install 'backgrade[staff]'`. Or save it from the spreadsheet as CSV."
        ) from None
    try:
        _check_size(data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        tabs = {}
        for tab in book.sheets_metadata:
            if (tab.typ, tab.visible) == (
                calamine.SheetTypeEnum.WorkSheet,
                calamine.SheetVisibleEnum.Visible,
            ):
                try:
                    sheet = book.get_sheet_by_name(tab.name, load_merged_cells=True)
                except TypeError:  # the releases for Python 3.10 always load them, and have no such option
                    sheet = book.get_sheet_by_name(tab.name)
                tabs[tab.name] = rows = [list(map(_text, row)) for row in sheet.to_python(False)]
                # One cell that spans a team's rows is about each of them.
                for (top, column), (bottom, _) in sheet.merged_cell_ranges or []:
                    for row in rows[top + 1 : bottom + 1]:
                        row[column : column + 1] = rows[top][column : column + 1]
        return tabs
    except (calamine.CalamineError, KeyError, *UNREADABLE) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it from the spreadsheet as CSV or .xlsx."
        ) from None


def _check_size(data: bytes) -> None:
    """The library sets aside memory for every cell up to the furthest, and aborts if there is too little."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    archive.getinfo("xl/workbook.xml")
    if sum(info.file_size for info in archive.infolist()) > MAX_EXPANDED_BYTES:
        raise ValueError(f"it expands to more than {MAX_EXPANDED_BYTES // MB} MB")
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        filled = re.findall(rb'[<:]c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(name))
        columns = max((len(letters), letters) for letters, _ in filled)[1] if filled else b""
        width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(columns)))
        if width * max((int(row) for _, row in filled), default=0) > MAX_CELLS:
            raise ValueError(f"a tab spans more than {MAX_CELLS:,} cells")


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15G}"  # all that Excel keeps
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, str) and re.match(r"[=@]|[+-].*[^\d.,]", value):
        return f"'{value}"  # so that it is still text in the CSV that an export writes
    return value.isoformat() if isinstance(value, date) else str(value)
