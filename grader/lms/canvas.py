"""One assignment in Canvas, through its REST API.

canvasapi makes the requests, follows the pages and names the errors. Three things are done here instead.
It has no timeout and never waits out a throttle; it sends the token to whatever host a file's address names;
and it leaves the token out of an upload's last step, where Canvas needs it.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec
import requests
from canvasapi import exceptions
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester
from canvasapi.util import combine_kwargs
from msgspec import Struct
from requests.adapters import HTTPAdapter

from grader.errors import InputError
from grader.lms.student import Student

TOKEN = "CANVAS_TOKEN"
PATH = re.compile(r"/(?P<course>courses/\d+)/assignments/(?P<assignment>\d+)/?")
LOOPBACK = ("127.0.0.1", "localhost", "::1")
TIMEOUT_SECONDS = 60
WAITS = (1, 2, 4, 8, 16, 32)  # seconds before each further try
T = TypeVar("T")


class Refusal(InputError):
    """Canvas would not do this one thing, though it may do the next."""


class Assignment(Struct):
    name: str
    points_possible: float | None = None
    grading_type: str = "points"
    due_at: datetime | None = None
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = False
    anonymize_students: bool | None = False


class User(Struct):
    id: int
    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None
    email: str | None = None


class Group(Struct):
    name: str
    group_category_id: int | None = None
    users: list[User] = []


class File(Struct):
    id: int
    display_name: str = ""
    url: str | None = None
    size: int | None = None


class Comment(Struct):
    comment: str | None = None


class Submission(Struct):
    """Canvas has one for each student, whether or not they handed in. Its history has the same shape."""

    user_id: int
    submitted_at: datetime | None = None
    attachments: list[File] = []
    body: str | None = None
    url: str | None = None
    cached_due_date: datetime | None = None  # with this student's extension, or their section's date
    late_policy_status: str | None = None  # as set by hand
    excused: bool | None = None
    score: float | None = None
    entered_score: float | None = None  # before any deduction of Canvas's own
    submission_history: "list[Submission]" = []
    submission_comments: list[Comment] = []


class _Patient(HTTPAdapter):
    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        options["timeout"] = TIMEOUT_SECONDS
        for wait in (*WAITS, None):
            response = super().send(request, *args, **options)
            status = response.status_code
            is_throttled = status == 429 or status == 403 and "rate limit exceeded" in response.text.lower()
            # A write that met a server's fault may have taken effect, so only a read is tried again.
            if not (is_throttled or status >= 500 and request.method == "GET"):
                break
            response.close()
            if wait is None:
                raise InputError(f"Canvas is still busy (status {status}). Run this again later.")
            time.sleep(wait)
        return response


class Canvas:
    def __init__(self, address: str) -> None:
        """`address` is that of the assignment's page."""
        try:
            parts = urlsplit(address)
        except ValueError:
            parts = urlsplit("")
        if not (path := PATH.fullmatch(parts.path)) or not parts.hostname or "@" in parts.netloc:
            raise InputError(
                "A Canvas address is that of the assignment: https://HOST/courses/N/assignments/N."
            )
        if parts.scheme != "https" and parts.hostname not in LOOPBACK:
            raise InputError("The Canvas address must begin with https://, or others could read the token.")
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError(f"Set {TOKEN} to an access token, which Canvas makes under Account, Settings.")
        self._origin = f"{parts.scheme}://{parts.netloc.lower()}"
        self._course, self._assignment = path["course"], f"{path['course']}/assignments/{path['assignment']}"
        self.address = f"{self._origin}/{self._assignment}"
        self._api = Requester(self._origin, self._token)
        self._session: requests.Session = self._api._session  # it holds no token: each request is given one
        for scheme in "http://", "https://":
            self._session.mount(scheme, _Patient())

    def close(self) -> None:
        self._session.close()

    def assignment(self) -> Assignment:
        found = self._call(Assignment, "GET", self._assignment, override_assignment_dates=False)
        if found.anonymize_students:
            raise InputError(
                f"{found.name} is anonymous in Canvas. Until it shows the names, use its download."
            )
        return found

    def students(self, assignment: Assignment) -> list[Student]:
        """Those who are enrolled, with their group in this assignment."""
        users = self._list(User, f"{self._course}/users", enrollment_type=["student"], include=["email"])
        category = assignment.group_category_id
        groups = self._list(Group, f"{self._course}/groups", include=["users"]) if category else []
        teams = {user.id: g.name for g in groups if g.group_category_id == category for user in g.users}
        return [
            Student(
                id=str(user.id),
                name=user.name,
                aliases=[id for id in (user.sis_user_id, user.login_id, user.email) if id],
                group=teams.get(user.id, ""),
                lms="Canvas",
            )
            for user in users
        ]

    def submissions(self, include: str) -> dict[str, Submission]:
        found = self._list(Submission, f"{self._assignment}/submissions", include=[include])
        return {str(submission.user_id): submission for submission in found}

    def submission(self, user: str) -> Submission:
        path = f"{self._assignment}/submissions/{user}"
        return self._call(Submission, "GET", path, include=["submission_comments"])

    def deducts_for_lateness(self) -> bool:
        with self._errors("the late policy"):
            try:
                policy = self._api.request("GET", f"{self._course}/late_policy").json()["late_policy"]
            except exceptions.ResourceDoesNotExist:
                return False
            return bool(policy.get("late_submission_deduction_enabled"))

    def download(self, file: File, to: Path) -> None:
        with self._errors("a file"), self._fetch(file.url or "") as response:
            to.parent.mkdir(0o700, parents=True, exist_ok=True)
            with (draft := to.with_suffix(".part")).open("wb") as stream:
                stream.writelines(response.iter_content(2**16))
            if file.size not in (None, draft.stat().st_size):  # such as a page that asks to log in
                raise Refusal("Canvas sent something other than the file.")
            draft.replace(to)

    def upload(self, user: str, name: str, page: bytes) -> int:
        """Returns the id by which a comment on this student's submission can attach the page."""
        path = f"{self._assignment}/submissions/{user}/comments/files"
        ticket = self._call(dict[str, Any], "POST", path, name=name, size=len(page), content_type="text/html")
        with self._errors("the upload"):
            host, fields = ticket["upload_url"], ticket["upload_params"]
            sent = self._session.post(host, fields, files={"file": (name, page)}, allow_redirects=False)
            sent.raise_for_status()
            if location := sent.headers.get("Location"):
                sent = self._fetch(urljoin(host, location))
            return msgspec.json.decode(sent.content.removeprefix(b"while(1);"), type=File).id

    def update(self, user: str, **fields: Any) -> None:
        self._call(Submission, "PUT", f"{self._assignment}/submissions/{user}", **fields)

    def _fetch(self, address: str) -> requests.Response:
        """The token goes to Canvas alone. `requests` drops it from a redirect to any other host."""
        is_canvas = address.startswith(f"{self._origin}/")
        headers = {"Authorization": f"Bearer {self._token}"} if is_canvas else {}
        response = self._session.get(address, headers=headers, stream=True)
        response.raise_for_status()
        return response

    def _call(self, shape: type[T], method: str, path: str, **fields: Any) -> T:
        with self._errors(path):
            response = self._api.request(method, path, _kwargs=combine_kwargs(**fields))
            return msgspec.json.decode(response.content, type=shape)

    def _list(self, shape: type[T], path: str, **fields: Any) -> list[T]:
        def build(_: Requester, record: dict[str, Any]) -> T:
            return msgspec.convert(record, shape)

        with self._errors(path):
            try:
                return list(PaginatedList(build, self._api, "GET", path, _kwargs=combine_kwargs(**fields)))
            except AttributeError:  # how canvasapi declines a next page that is on another host
                raise InputError(
                    f"Canvas goes by another address than {self._origin}. Give that one."
                ) from None

    @contextmanager
    def _errors(self, what: str) -> Iterator[None]:
        """No message quotes a request or a reply, since either may hold the token or a file's signature."""
        try:
            yield
        except exceptions.InvalidAccessToken:
            raise InputError(f"Canvas does not accept the token in {TOKEN}. It may have expired.") from None
        except (exceptions.Unauthorized, exceptions.Forbidden):
            raise Refusal(f"Canvas does not let this token use {what}.") from None
        except exceptions.ResourceDoesNotExist:
            raise Refusal(f"Canvas has no {what}.") from None
        except (exceptions.BadRequest, exceptions.UnprocessableEntity, exceptions.Conflict) as error:
            raise Refusal(f"Canvas refused {what} ({type(error).__name__}).") from None
        except requests.HTTPError as error:
            assert error.response is not None
            raise Refusal(f"Canvas refused {what} (status {error.response.status_code}).") from None
        except requests.exceptions.MissingSchema:
            raise Refusal(f"Canvas gives no address for {what}.") from None
        except exceptions.CanvasException:
            raise InputError(f"Canvas had a fault of its own over {what}. Run this again.") from None
        except (ValueError, KeyError, TypeError, msgspec.DecodeError):
            raise InputError(f"{self._origin} did not answer as Canvas does, for {what}.") from None
        except requests.RequestException as error:
            raise InputError(
                f"Cannot reach Canvas for {what} ({type(error).__name__}). Run this again."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot save {what} from Canvas: {error.strerror}.") from None
