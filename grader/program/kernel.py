"""What `get_ipython()` returns in a worker, where magics and shell lines do nothing."""

import os
import re
from collections.abc import Callable

# Those that no later cell can miss. A library that `pip` would have installed is noticed by itself.
HARMLESS = re.compile(
    r"\s*(?:pip3?|conda|matplotlib|(?:re)?load_ext|autoreload|config|timeit|whos?|pinfo2?"
    r"|ls|pwd|head|tail|cat|wc|nvidia-smi|jupyter)\b[^>]*$"
)


class NoKernel:
    def __init__(self) -> None:
        self._has_ignored_work = False

    def __getattr__(self, method: str) -> Callable[..., None]:
        def ignore(command: object = "", *args: object, **kwargs: object) -> None:
            self._has_ignored_work |= method == "getoutput" or not HARMLESS.match(str(command))

        return ignore

    def may_explain(self, error: BaseException) -> bool:
        """Whether the statement that raised this might have run in the student's own notebook."""
        path = str(error.filename) if isinstance(error, OSError) else ""
        return self._has_ignored_work or os.path.isabs(path) and not path.startswith(os.getcwd())
