"""`batch` and `return` against a stand-in for Canvas on loopback, with a second port for its file store."""

import json
import logging
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from flask import Flask, abort, jsonify, redirect, request
from werkzeug.serving import make_server

TOKEN = "7~stand-in-token-0123456789"
DUE = "2020-03-02T04:59:59Z"
ASSIGNMENT = "/api/v1/courses/1/assignments/2"
PAGE_CAP = 2


class StandIn:
    """Pages, throttles, uploads and fails as Canvas's documentation says."""

    def __init__(self, stack):
        self.assignment = {
            "name": "Week one",
            "points_possible": 10.0,
            "due_at": DUE,
            "grading_type": "points",
        }
        self.users, self.submissions, self.groups, self.files, self.confirmed = [], {}, [], {}, set()
        self.late_policy, self.upload_status = None, 302
        self.writes, self.store_requests = [], []
        self.before = self.after = lambda: None  # a test's way to answer in place of the API
        self.origin, self.store = (self._serve(app, stack) for app in (self._api(), self._store()))
        self.address = f"{self.origin}/courses/1/assignments/2"

    @staticmethod
    def _serve(app, stack):
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.port}"

    def enrol(self, id, name, **fields):
        self.users.append({"id": id, "name": name, "login_id": name.split()[0].lower()})
        blank = {"user_id": id, "score": None, "entered_score": None, "excused": None, "cached_due_date": DUE}
        self.submissions[id] = blank | {"submission_history": [], "submission_comments": []} | fields

    def hand_in(self, ids, files, time="2020-03-02T04:59:58Z"):
        attachments = []
        for name, text in files.items():
            self.files[id := 100 + len(self.files)] = text.encode()
            url = f"{self.origin}/files/{id}/download"
            attachments.append({"id": id, "display_name": name, "size": len(text), "url": url})
        for id in ids:
            attempt = {"user_id": id, "submitted_at": time, "attachments": attachments}
            self.submissions[id] |= attempt
            self.submissions[id]["submission_history"].append(attempt)

    def grade(self, id, score):
        self.submissions[id] |= {"score": score, "entered_score": score}

    def scores(self):
        return {id: submission["score"] for id, submission in self.submissions.items()}

    def pages(self, id):
        comments = self.submissions[id]["submission_comments"]
        return [self.files[file].decode() for comment in comments for file in comment.get("files", [])]

    @staticmethod
    def _paged(items):
        state = json.loads(bytes.fromhex(request.args.get("bookmark", "")) or "null")
        start, include = state or (0, request.args.getlist("include[]"))
        optional = {"submission_history", "submission_comments", "users"} - set(include)
        response = jsonify(
            [{k: item[k] for k in item.keys() - optional} for item in items[start:][:PAGE_CAP]]
        )
        if start + PAGE_CAP < len(items):
            bookmark = json.dumps([start + PAGE_CAP, include]).encode().hex()
            response.headers["link"] = f'<{request.base_url}?bookmark={bookmark}>; rel="next"'
        return response

    def _api(self):
        app = Flask("canvas")

        @app.before_request
        def admit():
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                return {"errors": [{"message": "Invalid access token."}]}, 401, {"WWW-Authenticate": "Bearer"}
            return self.before()

        routes = {
            ASSIGNMENT: lambda: self.assignment,
            f"{ASSIGNMENT}/submissions": lambda: self._paged(list(self.submissions.values())),
            f"{ASSIGNMENT}/submissions/<int:id>": lambda id: self.submissions[id],
            "/api/v1/courses/1/users": lambda: self._paged(self.users),
            "/api/v1/courses/1/groups": lambda: self._paged(self.groups),
            "/api/v1/courses/1/late_policy": lambda: {"late_policy": self.late_policy or abort(404)},
            "/files/<int:id>/download": lambda id: redirect(f"{self.store}/{id}"),
            "/api/v1/files/<int:id>/create_success": lambda id: self.confirmed.add(id) or {"id": id},
        }
        for rule, view in routes.items():
            app.add_url_rule(rule, rule, view)

        @app.post(f"{ASSIGNMENT}/submissions/<int:id>/comments/files")
        def announce(id):
            params = {"signature": "signed", "size": request.form["size"]}
            return {"upload_url": f"{self.store}/upload", "upload_params": params}

        @app.put(f"{ASSIGNMENT}/submissions/<int:id>")
        def update(id):
            files = request.form.getlist("comment[file_ids][]", int)
            if not self.confirmed.issuperset(files):
                return {"errors": [{"message": "not authorized"}]}, 401
            if grade := request.form.get("submission[posted_grade]"):
                teams = [[user["id"] for user in group["users"]] for group in self.groups]
                is_shared = not self.assignment.get("grade_group_students_individually")
                for member in next((team for team in teams if id in team and is_shared), [id]):
                    self.grade(member, float(grade))
            if text := request.form.get("comment[text_comment]"):
                self.submissions[id]["submission_comments"].append({"comment": text, "files": files})
            self.writes.append(id)
            return self.after() or self.submissions[id]

        return app

    def _store(self):
        app = Flask("store")
        app.before_request(lambda: self.store_requests.append(f"{request.url} {request.headers}"))
        app.add_url_rule("/<int:id>", "file", lambda id: self.files.get(id) or abort(404))

        @app.post("/upload")
        def upload():
            body, page = request.get_data(), request.files["file"].read()
            is_last = body.rindex(b'; name="') == body.index(b'; name="file"')
            if request.form.to_dict() != {"signature": "signed", "size": str(len(page))} or not is_last:
                abort(400)
            self.files[id := 100 + len(self.files)] = page
            self.writes.append("upload")
            return "", self.upload_status, {"Location": f"{self.origin}/api/v1/files/{id}/create_success"}

        return app


