"""Refuse a call when the test has changed something in the judge that one process would share."""

import importlib
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from grader.wire import patches
from grader.wire.kinds import Peer
from grader.wire.origins import is_authored

PYPLOT = "matplotlib.pyplot"
FIGURE_LOOKUPS = ("gcf", "figure", "get_fignums", "get_figlabels", "fignum_exists")

# By the module that has it: a description, and how to read it. What is printed and warned does cross.
STATE: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("sys", "`sys.stdin`", lambda sys: sys.stdin),
    ("sys", "tracing", lambda sys: is_authored(sys.gettrace())),  # Hypothesis traces to explain a failure
    ("sys", "profiling", lambda sys: (sys.getprofile(), tracemalloc.is_tracing())),
    ("torch", "torch's autocast", lambda torch: torch.is_autocast_enabled("cpu")),
    ("torch", "torch's anomaly detection", lambda torch: torch.is_anomaly_enabled()),
    ("torch", "torch's profiler", lambda torch: torch.autograd._profiler_enabled()),
    ("torch._C", "torch's function modes", lambda core: core._len_torch_function_stack()),
    ("torch._C", "torch's dispatch modes", lambda core: core._len_torch_dispatch_stack()),
    ("torch.nn.modules.module", "torch's global hooks", lambda hooks: len(hooks._global_forward_hooks)),
    ("sklearn", "scikit-learn's configuration", lambda sklearn: sklearn.get_config()),
    ("pandas._config.config", "pandas's options", lambda config: repr(config._global_config["mode"])),
]


class Unshared:
    def __init__(self, link: Peer, has_crossed: Callable[[Any], bool]) -> None:
        self._link, self._has_crossed = link, has_crossed
        self._state = [(what, read, sys.modules[name]) for name, what, read in STATE if name in sys.modules]
        self._initial: list[Any] = []
        self._lookups: dict[str, Any] = {}  # pyplot's own, while they are replaced

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._initial = [read(module) for _, read, module in self._state]
        try:
            with patches.watching():
                yield
        finally:
            if self._lookups:
                vars(sys.modules[PYPLOT]).update(self._lookups)

    def check(self) -> None:
        """Before each call of the student's code."""
        if patches.noticed.reads_logs:
            self._link.refuse("what the student's code logs does not reach the test")
        in_force = (p for p in patches.noticed.patches if p.is_in_force() and not self._is_twin(p.target))
        if patch := next(in_force, None) or patches.patched_class(sys._getframe(1)):
            self._link.refuse(f"the patch of `{patch}` does not reach the student's code")
        for (what, read, module), initial in zip(self._state, self._initial, strict=True):
            if read(module) != initial:
                self._link.refuse(f"the test's change to {what} does not reach the student's code")

    def _is_twin(self, target: Any) -> bool:
        return isinstance(target, dict) and self._has_crossed(target)

    def note_figures(self) -> None:
        """The student's code has figures open in pyplot, which the judge's pyplot knows nothing of."""
        if not self._lookups:
            pyplot = importlib.import_module(PYPLOT)  # now, since the test may import it after the call
            if pyplot.get_fignums():
                self._refuse_figures()
            self._lookups = {name: getattr(pyplot, name) for name in FIGURE_LOOKUPS}
            vars(pyplot).update(dict.fromkeys(FIGURE_LOOKUPS, self._refuse_figures))

    def _refuse_figures(self, *args: Any, **kwargs: Any) -> None:
        self._link.refuse("pyplot's current figure is not shared with the student's code")
