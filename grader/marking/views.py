"""The pages about a whole assignment, and the files that pages ask for."""

import re
from collections import Counter
from pathlib import Path

import msgspec
from flask import Blueprint, Response, abort, g, jsonify, render_template, request, send_file, url_for

from grader.errors import InputError
from grader.gradebook import Overview
from grader.gradebook.piles import Pile, key_of
from grader.marking.access import site, take_turn
from grader.marking.display import data_url
from grader.report import similar, staff, term
from grader.report.pages import HTML, policy

routes = Blueprint("views", __name__)
STATIC = Path(__file__).with_name("static")
ASSETS = {path.name: path for path in [*STATIC.iterdir(), HTML / "base.css", HTML / "controls.css"]}
TYPES = {".css": "text/css", ".js": "text/javascript"}  # on Windows, the system's own guess may be wrong
HISTORY_PAGE = 200


def overview_of(assignment: str) -> Overview:
    return g.book.last_overview(assignment) or abort(404, f"No assignment is called {assignment}.")


def pile_of(assignment: str, question: str) -> Pile:
    return site().piles.get(assignment, question) or abort(404, f"{assignment} has no question {question}.")


@routes.app_template_global()
def tabs(assignment: str) -> dict[str, str]:
    views = {
        "Marking": "progress",
        "Class report": "report",
        "Similar code": "similar_code",
        "History": "history",
    }
    links = {label: url_for(f"views.{view}", assignment=assignment) for label, view in views.items()}
    return links | {"Term": url_for("views.totals")}


@routes.get("/")
def assignments() -> str:
    return render_template("assignments.html", overviews=[overview_of(name) for name in g.book.assignments()])


@routes.get("/term")
def totals() -> str:
    g.policy = policy()
    links = {"All assignments": url_for("views.assignments"), "Term": url_for("views.totals")}
    return term.render_term(g.book.term(), list(g.book.term().standings()), links)


@routes.get("/assignments/<assignment>/")
def progress(assignment: str) -> str:
    take_turn()
    overview = overview_of(assignment)
    begun = {made.question for _, made in g.book.class_history(assignment)}
    manual = [id for id, task in overview.tasks.items() if task.manual]
    piles = {id: pile_of(assignment, id) for id in overview.points if id in manual or id in begun}
    counts = {id: pile.done_by() for id, pile in piles.items()}
    totals: Counter[str] = sum(counts.values(), Counter())
    invited = g.book.markers.invited()
    return render_template(
        "progress.html",
        overview=overview,
        manual=manual,
        piles=piles,
        counts=counts,
        invited=invited,
        markers={name: totals[name] for name in [site().owner, *invited, *totals]},
    )


@routes.get("/assignments/<assignment>/history")
def history(assignment: str) -> str:
    overview, skipped = overview_of(assignment), max(0, request.args.get("skip", 0, type=int))
    made = g.book.class_history(assignment)[::-1]
    edits = g.book.rubrics.edits(assignment)[::-1]
    shown = made[skipped : skipped + HISTORY_PAGE]
    return render_template(
        "history.html",
        overview=overview,
        marks=[(key_of(assignment, id), adjustment) for id, adjustment in shown],
        older=max(0, len(made) - skipped - HISTORY_PAGE),
        skipped=skipped + len(shown),
        edits=edits,
        rubrics={
            id: g.book.rubrics.of(assignment, id)
            for id in {a.question for _, a in shown} | {edit.question for edit in edits}
        },
    )


@routes.get("/assignments/<assignment>/report")
def report(assignment: str) -> str:
    def mark_url(question: str, student: str) -> str:
        key = key_of(assignment, student)
        return url_for("marking.page", assignment=assignment, question=question, _anchor=key)

    page = staff.render_report(g.book, overview_of(assignment), tabs(assignment), mark_url)
    g.policy = policy(staff.script())
    return page


@routes.get("/assignments/<assignment>/similar")
def similar_code(assignment: str) -> str:
    overview, top = overview_of(assignment), max(1, request.args.get("top", similar.TOP, type=int))
    page, _ = similar.render_similar(g.book, overview, site().given_code(assignment), top, tabs(assignment))
    g.policy = policy()
    return page


class Invitation(msgspec.Struct):
    name: str
    revoke: bool = False


@routes.post("/markers")
def markers() -> Response:
    if not g.is_owner:
        abort(403, "Only whoever runs `grader mark` can give out links.")
    wanted = msgspec.json.decode(request.data, type=Invitation)
    if (name := wanted.name.strip()) == site().owner:
        raise InputError(f"{name} is your own name. Give another, so that the history can tell you apart.")
    if wanted.revoke:
        g.book.markers.revoke(name)
        return jsonify({})
    return jsonify(link=f"{request.host_url}{g.book.markers.invite(name)}/")


@routes.get("/static/<name>")
def asset(name: str) -> Response:
    path = ASSETS.get(name) or abort(404)
    return send_file(path, TYPES[path.suffix])


def _content(digest: str) -> bytes:
    try:
        return g.book.originals.content(digest)
    except KeyError:
        abort(404, "There is no such file.")


@routes.get("/files/<digest>")
def download(digest: str) -> Response:
    """Never shown by the browser, whatever it holds."""
    ending = re.sub(r"[^a-z0-9.]", "", request.args.get("ending", ""))[:10]
    disposition = {"Content-Disposition": f"attachment; filename=handed-in{ending}"}
    return Response(_content(digest), mimetype="application/octet-stream", headers=disposition)


@routes.get("/files/<digest>/pages/<int:first>")
def pdf_pages(digest: str, first: int) -> str:
    pages = site().pdfs.pages(_content(digest), first).result()
    pictures = [data_url("image/png", picture) for picture in pages.pictures]
    return render_template("pdf.html", digest=digest, first=first, pictures=pictures, total=pages.total)