@pytest.fixture
def canvas(real_desk, monkeypatch):
    """Ada has 10, Ben has 6, and Cleo has handed in nothing."""
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("grader.lms.canvas.WAITS", (0, 0))
    monkeypatch.setattr(logging.getLogger("werkzeug"), "disabled", True)
    with ExitStack() as stack:
        canvas = StandIn(stack)
        for id, name in enumerate(["Ada Ames", "Ben Bell", "Cleo Cruz"], 11):
            canvas.enrol(id, name)
        canvas.hand_in([11], real_desk.right)
        canvas.hand_in([12], real_desk.wrong)
        yield canvas


@pytest.fixture
def fetched(desk, canvas):
    desk.run("batch", "a1", canvas.address)
    return desk


def team_up(canvas, desk):
    canvas.enrol(14, "Dev Diaz")
    canvas.assignment["group_category_id"] = 5
    canvas.groups.append({"name": "Team 1", "group_category_id": 5, "users": canvas.users[2:4]})
    canvas.hand_in([13, 14], desk.right | {"notes.txt": "Ours."})


def test_batch_fetches_times_due_dates_extensions_and_groups(desk, canvas):
    team_up(canvas, desk)
    canvas.hand_in([12], {"negate-1.py": desk.right["negate.py"]}, "2020-03-02T05:00:00Z")
    canvas.enrol(15, "Eve Egan", cached_due_date="2020-03-05T04:59:59Z")
    canvas.enrol(16, "Finn Ford", excused=True)
    canvas.enrol(17, "Gia Gray", late_policy_status="none")
    for id in 15, 17:
        canvas.hand_in([id], desk.wrong, "2020-03-04T12:00:00Z")
    desk.run("batch", "a1", canvas.address, "--late-penalty", "10")
    assert desk.scores() == {"11": 10, "12": 9, "13": 10, "14": 10, "15": 6, "16": "excused", "17": 6}
    canvas.store_requests.clear()
    canvas.assignment["due_at"] = "2020-03-03T04:59:59Z"
    desk.run("batch", "a1", canvas.address)
    assert (desk.graded, canvas.store_requests) == ([], [])


def test_another_assignments_work_is_not_mixed_in(fetched, canvas):
    real = f"{canvas.origin}{ASSIGNMENT}"
    canvas.before = lambda: (
        redirect(real + request.full_path.partition("/3")[2]) if "/3" in request.path else None
    )
    assert "give --replace" in fetched.run("batch", "a1", f"{canvas.address[:-1]}3", status=2)


