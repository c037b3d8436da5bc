"""Start templates and workers. Light to import, so that a template warms up while the judge does."""

import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from grader.errors import InputError
from grader.program.model import Layout
from grader.sandbox import folders
from grader.wire.channel import Channel

ONE_CPU_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
ONE_CPU_THREAD |= {"VECLIB_MAXIMUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
# For judges and workers alike, so that both sides round, order and draw in the same way every time.
REPEATABLE = ONE_CPU_THREAD | {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"}
REPEATABLE |= {"HYPOTHESIS_STORAGE_DIRECTORY": ".hypothesis"}  # in the folder where a test runs
NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH")
WAY_OUT = (
    "Grade in a Linux container or virtual machine with Linux 6.2 or later and libseccomp, "
    "or pass --no-sandbox if you trust this code with all of your files. `grader doctor` says more."
)


class Process(NamedTuple):
    pid: int
    socket: socket.socket
    folder: str


def _interpreter(entry: str, root: str, message: list[Any], **options: Any) -> "subprocess.Popen[bytes]":
    environment = {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ} | REPEATABLE
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), root)
    environment |= {"PATH": os.environ["PATH"] if os.name == "nt" else "/usr/sbin:/usr/bin:/sbin:/bin"}
    environment |= {
        "PYTHONUTF8": "1",
        "PYTHONBREAKPOINT": "0",
    }
    environment |= {"PYTHONUSERBASE": site.getuserbase(), "USER": "worker", "MALLOC_ARENA_MAX": "1"}
    environment |= {"JOBLIB_MULTIPROCESSING": "0"}  # so that n_jobs=-1 means one job at a time
    # This very grader, even if another is installed, and nothing else from the folder that holds it.
    start = "import sys; sys.path[0] = sys.argv.pop(); import grader; del sys.path[0]\n"
    start += f"from grader.worker import template; template.{entry}()"
    with tempfile.TemporaryFile() as stdin:  # a pipe would block until the imports are done
        stdin.write(msgspec.msgpack.encode(message))
        stdin.seek(0)
        command = [sys.executable, "-c", start, str(Path(__file__).parents[2])]
        return subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.DEVNULL, cwd=sys.prefix, env=environment, **options
        )


class Template:
    """Forks workers. It cleans up after itself when its socket closes, even if the judge was killed."""

    def __init__(self, layout: Layout, sandbox: bool | None, secrets: Sequence[Path]) -> None:
        """With `sandbox` None, as for one's own work, workers are confined where that is possible."""
        self._sandbox, self._level = sandbox, ""
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._root = root = os.path.join(
            os.path.realpath(tempfile.gettempdir()), f"backgrade-{os.urandom(8).hex()}"
        )
        hidden = [str(path.resolve()) for path in secrets if sandbox]
        with theirs:
            message = [layout, theirs.fileno(), sandbox is not False, hidden]
            self._process = _interpreter(
                "main", root, message, pass_fds=[theirs.fileno()], start_new_session=True
            )
        self._restart = lambda: Template.__init__(self, layout, False, ())

    def ready(self) -> str:
        """Wait until it is warm. Returns the confinement in force."""
        if not self._level:
            level, problem = self._receive()
            if not level:
                raise InputError(f"The assignment's manifest cannot be used: {problem}.")
            if self._sandbox and (problem or level == "none"):
                reason = problem or "this machine cannot confine it"
                raise InputError(f"Other people's code is not graded here, because {reason}. {WAY_OUT}")
            if problem:
                self.close()
                self._restart()
                return self.ready()
            self._level = level
        return self._level

    def _receive(self) -> Any:
        if not (reply := self._control.recv(2**16)):
            raise RuntimeError("the template has died")
        return msgspec.msgpack.decode(reply)

    def _command(self, *command: Any, passing: socket.socket | None = None) -> Any:
        self.ready()
        socket.send_fds(
            self._control, [msgspec.msgpack.encode(command)], [passing.fileno()] if passing else []
        )
        return self._receive()[0]

    def preload(self, modules: Sequence[str]) -> bool:
        """Returns whether later workers have any module that earlier ones lack."""
        return bool(modules) and self._command("preload", modules)

    def folder(self) -> str:
        """Its own, which is removed with it."""
        return self._command("own_folder")

    def pin(self, core: int) -> None:
        """Keep this process and its workers on one core. They take turns, and waking another core is slow."""
        self._command("pin", core)
        os.sched_setaffinity(0, {core})

    def clone(self) -> "Template":
        twin = object.__new__(Template)
        twin._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._command("clone", passing=theirs)
        twin._level = self._level
        return twin

    def start(self, memory_mb: float) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            pid, folder = self._command("fork", memory_mb, passing=theirs)
        return Process(pid, ours, folder)

    def kill(self, patience: float = 0) -> int | None:
        """End the worker. Returns its exit code if it ends by itself within `patience` seconds."""
        return self._command("kill", patience)

    def close(self) -> None:
        self._control.close()
        if hasattr(self, "_process") and self._process.poll():  # it was killed before it could
            folders.remove(self._root)


class Spawner(Template):
    """For macOS and Windows. Each worker is a new interpreter, and the next one warms up meanwhile."""

    def __init__(self, layout: Layout, sandbox: bool | None) -> None:
        if sandbox:
            raise InputError(
                f"Other people's code is not graded here, because only Linux can confine it. {WAY_OUT}"
            )
        self._layout, self._root = layout, os.path.realpath(tempfile.mkdtemp(prefix="backgrade-"))
        self._running: tuple[subprocess.Popen[bytes], int] | None = None
        self._spawn()

    def _spawn(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(1)
        self._folder, self._token = tempfile.mkdtemp(dir=self._root), os.urandom(16).hex()
        folders.prepare(self._folder)
        message = [self._layout, self._folder, self._listener.getsockname()[1], self._token]
        self._spare = _interpreter("main_spawned", self._root, message)

    def ready(self) -> str:
        return "none"

    def preload(self, modules: Sequence[str]) -> bool:
        return False

    def folder(self) -> str:
        return self._root

    def start(self, memory_mb: float) -> Process:
        self.kill()
        while self._spare.poll() is None:
            with suppress(TimeoutError):
                sock, _ = self._listener.accept()
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                # Windows starts a venv's Python through a launcher, so only the worker knows its pid.
                token, pid, problem = Channel(sock).receive()
                if token != self._token:
                    raise RuntimeError("another program connected in the worker's place")
                if problem:
                    raise InputError(f"The assignment's manifest cannot be used: {problem}.")
                self._running, process = (self._spare, pid), Process(pid, sock, self._folder)
                self._listener.close()
                self._spawn()
                return process
        raise RuntimeError("a worker died while starting")

    def kill(self, patience: float = 0) -> int | None:
        if self._running:
            (process, pid), self._running = self._running, None
            with suppress(subprocess.TimeoutExpired):
                return process.wait(patience)
            with suppress(OSError):
                os.kill(pid, 9)
            process.wait()
        return None

    def close(self) -> None:
        self.kill()
        self._listener.close()
        self._spare.kill()
        self._spare.wait()
        folders.remove(self._root)


def can_fork() -> bool:
    return sys.platform == "linux" and os.environ.get("BACKGRADE_WORKER") != "spawn"


def launch(layout: Layout, sandbox: bool | None, secrets: Sequence[Path]) -> Template:
    return Template(layout, sandbox, secrets) if can_fork() else Spawner(layout, sandbox)
