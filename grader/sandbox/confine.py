"""Confinement on Linux: Landlock for files, seccomp for everything else, rlimits, and never as root."""

import ctypes
import errno
import os
import site
import socket
import struct
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from grader.limits import MB
from grader.sandbox.folders import MAX_FILE_BYTES

MAX_OPEN_FILES = 64
NOBODY = 65534
TRUNCATE_ABI = 3  # an older Landlock lets a worker empty any file that its user owns
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_KEEPCAPS, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 4, 8, 22, 38
CLONE_VFORK, CLONE_THREAD = 0x4000, 0x10000
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 1 << 1, 1 << 2

SYSTEM = "/usr/lib /usr/lib64 /lib /lib64 /usr/share/zoneinfo /sys/devices/system/cpu"
SYSTEM_FILES = "/etc/ld.so.cache /etc/localtime /proc/cpuinfo /dev/urandom"
OWN_MAPS = "/proc/self/maps"  # scikit-learn finds its thread pools there
# Everything else fails with EPERM: the network, new processes, signals to others, changes of mode or owner.
ALLOWED = """read readv pread64 write writev pwrite64 recvfrom sendto close lseek dup dup2 dup3 sched_yield
stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
mmap munmap mremap mprotect madvise brk mbind futex set_robust_list rseq membarrier sched_getaffinity
rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer pause restart_syscall exit exit_group
poll ppoll select pselect6 nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
getpid getppid gettid getuid geteuid getgid getegid getrusage getrlimit getrandom getcpu uname sysinfo
epoll_create1 epoll_ctl epoll_wait epoll_pwait getsockname"""
WRITING = "open openat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate"


def landlock_abi() -> int:
    try:
        from landlock import landlock_abi_version

        ctypes.set_errno(0)
        return max(0, landlock_abi_version())
    except Exception:  # not Linux, not built in, or blocked by a container
        return 0


def has_seccomp() -> bool:
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError, OSError):
        return False
    return True


def available() -> str:
    """The best that this machine offers: "landlock", "user" (as root, with file modes) or "none"."""
    if not has_seccomp():
        return "none"
    return "landlock" if landlock_abi() >= TRUNCATE_ABI else "user" if os.geteuid() == 0 else "none"


def readable_folders() -> list[Path]:
    """The interpreter and its packages. Not `sys.path`: an editable install puts the whole course there."""
    paths = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    paths += [*site.getsitepackages(), f"{sys.base_prefix}/lib", *SYSTEM.split()]
    paths += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    paths += [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return sorted({Path(path).resolve() for path in paths if os.path.isdir(path)})


def _call(function: str, *args: Any) -> None:
    if getattr(_libc, function)(*(ctypes.c_ulong(a) if isinstance(a, int) else a for a in args)) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def die_with_parent() -> None:
    if sys.platform == "linux":
        _call("prctl", PR_SET_PDEATHSIG, 9, 0, 0, 0)


def limit_memory(megabytes: float) -> None:
    """On top of what this process has mapped already."""
    import resource

    with open("/proc/self/statm", "rb") as statm:
        _lower(
            resource.RLIMIT_AS, int(statm.read().split()[0]) * resource.getpagesize() + int(megabytes * MB)
        )


def _lower(kind: int, limit: int) -> None:
    import resource

    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (limit if hard < 0 else min(limit, hard),) * 2)


