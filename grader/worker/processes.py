"""A worker cannot start processes. Code that asks for them gets the same results without.

A pool runs its tasks one after another, each on copies, as another process would. A lone process is a thread.
The judge is told of each use, since an answer may fail only because this is an imitation.
"""

import concurrent.futures
import concurrent.futures.process
import copy
import multiprocessing
import multiprocessing.dummy.connection
import multiprocessing.pool
import pickle
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from types import FunctionType, ModuleType
from typing import Any

_listeners: list[Callable[[bool], None]] = []


def _on_use(is_exact: bool) -> None:
    """`is_exact` if it can differ from the real one only by lacking something, and so raising."""
    for listener in _listeners:
        listener(is_exact)


def _sent(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))


class _Child:
    """Runs functions with its own copy of their module's variables, so that the parent sees no change."""

    def __init__(self, initializer: Callable[..., object] | None, initargs: Iterable[Any]) -> None:
        self._namespaces: dict[int, dict[str, Any]] = {}
        _on_use(not initializer)
        if initializer:
            self._call(initializer, tuple(initargs), {})

    def submit(
        self, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> concurrent.futures.Future[Any]:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        try:
            future.set_result(_sent(self._call(*_sent((function, args, kwargs)))))
        except Exception as error:
            future.set_exception(error)
        return future

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        namespace = getattr(getattr(function, "func", function), "__globals__", {})
        parents = dict(namespace)
        if id(namespace) not in self._namespaces:
            self._namespaces[id(namespace)] = {
                name: _inherited(name, value) for name, value in parents.items()
            }
        namespace.update(self._namespaces[id(namespace)])
        try:
            return function(*args, **kwargs)
        finally:
            self._namespaces[id(namespace)] = dict(namespace)
            for name in namespace.keys() - parents.keys():
                del namespace[name]
            namespace.update(parents)


def _inherited(name: str, value: Any) -> Any:
    if not (name.startswith("__") or callable(value) or isinstance(value, ModuleType)):
        with suppress(Exception):  # what cannot be copied, such as a lock, is meant to be shared
            return copy.deepcopy(value)
    return value


class Executor(_Child, concurrent.futures.Executor):
    def __init__(
        self,
        max_workers: Any = None,
        mp_context: Any = None,
        initializer: Any = None,
        initargs: Any = (),
        **_: Any,
    ) -> None:
        super().__init__(initializer, initargs)


class _Result:
    def __init__(self, get: Callable[[], Any], callback: Any = None, error_callback: Any = None) -> None:
        self._error: Exception | None = None
        try:
            self._value = get()
        except Exception as error:
            self._error = error
        if notify := error_callback if self._error else callback:
            notify(self._error or self._value)

    def get(self, timeout: float | None = None) -> Any:
        if self._error:
            raise self._error
        return self._value

    def wait(self, timeout: float | None = None) -> None:
        pass

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return not self._error


class Pool(_Child, AbstractContextManager["Pool"]):
    def __init__(
        self, processes: int | None = None, initializer: Any = None, initargs: Any = (), *_: Any, **__: Any
    ) -> None:
        self._processes = processes or multiprocessing.cpu_count()
        super().__init__(initializer, initargs)

    def apply(self, func: Any, args: Any = (), kwds: Any = None) -> Any:
        return self.submit(func, *args, **kwds or {}).result()

    def starmap(self, func: Any, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return [self.apply(func, args) for args in iterable]

    def map(self, func: Any, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return list(self.imap(func, iterable))

    def imap(self, func: Any, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return (future.result() for future in [self.submit(func, item) for item in iterable])

    imap_unordered = imap

    def apply_async(
        self, func: Any, args: Any = (), kwds: Any = None, *callbacks: Any, **named: Any
    ) -> _Result:
        return _Result(lambda: self.apply(func, args, kwds), *callbacks, **named)

    def map_async(
        self, func: Any, iterable: Any, chunksize: Any = None, *callbacks: Any, **named: Any
    ) -> _Result:
        return _Result(lambda: self.map(func, iterable), *callbacks, **named)

    def starmap_async(
        self, func: Any, iterable: Any, chunksize: Any = None, *callbacks: Any, **named: Any
    ) -> _Result:
        return _Result(lambda: self.starmap(func, iterable), *callbacks, **named)

    def close(self, *_: object) -> None:
        """Its work is always done already."""

    join = terminate = __exit__ = close


class ThreadPool(Pool):
    """The real one needs a semaphore between processes. Its tasks share everything."""

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs)

    def apply(self, func: Any, args: Any = (), kwds: Any = None) -> Any:
        return func(*args, **kwds or {})

    def imap(self, func: Any, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return iter([func(item) for item in iterable])

    imap_unordered = imap


class _Shared:
    """Every process has the same one, however it is passed."""

    def __init__(self) -> None:
        _on_use(False)
        _SHARED[id(self)] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (id(self),)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self.__reduce__()

    def get_lock(self) -> Any:
        return vars(self).setdefault("_lock", threading.RLock())

    def close(self) -> None:
        pass


_SHARED: dict[int, _Shared] = {}


def _shared(key: int) -> _Shared:
    return _SHARED[key]


def _sharing(kind: type) -> Any:
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        _Shared.__init__(self)
        kind.__init__(self, *args, **kwargs)  # type: ignore[misc]

    return type(kind.__name__, (_Shared, kind), {"__init__": __init__})


def _in_own_module(function: Any) -> Any:
    """The function, in a copy of its module's variables. Those of a thread would be its parent's."""
    if not isinstance(function, FunctionType):
        return function
    namespace: dict[str, Any] = {}

    def copied(name: str, value: Any) -> Any:
        if not (isinstance(value, FunctionType) and value.__globals__ is function.__globals__):
            return _inherited(name, value)
        twin = FunctionType(value.__code__, namespace, value.__name__, value.__defaults__, value.__closure__)
        twin.__kwdefaults__ = value.__kwdefaults__
        return twin

    namespace["__builtins__"] = function.__globals__["__builtins__"]
    namespace.update({name: copied(name, value) for name, value in function.__globals__.items()})
    return copied("", function)


class Process(multiprocessing.dummy.DummyProcess):
    pid = 0

    def __init__(
        self,
        group: None = None,
        target: Any = None,
        name: Any = None,
        args: Any = (),
        kwargs: Any = None,
        daemon: Any = None,
    ) -> None:
        _on_use(False)
        super().__init__(
            group, _in_own_module(target), name, [_inherited("", arg) for arg in args], kwargs or {}
        )
        self.daemon = True

    def start(self) -> None:
        threading.Thread.start(self)
        self._start_called = True

    def close(self) -> None:
        """A thread cannot be stopped, and ends with the worker."""

    terminate = kill = close


class _End(_Shared):
    def __init__(self, incoming: queue.Queue[Any], outgoing: queue.Queue[Any]) -> None:
        super().__init__()
        self.recv, self.poll = (
            incoming.get,
            multiprocessing.dummy.connection.Connection(incoming, outgoing).poll,
        )
        self.send = lambda value: outgoing.put(_sent(value))


def _pipe(duplex: bool = True) -> tuple[_End, _End]:
    there, back = queue.Queue[Any](), queue.Queue[Any]()
    return _End(there, back), _End(back, there)


def install(on_use: Callable[[bool], None]) -> None:
    _listeners.append(on_use)
    dummy, shared_list = multiprocessing.dummy, _sharing(list)
    queues = _sharing(queue.Queue)
    common = {
        "Queue": queues,
        "JoinableQueue": queues,
        "SimpleQueue": queues,
        "Lock": _sharing(threading.Semaphore),
        "Value": _sharing(dummy.Value),
        "Array": lambda kind, values, lock=True: shared_list(
            [0] * values if isinstance(values, int) else values
        ),
        "RLock": threading.RLock,
    } | {
        name: _sharing(getattr(threading, name))
        for name in ("Semaphore", "BoundedSemaphore", "Event", "Barrier")
    }

    class Manager(nullcontext[Any]):
        def __init__(self) -> None:
            _on_use(False)
            vars(self).update(common, enter_result=self, list=shared_list, dict=_sharing(dict), Pool=Pool)

        def shutdown(self) -> None:
            pass

    for name, value in (
        common | {"Pool": Pool, "Process": Process, "Manager": Manager, "Pipe": _pipe}
    ).items():
        for owner in (
            multiprocessing,
            *map(multiprocessing.get_context, multiprocessing.get_all_start_methods()),
        ):
            setattr(owner, name, value)
    vars(multiprocessing.pool).update(Pool=Pool, ThreadPool=ThreadPool)
    for module in concurrent.futures, concurrent.futures.process:
        vars(module)["ProcessPoolExecutor"] = Executor
