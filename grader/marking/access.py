"""Who is asking, and whether the request came from one of the app's own pages."""

import re
import secrets
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from flask import Response, abort, current_app, g, request

from grader.gradebook.markers import new_token
from grader.gradebook.piles import Piles
from grader.gradebook.store import reopen_gradebook
from grader.marking.pdf import Drawings

# Any port, since a tunnel may give the app another. Any other name could be a stranger's that points here.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
EVERY_POLICY = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
APP_POLICY = "script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:"
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Site:
    """One run of the app."""

    piles: Piles
    owner: str  # who started it, and alone may invite others
    given_code: Callable[[str], dict[str, str]]  # of an assignment, for comparing students' code
    token: str = field(default_factory=new_token)  # the owner's
    turn: threading.Lock = field(default_factory=threading.Lock)  # at the piles
    pdfs: Drawings = field(default_factory=Drawings)


def site() -> Site:
    return current_app.config["SITE"]


def admit() -> None:
    """The token is in the address: a browser would send a cookie to this host's other ports too."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    if not OWN_HOST.fullmatch(host):
        abort(403, "This app answers only at 127.0.0.1. From another machine, use an SSH tunnel.")
    if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
        abort(403, "That request came from another site.")
    g.closing = ExitStack()
    g.book = g.closing.enter_context(reopen_gradebook(site().piles.book.folder))
    token = request.path.split("/")[1]
    g.is_owner = secrets.compare_digest(token.encode(errors="replace"), site().token.encode())
    if not (marker := site().owner if g.is_owner else g.book.markers.with_token(token)):
        abort(403, "This link is not valid, or no longer. Ask whoever runs `grader mark` for a new one.")
    g.marker, g.token = marker, token


def take_turn() -> None:
    """For the rest of the request, use the gradebook that the piles were read from, and have it alone."""
    g.closing.enter_context(site().turn)
    g.book = site().piles.book


def close_gradebook(error: BaseException | None) -> None:
    if "closing" in g:
        g.closing.close()


def restrict(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers["Content-Security-Policy"] = f"{EVERY_POLICY}; {g.get('policy', APP_POLICY)}"
    return response
