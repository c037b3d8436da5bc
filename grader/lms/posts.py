"""Post grades and feedback to Canvas: never twice, and never over someone else's grade.

What Canvas holds is read each time. A receipt adds what Canvas cannot say: which scores were ours. It is
written before a request is sent, so a run that is cut off at any point can be finished by the next.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from grader.lms.student import Moment, Student
from grader.text import points

if TYPE_CHECKING:
    from grader.lms.canvas import Canvas, Submission

COMMENT = "Your feedback is attached (version {})."
OUR_COMMENT = re.compile(r"Your feedback is attached \(version (\w+)\)")


class Receipt(Struct):
    scores: list[float | None] = field(
        default_factory=lambda: [None]
    )  # any of these in Canvas is ours to replace
    uploaded: dict[str, int] = {}  # the file id of a page that is not attached yet, by version


class Post(NamedTuple):
    """What Canvas should come to hold for one student."""

    student: Student  # as Canvas lists them
    score: float
    page: bytes
    attempt: Moment  # the last that was graded

    @property
    def version(self) -> str:
        return hashlib.sha256(self.page).hexdigest()[:10]


class Change(NamedTuple):
    post: Post
    old_score: float | None
    needs_page: bool
    obstacle: str = ""

    @property
    def needs_score(self) -> bool:
        return self.old_score != self.post.score

    def __str__(self) -> str:
        score = f"{_text(self.old_score)} -> {points(self.post.score)}" if self.needs_score else ""
        parts = [self.obstacle] if self.obstacle else [score, "feedback" if self.needs_page else ""]
        return f"{self.post.student.label}: {', '.join(filter(None, parts))}"


def _text(score: float | None) -> str:
    return "no grade" if score is None else points(score)


class Poster:
    def __init__(
        self,
        canvas: "Canvas",
        posts: list[Post],
        teams: list[Student],
        receipt: Callable[[str], Receipt],
        keep: Callable[[dict[str, Receipt]], None],
    ) -> None:
        """`teams` are the students whose group shares one grade, so that posting to one posts to all."""
        self._canvas, self._receipt, self._keep = canvas, receipt, keep
        self._posts = {post.student.id: post for post in posts}
        members = defaultdict(list)
        for student in teams:
            members[student.group].append(student.id)
        self._teams = {student.id: members[student.group] for student in teams if student.group}

    def plan(self) -> list[Change]:
        """One for each post, whether or not there is anything to send."""
        live = self._canvas.submissions("submission_comments")
        changes = [self._change(user, live) for user in self._posts]
        # Where Canvas already agrees, its score is ours from now on, however it got there.
        self._note({c.post.student.id: [c.post.score] for c in changes if not (c.obstacle or c.needs_score)})
        return changes

    def send(self, user: str) -> Change:
        """Returns what was done, which is not what was planned if Canvas has changed since."""
        change, team = self._look(user), self._teams.get(user, [user])
        post = change.post
        if change.needs_page and not change.obstacle and post.version not in self._receipt_of(user).uploaded:
            file = self._canvas.upload(user, "feedback.html", post.page)
            self._keep({self._key(user): replace(self._receipt_of(user), uploaded={post.version: file})})
            change = self._look(user)  # an upload is slow, and someone may be grading meanwhile
        if change.obstacle or not (change.needs_page or change.needs_score):
            return change
        fields: dict[str, object] = {}
        graded = team if change.needs_score else []
        if change.needs_score:
            fields["submission"] = {"posted_grade": points(post.score)}
            self._note({id: [*self._receipt_of(id).scores, post.score] for id in graded})
        if change.needs_page and (attached := self._receipt_of(user).uploaded.get(post.version)):
            fields["comment"] = {"text_comment": COMMENT.format(post.version), "file_ids": [attached]}
        self._canvas.update(user, **fields)
        teammates = {self._key(id): replace(self._receipt_of(id), scores=[post.score]) for id in graded}
        self._keep(teammates | {self._key(user): Receipt([post.score])})
        return change

    def _look(self, user: str) -> Change:
        team = self._teams.get(user, [user])
        return self._change(user, {id: self._canvas.submission(id) for id in team if id in self._posts})

    def _change(self, user: str, live: Mapping[str, "Submission"]) -> Change:
        change = self._own_change(user, live)
        others = [id for id in self._teams.get(user, []) if id != user]
        if change.obstacle or not change.needs_score:
            return change
        for id in others:
            is_alike = id in self._posts and self._posts[id].score == change.post.score
            if not is_alike or self._own_change(id, live).obstacle:
                return change._replace(
                    obstacle=f"Canvas would give {points(change.post.score)} to all of their group; "
                    "set the assignment there to grade each student individually"
                )
        return change

    def _own_change(self, user: str, live: Mapping[str, "Submission"]) -> Change:
        post = self._posts[user]
        if not (now := live.get(user)):
            return Change(post, None, False, "it is not assigned to them in Canvas")
        score = now.score if now.entered_score is None else now.entered_score
        score = None if score is None else round(score, 2)
        versions = OUR_COMMENT.findall("\n".join(c.comment or "" for c in now.submission_comments))
        obstacle = ""
        if now.excused:
            obstacle = "excused in Canvas"
        elif score != post.score and score not in self._receipt_of(user).scores:
            obstacle = f"changed in Canvas to {_text(score)}, and {points(post.score)} here"
        elif _is_newer(now, post.attempt):
            obstacle = "Canvas has newer work; run `grader batch` again"
        return Change(post, score, versions[-1:] != [post.version], obstacle)

    def _note(self, scores: Mapping[str, list[float | None]]) -> None:
        self._keep({self._key(id): replace(self._receipt_of(id), scores=ours) for id, ours in scores.items()})

    def _receipt_of(self, user: str) -> Receipt:
        return self._receipt(self._key(user))

    def _key(self, user: str) -> str:
        return f"{self._canvas.address}/submissions/{user}"


def _is_newer(now: "Submission", graded: Moment) -> bool:
    if graded.upload and not graded.time:  # from Canvas's zip, which numbers files but gives no times
        return any(file.id > graded.upload for file in now.attachments)
    if graded.time and graded.time.tzinfo and now.submitted_at:
        return now.submitted_at > graded.time
    return False
