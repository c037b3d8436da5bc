"""Rosters, marks and sheets as Excel saves them."""

import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from grader.lms.roster import read_roster

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
STYLES = (
    '<numFmts><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd\\ hh:mm"/>'
    '<numFmt numFmtId="165" formatCode="0.0&quot;%&quot;"/></numFmts>'
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="14"/>'
    '<xf numFmtId="164"/><xf numFmtId="9"/><xf numFmtId="165"/></cellXfs>'
)


class Day(float):
    """Days since the end of 1899, shown as a date."""


def cell(place, value):
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return f'<c r="{place}" s="{int(isinstance(value, Day))}"><v>{value}</v></c>'


def tab(*rows, merged="", stray=""):
    cells = (
        "".join(cell(f"{c}{n}", v) for c, v in zip("ABCDEF", row, strict=False))
        for n, row in enumerate(rows, 1)
    )
    data = "".join(f"<row>{row}</row>" for row in (*cells, cell(stray, "x") if stray else ""))
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    return f"<worksheet {MAIN}><sheetData>{data}</sheetData>{merges}</worksheet>"


def workbook(desk, *tabs):
    numbers = range(len(tabs))
    sheets = "".join(f'<sheet name="Tab {n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{LINKS}/worksheet" Target="worksheets/s{n}.xml"/>' for n in numbers
    )
    root = f'<Relationship Id="r" Type="{LINKS}/officeDocument" Target="xl/workbook.xml"/>'
    parts = {
        "_rels/.rels": f"<Relationships {PACKAGE}>{root}</Relationships>",
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}"><sheets>{sheets}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships {PACKAGE}>{links}</Relationships>",
        "xl/styles.xml": f"<styleSheet {MAIN}>{STYLES}</styleSheet>",
    }
    desk.write("book.zip", parts | {f"xl/worksheets/s{n}.xml": tabs[n] for n in numbers})
    with open("book.zip", "rb") as stream:
        return desk.file("book.xlsx", stream.read())


def test_a_roster_marks_and_a_sheet(desk):
    files = desk.under("Red/", desk.right) | desk.under("007/", desk.wrong)
    roster = tab(
        ["Class list"],
        ["ID", "Name", "Group", "Submitted", "Seat"],
        [202700000001, "Zoë", "Red", Day(46447.5), "=A1"],
        [202700000002, "=B", "", Day(46447.5)],
        [7, "C", "", Day(46448.5)],
        merged="C3:C4",
    )
    policy = "--due", "2027-03-01 UTC", "--late-penalty", "50"
    desk.run(
        "batch",
        "a1",
        desk.write("class", files),
        "--roster",
        workbook(desk, tab(["Read me"]), roster),
        *policy,
    )
    assert desk.scores() == {"202700000001": 10, "202700000002": 10, "007": 3}
    assert desk.grades()["202700000002"].name == "=B"

    marks = workbook(desk, tab(["student", "bonus", "marker"], [7, 0.1 + 0.2, "TA 1"]))
    desk.run("adjust", "a1", "--csv", marks, "--reason", "typo")
    sheet = workbook(desk, tab(["id", "grade", "note"], [7, "", "=1+1"]))
    desk.run("export", "--sheet", sheet, "--to", "up.csv")
    assert desk.rows("up.csv")[1] == ["7", "3.3", "'=1+1"]


@pytest.mark.parametrize(
    ("tabs", "cause"),
    [
        ([tab(["id"], ["s1"]), tab(["id"], ["s2"])], "several tabs: Tab 0, Tab 1"),
        ([tab(["id"], ["s1"], stray="XFD1048576")], "spans more than"),
        ([tab(["id"], ["s1"])[:-40]], "cannot be read as a workbook"),
    ],
)
def test_a_workbook_that_cannot_be_trusted(desk, tabs, cause):
    assert cause in desk.run("batch", "a1", desk.pair(), "--roster", workbook(desk, *tabs), status=2)


@pytest.mark.parametrize(
    ("xml", "shown"), [(' t="e"><f>1/0</f><v>#DIV/0!</v>', "#DIV/0!"), ("><f>1+1</f><v/>", "#NOT CALCULATED")]
)
def test_a_formula_with_no_number_is_not_a_blank(desk, xml, shown):
    desk.run("batch", "a1", desk.pair())
    marks = workbook(desk, tab(["id", "bonus"], ["s1", 1]).replace(' s="0"><v>1</v>', xml))
    assert f"row 2: {shown!r} is not a number" in desk.run(
        "adjust", "a1", "--csv", marks, "--reason", "x", status=2
    )


def test_what_to_install(desk, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    roster = workbook(desk, tab(["id"], ["s1"]))
    assert "backgrade[staff]" in desk.run("batch", "a1", desk.pair(), "--roster", roster, status=2)


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        ('s="1"><v>46448</v>', "2027-03-02 00:00:00"),
        ('s="2"><v>46448</v>', "2027-03-02"),
        ('s="3" t="n"><v>46448</v>', "2027-03-02 00:00:00"),
        ('s="4"><v>0.75</v>', "75%"),
        ('s="4" t="n"><f>7/100</f><v>7.0000000000000007E-2</v>', "7%"),
        ('s="5"><v>0.75</v>', "0.75"),
    ],
)
def test_a_number_is_read_as_its_cell_shows_it(desk, xml, shown):
    book = workbook(desk, tab(["id", "value"], ["s1", 1]).replace('s="0"><v>1</v>', xml))
    assert read_roster(Path(book)).rows[1] == ["s1", shown]
