"""The template: a fresh interpreter that imports the libraries once and forks a worker on request.

It never sees a test, a solution or a submission, so no worker inherits one.
"""

import gc
import importlib
import os
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import msgspec

from grader.program.model import Layout
from grader.sandbox import confine, folders
from grader.wire.channel import Channel
from grader.worker.serve import Worker


class Server:
    """Serves one judge, and has one worker at a time."""

    def __init__(self, root: str, worker: Worker, confinement: confine.Confinement) -> None:
        self.root, self.worker, self.confinement = root, worker, confinement
        self.pid = 0
        self.folder = self._new_folder()

    def _new_folder(self) -> str:
        """Without Landlock, only its unguessable name keeps other judges' workers out."""
        return os.path.join(self.root, f"{os.getpid()}-{os.urandom(12).hex()}")

    def own_folder(self) -> str:
        os.makedirs(self.folder, exist_ok=True)
        return self.folder

    def serve(self, control: socket.socket) -> None:
        self.control = control
        try:
            with suppress(ConnectionError):
                while (request := socket.recv_fds(control, 2**16, 1))[0]:
                    command, *args = msgspec.msgpack.decode(request[0])
                    passed = [socket.socket(fileno=descriptor) for descriptor in request[1]]
                    control.send(msgspec.msgpack.encode([getattr(self, command)(*args, *passed)]))
                    for sock in passed:
                        sock.close()
        finally:
            self.kill()

    def preload(self, modules: list[str]) -> bool:
        """Returns whether any of them is new."""
        before = len(sys.modules)
        for module in modules:
            with suppress(Exception):  # the worker that wants it will say why it cannot be imported
                importlib.import_module(module)
        gc.freeze()
        return len(sys.modules) > before

    def pin(self, core: int) -> None:
        os.sched_setaffinity(0, {core})

    def clone(self, control: socket.socket) -> None:
        """A second template, for another judge."""
        if os.fork() == 0:
            try:
                self.control.close()
                self.pid, self.folder = 0, self._new_folder()
                self.serve(control)
            finally:
                os._exit(0)

    def fork(self, memory_mb: float, wire: socket.socket) -> tuple[int, str]:
        self.kill()
        folders.prepare(folder := self.folder)
        self.pid = os.fork()
        if self.pid == 0:
            try:
                self.control.close()
                channel = Channel(wire)
                self.confinement.apply(folders.enter(folder), memory_mb, *channel.receive())
                self.worker.serve(channel)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        return self.pid, folder

    def kill(self, patience: float = 0) -> int | None:
        """The worker's exit code, if it ends by itself within `patience` seconds."""
        if not self.pid:
            return None
        deadline = time.monotonic() + patience
        while not (ended := os.waitpid(self.pid, os.WNOHANG))[0] and time.monotonic() < deadline:
            time.sleep(0.002)
        if not ended[0]:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        self.pid = 0
        folders.remove(os.path.join(self.folder, folders.SCRATCH))
        return os.waitstatus_to_exitcode(ended[1]) if ended[0] else None

    def probe(self, secrets: list[str]) -> str:
        """Try confinement out. Returns what is wrong with it, if anything."""
        folders.prepare(folder := self.folder)
        reader, writer = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                self.confinement.apply(os.path.join(folder, folders.SCRATCH), 64)
                os.write(writer, self.confinement.exposure(secrets).encode(errors="replace"))
            except Exception as error:
                os.write(writer, f"confinement failed ({error})".encode(errors="replace"))
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader) as answer:
            problem = answer.read()
        _, status = os.waitpid(pid, 0)
        folders.remove(folder)
        return "confinement crashed" if status else problem


def _start() -> tuple[Any, ...]:
    layout, *rest = msgspec.msgpack.decode(sys.stdin.buffer.read())  # a student's input() meets the end
    sys.dont_write_bytecode = True
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return Worker(msgspec.convert(layout, Layout)), *rest
    except (ImportError, LookupError) as error:  # of the manifest's `preload` or `banned`
        return str(error), *rest


def main() -> NoReturn:
    gc.disable()
    root = os.environ["TMPDIR"]
    os.mkdir(root, 0o700)  # by the process that removes it, so that no kill can come between the two
    try:
        worker, descriptor, wants_confinement, secrets = _start()
        with socket.socket(fileno=descriptor) as control, suppress(ConnectionError):
            if isinstance(worker, str):
                control.send(msgspec.msgpack.encode(["", worker]))
            else:
                worker.rehearse()
                level = confine.available() if wants_confinement else "none"
                if level == "user":  # its workers reach their files by name
                    os.chmod(root, 0o711)
                server = Server(root, worker, confine.Confinement(level))
                gc.freeze()  # or the first collection in each worker would copy every page
                gc.enable()
                control.send(msgspec.msgpack.encode([level, level != "none" and server.probe(secrets)]))
                server.serve(control)
        with suppress(ChildProcessError):
            while True:
                os.wait()
    except Exception:
        traceback.print_exc()
    finally:
        folders.remove(root)
        os._exit(0)


def main_spawned() -> NoReturn:
    """Where there is no safe fork, each worker starts from nothing, unconfined."""
    worker, folder, port, token = _start()
    sock = socket.create_connection(("127.0.0.1", port))
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    channel = Channel(sock)
    channel.send([token, os.getpid(), worker if isinstance(worker, str) else ""])
    folders.enter(folder)
    if isinstance(worker, Worker):
        channel.receive()  # what a confined worker could read and write
        worker.serve(channel)
    sys.exit(1)