def test_a_file_that_cannot_be_fetched_holds_up_only_its_own_student(desk, canvas):
    lost = canvas.files.pop(100)
    assert "double.py was not fetched" in desk.run("batch", "a1", canvas.address)
    assert desk.scores() == {"11": "needs_review", "12": 6, "13": "missing"}
    canvas.files[100] = lost
    desk.run("batch", "a1", canvas.address)
    assert desk.scores()["11"] == 10


@pytest.mark.parametrize("status", [302, 201])
def test_return_asks_first_and_sends_nothing_twice(fetched, canvas, monkeypatch, status):
    canvas.upload_status = status
    monkeypatch.setattr("builtins.input", lambda prompt: "")
    assert "12 (Ben Bell): no grade -> 6, feedback" in fetched.run("return", "a1", status=1)
    assert canvas.writes == []
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    fetched.run("return", "a1")
    assert canvas.scores() == {11: 10, 12: 6, 13: None} and "Ben Bell" in canvas.pages(12)[0]
    assert "Nothing to send" in fetched.run("return", "a1")
    fetched.run("adjust", "a1", "12", "--score", "7", "--reason", "appeal")
    assert "12 (Ben Bell): 6 -> 7, feedback" in fetched.run("return", "a1")
    assert canvas.writes == ["upload", 11, "upload", 12, "upload", 12] and canvas.scores()[12] == 7


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_second_run_finishes_an_interrupted_one(fetched, canvas, moment):
    setattr(canvas, moment, lambda: ("", 502) if request.method == "PUT" else None)
    assert "Run this again" in fetched.run("return", "a1", "--yes", status=2)
    setattr(canvas, moment, lambda: None)
    fetched.run("return", "a1", "--yes")
    assert canvas.writes == ["upload", 11, "upload", 12] and canvas.scores() == {11: 10, 12: 6, 13: None}


def test_a_score_is_still_ours_if_the_reply_to_it_was_lost(fetched, canvas):
    canvas.after = lambda: ("", 502)
    fetched.run("return", "a1", "--yes", status=2)
    canvas.after = lambda: None
    fetched.run("adjust", "a1", "11", "--score", "9", "--reason", "copied")
    fetched.run("return", "a1", "--yes")
    assert canvas.scores()[11] == 9


@pytest.mark.parametrize(
    "change",
    [{"score": 8.0, "entered_score": 8.0}, {"score": None, "entered_score": None}, {"excused": True}],
)
def test_a_change_made_in_canvas_is_never_overwritten(fetched, canvas, change):
    fetched.run("return", "a1", "--yes")
    canvas.submissions[12] |= change
    canvas.writes.clear()
    fetched.run("adjust", "a1", "12", "--score", "7", "--reason", "appeal")
    assert "Left as it is in Canvas (1)" in fetched.run("return", "a1", "--yes")
    assert canvas.writes == []


def test_nor_is_one_made_while_posting(fetched, canvas):
    canvas.before = lambda: canvas.grade(11, 3.0) if request.path.endswith("create_success") else None
    assert "Not sent: 11 (Ada Ames): changed in Canvas to 3" in fetched.run("return", "a1", "--yes", status=1)
    assert canvas.scores() == {11: 3, 12: 6, 13: None}


def test_newer_work_and_work_to_review_get_no_grade(desk, canvas):
    canvas.hand_in([13], desk.right | {"double.py": "# double: needs_review\n"})
    desk.run("batch", "a1", canvas.address)
    canvas.hand_in([12], desk.right, "2020-03-03T00:00:00Z")
    said = desk.run("return", "a1", "--yes")
    assert "Canvas has newer work" in said and "Held back, needs review (1)" in said
    assert canvas.scores() == {11: 10, 12: None, 13: None}


def test_one_members_grade_never_spills_onto_the_group(desk, canvas):
    team_up(canvas, desk)
    desk.run("batch", "a1", canvas.address)
    desk.run("return", "a1", "--yes")
    assert [len(canvas.pages(id)) for id in (13, 14)] == [1, 1]
    desk.run("adjust", "a1", "14", "--bonus", "-3", "--reason", "absent")
    assert "grade each student individually" in desk.run("return", "a1", "--yes")
    assert (canvas.scores()[13], canvas.scores()[14]) == (10, 10)
    canvas.assignment["grade_group_students_individually"] = True
    desk.run("return", "a1", "--yes")
    assert (canvas.scores()[13], canvas.scores()[14]) == (10, 7)