def _seccomp_program(may_write: bool) -> bytes:
    import fcntl
    import termios

    import pyseccomp as seccomp
    from pyseccomp import ALLOW, EQ, MASKED_EQ, Arg

    rules = [(name,) for name in (f"{ALLOWED} {WRITING}" if may_write else ALLOWED).split()]
    conditional: list[Any] = [("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))]
    conditional += [("clone", Arg(0, MASKED_EQ, CLONE_THREAD | CLONE_VFORK, CLONE_THREAD))]
    commands = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC)
    conditional += [("fcntl", Arg(1, EQ, command)) for command in commands]
    conditional += [
        ("ioctl", Arg(1, EQ, request)) for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONBIO)
    ]
    # asyncio needs a pair of sockets that are joined to each other. A stream cannot be pointed anywhere else.
    conditional += [("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))]
    if not may_write:
        writes = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
        conditional += [("open", Arg(1, MASKED_EQ, writes, 0)), ("openat", Arg(2, MASKED_EQ, writes, 0))]
    policy = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    policy.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # its flags are unseen; libc falls back to clone
    for name in ("fsync", "fdatasync"):  # they do nothing: waiting for the disk is neither CPU time nor sleep
        policy.add_rule(seccomp.ERRNO(0), name)
    policy.add_rule(seccomp.ERRNO(0), "fcntl", Arg(1, EQ, fcntl.F_SETLK))  # nor SQLite's locks: it is alone
    for rule in rules + conditional:
        with suppress(OSError):  # not every architecture has every call
            policy.add_rule(ALLOW, *rule)
    with tempfile.TemporaryFile() as file:
        policy.export_bpf(file)
        file.seek(0)
        return file.read()


class Confinement:
    """Prepared once in the template, and applied by each worker to itself."""

    def __init__(self, level: str) -> None:
        self.level = level
        import resource  # noqa: F401  # now, and not in each worker

        if level != "none":
            self._folders = readable_folders()
            self._files = [path for path in (*SYSTEM_FILES.split(), OWN_MAPS) if os.path.exists(path)]
            self._filter = ctypes.create_string_buffer(_seccomp_program(may_write=level == "landlock"))
            sys.path[:] = [
                p for p in sys.path if any(Path(p).resolve().is_relative_to(f) for f in self._folders)
            ]

    def apply(
        self, scratch: str, memory_mb: float, readable: Sequence[str] = (), writable: Sequence[str] = ()
    ) -> None:
        import resource

        with suppress(OSError):  # a machine that runs out of memory should lose a worker, not the judge
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")
        limit_memory(memory_mb)
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        if self.level != "none":
            _lower(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
            _lower(resource.RLIMIT_NPROC, 8192)
            _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            if self.level == "landlock":
                self._restrict_files(scratch, readable, writable)
            if os.geteuid() == 0:
                self._leave_root(scratch)
        die_with_parent()  # only now, because a change of user clears it
        if self.level != "none":
            program = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(self._filter))
            _call("prctl", PR_SET_SECCOMP, 2, program, 0, 0)

    def exposure(self, secrets: list[str]) -> str:
        """Called in a confined process: why workers like it cannot be trusted, if there is a reason."""
        for path in (os.__file__, msgspec.__file__):
            if not _opens(path):
                return (
                    f"a confined worker cannot read Python's own {path}; install Python where every user can"
                )
        if self.level == "landlock" and _opens("/"):
            return "Landlock is switched on, yet does not stop a worker from opening files"
        for secret in secrets:
            # Without Landlock, a folder that cannot be listed may still give up its files by name.
            if _opens(secret) or self.level == "user" and os.path.exists(f"{secret}/."):
                if secret.startswith("/proc/"):
                    return "a worker could read the seed on the command line; leave --seed out"
                way = (
                    "close it with chmod go-rwx"
                    if self.level == "user"
                    else "move it out of Python's folders"
                )
                return f"a worker could read {secret}; {way}"
        return ""

    def _restrict_files(self, scratch: str, readable: Sequence[str], writable: Sequence[str]) -> None:
        from landlock import FSAccess as Access
        from landlock import Ruleset

        os.open(
            OWN_MAPS, os.O_PATH
        )  # a rule on a file in /proc holds only while the kernel remembers the file
        ctypes.set_errno(0)  # the library takes any leftover value for a failure
        rules = Ruleset()
        reading, writing = Access.READ_FILE | Access.READ_DIR, Access.WRITE_FILE | Access.TRUNCATE
        making = Access.MAKE_REG | Access.MAKE_DIR | Access.REMOVE_FILE | Access.REMOVE_DIR
        rules.allow(*self._folders, *filter(os.path.isdir, readable), rules=reading)
        rules.allow(*self._files, *filter(os.path.isfile, readable), rules=Access.READ_FILE)
        rules.allow(os.devnull, rules=Access.READ_FILE | writing)
        rules.allow(*writable, rules=reading | writing | making)
        # Files move between its folders, but no link to a given file can move to where the judge writes.
        rules.allow(scratch, rules=reading | writing | making | Access.REFER)
        rules.apply()
        os.close(rules._fd)

    def _leave_root(self, scratch: str) -> None:
        header, held = struct.pack("Ii", 0x20080522, 0), ctypes.create_string_buffer(24)
        _call("capget", header, held)
        (effective,) = struct.unpack_from("I", held)
        # The interpreter may lie in root's home. Landlock still decides what can be opened.
        reading = effective & CAP_DAC_READ_SEARCH or effective & CAP_DAC_OVERRIDE
        kept = reading if self.level == "landlock" else 0
        os.chown(scratch, NOBODY, NOBODY)
        _call("prctl", PR_SET_KEEPCAPS, 1, 0, 0, 0)
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)
        _call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
        _call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)  # workers share this user, and not their memory


def _opens(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


_libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None
