"""Let a module's loader decide what that module's own `import` statements mean.

Giving the module built-ins of its own would do that too, but a test's patch of `input` would then miss it.
"""

import builtins
from typing import Any

plain_import = builtins.__import__


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    __tracebackhide__ = True
    loader = globals.get("__loader__") if type(globals) is dict else None
    return getattr(loader, "import_for_module", plain_import)(name, globals, locals, fromlist, level)


def install() -> None:
    builtins.__import__ = _import