def test_a_downloaded_zip_can_be_returned_through_the_api_and_scaled(desk, canvas):
    desk.run("batch", "a1", desk.write("submissions.zip", desk.under("bellben_12_103_", desk.wrong)))
    canvas.assignment["points_possible"] = 100.0
    assert "--scale" in desk.run("return", "a1", "--canvas", canvas.address, "--yes", status=2)
    desk.run("return", "a1", "--canvas", canvas.address, "--yes", "--scale")
    assert canvas.scores() == {11: None, 12: 60, 13: None}


def test_lateness_is_not_charged_twice(desk, canvas):
    desk.run("batch", "a1", canvas.address, "--late-penalty", "10")
    canvas.late_policy = {"late_submission_deduction_enabled": True}
    assert "its own late penalty" in desk.run("return", "a1", "--yes", status=2)


@pytest.mark.parametrize("throttle", [("403 Forbidden (Rate Limit Exceeded)", 403), ("", 429)])
def test_a_throttle_is_waited_out(desk, canvas, throttle):
    turns = iter([throttle, None] * 100)
    canvas.before = lambda: next(turns)
    desk.run("batch", "a1", canvas.address)
    desk.run("return", "a1", "--yes")
    assert canvas.writes == ["upload", 11, "upload", 12]
    canvas.before = lambda: throttle
    assert "still busy" in desk.run("return", "a1", "--yes", status=2)


@pytest.mark.parametrize(
    "reply, cause",
    [
        (({"errors": []}, 401, {"WWW-Authenticate": "Bearer"}), "does not accept the token"),
        (({"errors": []}, 401), "does not let this token"),
        ((f"No entry for {TOKEN}", 403), "does not let this token"),
        (("", 404), "Canvas has no courses/1/assignments/2"),
        (("<html>Log in</html>", 200), "did not answer as Canvas does"),
        (({"name": "Essay", "anonymize_students": True}, 200), "is anonymous"),
    ],
)
def test_an_error_is_explained(desk, canvas, reply, cause):
    canvas.before = lambda: reply
    said = desk.run("batch", "a1", canvas.address, status=2)
    assert cause in said and TOKEN not in said


def test_a_next_page_on_another_host_is_not_followed(desk, canvas):
    link = {"Link": f'<{canvas.store}/api/v1/more>; rel="next"'}
    canvas.before = lambda: ([], 200, link) if request.path.endswith("/users") else None
    assert "another address" in desk.run("batch", "a1", canvas.address, status=2)
    assert canvas.store_requests == []


def test_a_faulty_address_or_token_is_refused_before_any_request(desk, canvas, monkeypatch):
    canvas.before = lambda: canvas.writes.append("request")
    assert "that of the assignment" in desk.run("batch", "a1", f"{canvas.origin}/courses/1", status=2)
    monkeypatch.setattr("grader.lms.canvas.LOOPBACK", ())
    assert "https://" in desk.run("batch", "a1", canvas.address, status=2)
    monkeypatch.delenv("CANVAS_TOKEN")
    assert "Set CANVAS_TOKEN" in desk.run("batch", "a1", canvas.address.replace("http", "https"), status=2)
    assert canvas.writes == []


def test_the_token_reaches_no_file_log_worker_or_file_store(real_desk, canvas, caplog):
    desk = real_desk
    caplog.set_level(logging.DEBUG)
    prints_environment = "import os\ndef double(x):\n    raise ValueError(f'seen {dict(os.environ)}')\n"
    canvas.hand_in([13], desk.right | {"double.py": prints_environment})
    canvas.submissions[13]["attachments"][0]["url"] = f"{canvas.store}/104"
    said = desk.run("batch", "a1", canvas.address, "--json") + desk.run("return", "a1", "--yes")
    assert "seen {" in said and "CANVAS_TOKEN" not in said and canvas.scores() == {11: 10, 12: 6, 13: 4}
    files = [path.read_bytes().decode("latin-1") for path in Path().rglob("*") if path.is_file()]
    assert not any(TOKEN in text for text in [said, *files, *canvas.store_requests])
    assert "Request: PUT" in caplog.text and TOKEN[-6:] not in caplog.text
