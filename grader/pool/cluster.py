"""Grade a class on a Dask cluster. node.py is the other end."""

import itertools
import sys
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import msgspec

from grader.course.assignment import Assignment
from grader.errors import InputError
from grader.judge.settings import Finished, Settings
from grader.pool.node import Reply, Shipment
from grader.result import Result, unscored
from grader.submission.model import Submission

# Enough of a backlog to keep every thread busy and let an adaptive cluster grow, and no more.
SENT_PER_THREAD, FEWEST_SENT = 4, 32


def _connect(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'backgrade[dask]'") from None
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise InputError(f"{address!r} is not a scheduler's address, such as tls://head-node:8786.") from None
    try:
        return Client(address)
    except (OSError, RuntimeError, TypeError) as error:  # the last two are of TLS settings
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error.__cause__ or error}") from None


def _result(assignment: Assignment, submission: Submission, future: Any) -> Finished:
    from distributed import KilledWorker

    try:
        reply = msgspec.msgpack.decode(future.result(), type=Reply)
    except KilledWorker:  # Dask has tried it on several
        reply = Reply()
    if reply.problem:
        raise InputError(f"A Dask worker cannot grade. {reply.problem}")
    questions, message = assignment.manifest.questions, "The judge died. Is the machine out of memory?"
    unsettled = [unscored(question, "grader_error", message) for question in questions]
    return reply.finished or Finished(Result.of(assignment.name, submission.student, unsettled, questions))


def grade_on_cluster(
    address: str,
    assignment: Assignment,
    submissions: Iterable[Submission],
    settings: Settings,
    jobs: int | None,
) -> Iterator[Finished]:
    """In the order in which they finish. Submissions are read only a little ahead of the judges."""
    missing = msgspec.msgpack.encode(Reply(problem="Backgrade is not installed there."))

    # Nested, so that Dask sends it by value: the scheduler needs no Backgrade, and a node can report none.
    def on_node(function: str, *args: Any) -> Any:
        try:
            from grader.pool import node
        except ImportError:
            return missing
        return getattr(node, function)(*args)

    run, waiting = f"grade-{uuid.uuid4().hex}", enumerate(submissions)
    sent: dict[Any, Submission] = {}  # by future
    with _connect(address) as client:
        from distributed import wait

        try:
            if not client.nthreads():
                print(f"Waiting for a Dask worker to join {address}.", file=sys.stderr)
            # A task, since scattered data would be lost with the worker that holds it.
            packed = msgspec.msgpack.encode(Shipment.of(assignment, settings))
            shipment = client.submit(bytes, packed, key=f"shipment-{run}")
            while True:
                room = jobs or max(FEWEST_SENT, SENT_PER_THREAD * sum(client.nthreads().values()))
                for number, submission in itertools.islice(waiting, max(0, room - len(sent))):
                    work = msgspec.msgpack.encode(submission)
                    sent[client.submit(on_node, "grade", run, shipment, work, key=(run, number))] = submission
                if not sent:
                    return
                for future in wait(list(sent), return_when="FIRST_COMPLETED").done:
                    yield _result(assignment, sent.pop(future), future)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(f"Lost the scheduler at {address}. Run this again to grade the rest.") from None
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(on_node, "end", run, on_error="ignore")
