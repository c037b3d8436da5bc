"""A class's grades as CSV, JSON or JUnit XML. What has no final score has no number."""

import csv
import re
from codecs import StreamWriter
from collections.abc import Callable, Iterable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec

from grader.gradebook import Grade, Overview
from grader.result import UNSETTLED
from grader.text import points

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_text(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula, and some split cells at a semicolon or tab too."""
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+@-])", r"\1'", NOT_XML.sub("\ufffd", cell))


def write_csv(stream: StreamWriter, overview: Overview, grades: Iterable[Grade]) -> None:
    writer = csv.writer(stream)
    titles = [
        "student",
        "name",
        "state",
        "score",
        "max_score",
        "submitted",
        "late_minutes",
        "penalty",
        "bonus",
        "review",
    ]
    writer.writerow([*titles, *(f"{id} ({worth:g})" for id, worth in overview.points.items())])
    for grade in grades:
        questions = grade.result.questions if grade.result else []
        scores = {q.id: points(q.score) for q in questions if q.status not in UNSETTLED}
        writer.writerow(
            [
                as_text(grade.id),
                as_text(grade.name),
                grade.state,
                "" if grade.score is None else points(grade.score),
                points(grade.max_score),
                grade.submitted_at.isoformat(" ") if grade.submitted_at else "",
                round(grade.lateness.total_seconds() / 60) if grade.submitted_at else "",
                "" if grade.score is None else points(grade.penalty),
                points(grade.bonus),
                as_text("; ".join(grade.review)),
                *(scores.get(id, "") for id in overview.points),
            ]
        )


def write_json(stream: StreamWriter, overview: Overview, grades: Iterable[Grade]) -> None:
    stream.write("[")
    for number, grade in enumerate(grades):
        fields: dict[str, Any] = {"assignment": overview.name, **msgspec.to_builtins(grade)}
        fields["lateness"] = round(grade.lateness.total_seconds())
        for question in fields["result"]["questions"] if grade.result else []:
            if question["status"] in UNSETTLED:
                question["score"] = fields["result"]["score"] = None
        if grade.result and grade.score is None:
            fields["result"]["score"] = None
        stream.write(f"{',' if number else ''}\n{msgspec.json.encode(fields).decode()}")
    stream.write("\n]\n")


def write_junit(stream: StreamWriter, overview: Overview, grades: Iterable[Grade]) -> None:
    """A suite for each student, and a case for each question."""
    stream.write('<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n')
    for grade in grades:
        suite = Element("testsuite", name=f"{overview.name}.{grade.id}")
        properties = SubElement(suite, "properties")
        for name in ("name", "state", "score", "max_score"):
            if (value := getattr(grade, name)) is not None:
                SubElement(
                    properties,
                    "property",
                    name=name,
                    value=value if isinstance(value, str) else points(value),
                )
        for question in grade.result.questions if grade.result else []:
            case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=question.id)
            if question.status in UNSETTLED:
                SubElement(case, "error", type=question.status, message=question.message)
            elif question.status != "passed":
                score = f"{points(question.score)}/{points(question.max_score)}"
                failed = [
                    f"{test.title}\n{test.message}" for test in question.tests if test.status != "passed"
                ]
                SubElement(case, "failure", type=question.status, message=score).text = "\n\n".join(failed)
        if not grade.result or (grade.review and suite.find("*/error") is None):
            case = SubElement(suite, "testcase", classname=suite.attrib["name"], name="submission")
            SubElement(
                case, "error" if grade.review else "skipped", message="; ".join(grade.review) or grade.state
            )
        for name, path in {
            "tests": "testcase",
            "failures": "*/failure",
            "errors": "*/error",
            "skipped": "*/skipped",
        }.items():
            suite.set(name, str(len(suite.findall(path))))
        indent(suite)
        stream.write(NOT_XML.sub("\ufffd", tostring(suite, "unicode")) + "\n")
    stream.write("</testsuites>\n")


Writer = Callable[[StreamWriter, Overview, Iterable[Grade]], None]
FORMATS: dict[str, tuple[Writer, str]] = {
    "csv": (write_csv, ".csv"),
    "json": (write_json, ".json"),
    "junit": (write_junit, ".xml"),
}
