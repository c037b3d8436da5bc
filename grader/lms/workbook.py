"""The cells of an Excel workbook, as the text that a CSV file would hold."""

import io
import re
import zipfile
from datetime import date, datetime
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from grader.errors import InputError
from grader.limits import MB
from grader.submission.files import UNREADABLE

MAX_EXPANDED_BYTES = 100 * MB
MAX_CELLS = 5_000_000  # of one tab, from A1 to its furthest cell
FILLED = re.compile(rb'[<:]c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>')
ERROR = re.compile(rb'([<:]c [^<>]*?)\bt="e"')
UNCALCULATED = re.compile(rb"(<c (?:(?!t=)[^<>])*)><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>")
STYLED_NUMBER = re.compile(
    rb'(?P<start><(?:\w+:)?c (?=[^<>]*\bs="(?P<style>\d+)")[^<>]*)(?<!/)>'
    rb"(?P<middle>(?:<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>))?\s*<(?:\w+:)?v>)(?P<number>-?\d+\.?\d*(?:[eE][+-]?\d+)?)<"
)
BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%", "22": "m/d/yy h:mm"}
LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # in a number format
TENTH_OF_A_SECOND = 0.1 / (24 * 60 * 60)


def read_tabs(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """The rows of each tab that is not hidden."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(
            f"To read {path}, run `pip install 'backgrade[staff]'`. Or save it from the spreadsheet as CSV."
        ) from None
    try:
        book = calamine.CalamineWorkbook.from_filelike(_prepared(data))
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
    except (calamine.CalamineError, ElementTree.ParseError, *UNREADABLE) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it from the spreadsheet as CSV or .xlsx."
        ) from None


def _prepared(data: bytes) -> io.BytesIO:
    """The library reads an error or an uncalculated formula as a blank, which would lose a mark unseen."""
    archive, copy = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    if "xl/workbook.xml" not in archive.namelist():
        raise ValueError("it is another kind of zip")
    if sum(info.file_size for info in archive.infolist()) > MAX_EXPANDED_BYTES:
        raise ValueError(f"it expands to more than {MAX_EXPANDED_BYTES // MB} MB")
    as_shown = partial(_as_shown, _number_formats(archive))
    with zipfile.ZipFile(copy, "w") as prepared:
        for name in archive.namelist():
            part = archive.read(name)
            if name.startswith("xl/worksheets/"):
                _check_size(part)
                part = UNCALCULATED.sub(
                    rb'\1 t="str"><v>#NOT CALCULATED</v></c>', ERROR.sub(rb'\1t="str"', part)
                )
                part = STYLED_NUMBER.sub(as_shown, part)
            prepared.writestr(name, part)
    copy.seek(0)
    return copy


def _number_formats(archive: zipfile.ZipFile) -> dict[int, str]:
    """By style, less any literal text."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {it.get("numFmtId"): it.get("formatCode", "") for it in styles.iterfind("{*}numFmts/{*}numFmt")}
    ids = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {n: LITERAL.sub("", own.get(id) or BUILT_IN_FORMATS.get(id, "")) for n, id in enumerate(ids)}


def _as_shown(formats: dict[int, str], cell: re.Match[bytes]) -> bytes:
    """The library gives 75% as 0.75, and midnight as a date alone, which would mean the end of that day."""
    start, shown = cell["start"].replace(b' t="n"', b""), formats.get(int(cell["style"]), "")
    if b' t="' in start:
        return cell[0]
    number = float(cell["number"])
    if "%" in shown:
        return b'%b t="str">%b%.13G%%<' % (start, cell["middle"], number * 100)
    if "h" in shown.lower() and number.is_integer():
        return b"%b>%b%r<" % (start, cell["middle"], number + TENTH_OF_A_SECOND)
    return cell[0]


def _check_size(tab: bytes) -> None:
    """The library sets aside memory for every cell up to the furthest, and aborts if there is too little."""
    filled = FILLED.findall(tab)
    last_column = max(((len(letters), letters) for letters, _ in filled), default=(0, b""))[1]
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last_column)))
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
