"""Put the app together, and serve it on loopback."""

import logging
import sqlite3
from typing import Any

import msgspec
from flask import Flask, Response, g, jsonify, make_response, render_template, request
from jinja2 import ChoiceLoader, FileSystemLoader
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from grader.errors import InputError
from grader.gradebook.answers import suffix
from grader.gradebook.edits import REASON
from grader.gradebook.rubrics import FULL_MARKS, START, ZERO
from grader.limits import MB
from grader.marking import access, marking_view, views
from grader.report.pages import HTML, set_up

HOST, PORT = "127.0.0.1", 8642  # the same port each time, so that markers' links and tunnels keep working


def create_app(site: access.Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(SITE=site, MAX_CONTENT_LENGTH=MB)
    app.jinja_env.loader = ChoiceLoader([app.jinja_env.loader or ChoiceLoader([]), FileSystemLoader(HTML)])
    set_up(app.jinja_env)
    app.jinja_env.globals.update(BY_HAND=REASON, START=START, ZERO=ZERO, FULL_MARKS=FULL_MARKS, suffix=suffix)
    app.before_request(access.admit)
    app.after_request(access.restrict)
    app.teardown_request(access.close_gradebook)
    app.url_value_preprocessor(lambda endpoint, values: values and values.pop("token"))
    app.url_defaults(lambda endpoint, values: values.update(token=g.token))
    for kind in HTTPException, InputError, msgspec.DecodeError, sqlite3.OperationalError:
        app.register_error_handler(kind, _refusal)
    for blueprint in views.routes, marking_view.routes:
        app.register_blueprint(blueprint, url_prefix="/<token>")
    return app


def _refusal(error: Exception) -> Response:
    message, status = str(error), 400
    if isinstance(error, HTTPException):
        message, status = error.description or error.name, error.code or 500
    elif isinstance(error, sqlite3.OperationalError):
        message, status = f"The gradebook cannot be used: {error}.", 503
    if request.method == "POST":
        return make_response(jsonify(problem=message), status)
    if "token" not in g:  # even the style sheet needs one
        return Response(message, status, mimetype="text/plain")
    return make_response(render_template("refusal.html", message=message), status)


def listen(site: access.Site, port: int | None) -> Any:
    """A server that is ready to `run`. With no port given, it takes the usual one, or else a free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
    try:
        return create_server(
            create_app(site),
            host=HOST,
            port=PORT if port is None else port,
            threads=8,
            max_request_body_size=MB,
        )
    except (OSError, OverflowError, ValueError) as error:
        if port is None:
            return listen(site, 0)
        raise InputError(f"Cannot use port {port}: {getattr(error, 'strerror', error)}.") from None
