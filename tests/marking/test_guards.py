"""The app's own checks, against the app that the test starts on loopback."""

import json

import pytest

from grader.gradebook.originals import digest


def test_every_address_needs_a_token(app):
    stranger, pdf = app.link[:-5] + "0000/", digest((app.root / "class/essay/report.pdf").read_bytes())
    pages = ["", "history", "report", "similar", "questions/why", "questions/why/answers?names=1"]
    paths = ["", "static/app.css", f"files/{pdf}", *(f"assignments/a1_tiny/{page}" for page in pages)]
    for path in paths:
        allowed, refused = app.request(app.link + path), app.request(stranger + path)
        assert (allowed.status, refused.status) == (200, 403), path
        assert "default-src 'none'" in allowed.headers["Content-Security-Policy"]
        assert b"a1_tiny" not in refused.body
    assert app.request(app.link.rsplit("/", 2)[0] + "/").status == 403
    assert app.request(app.url("why", link=stranger) + "/next", {"tab": "a"}).status == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through a tunnel
        ({"Host": "example.org", "Origin": "http://example.org"}, 403),
        ({"Host": "localhost.example.org", "Origin": "http://localhost.example.org"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": ""}, 403),
    ],
)
def test_only_the_apps_own_pages_may_change_anything(app, headers, status):
    assert app.request(app.url("why") + "/next", {"tab": "a"}, **headers).status == status


def test_a_link_is_the_owners_to_give_and_to_revoke(app):
    first, second = app.invite("First"), app.invite("First")
    assert (app.request(first).status, app.request(second).status) == (403, 200)
    assert second.split("/")[-2].encode() not in (app.root / "grades/gradebook.sqlite").read_bytes()
    assert app.request(f"{second}markers", {"name": "Friend"}).status == 403
    assert app.request(f"{app.link}markers", {"name": "owner"}).status == 400
    app.request(f"{app.link}markers", {"name": "First", "revoke": True})
    assert app.request(second).status == 403


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("mark", {"edit": {"kind": "bonus", "value": "1"}}),
        ("mark", {"edit": {"kind": "score", "value": "nan"}}),
        ("mark", {"edit": {"kind": "item", "value": "given", "part": "start"}}),
        ("mark", {"edit": 3}),
        ("mark", {"key": "nobody"}),
        ("rubric", {"text": " "}),
        ("rubric", {"text": "Huge", "points": "1e99"}),
    ],
)
def test_a_bad_request_is_explained_and_changes_nothing(app, action, body):
    seat, before = app.seat("why"), (app.grades(), app.items("why"))
    seat.open("essay")
    response = app.request(f"{seat.url}/{action}", seat.view | body)
    assert response.status in (400, 404) and json.loads(response.body)["problem"]
    assert (app.grades(), app.items("why")) == before


def test_a_file_is_downloaded_and_never_shown(app):
    data = (app.root / "class/essay/answers.md").read_bytes()
    response = app.request(f"{app.link}files/{digest(data)}?ending=.md%22%0d%0ax:1")
    assert (response.body, response.headers["Content-Type"]) == (data, "application/octet-stream")
    assert response.headers["Content-Disposition"] == "attachment; filename=handed-in.mdx1"
