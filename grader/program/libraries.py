"""Tell whether code failed for want of a library, which is the grading machine's fault."""

import importlib.util
import sys
from collections.abc import Collection

from grader.program.model import Statement


class MissingLibraries:
    def __init__(self, own_modules: Collection[str]) -> None:
        self._own = own_modules
        self.by_name: dict[str, str] = {}  # each name that was left unset, with the library that it needed

    def note(self, statement: Statement, error: BaseException) -> None:
        if library := self.behind(error):
            self.by_name |= dict.fromkeys(statement.stores, library)

    def behind(self, error: BaseException | None) -> str:
        """The library whose absence led to this error, if any."""
        for _ in range(10):  # a library may raise its own error when it lacks another
            if isinstance(error, ModuleNotFoundError) and self._is_absent(
                package := str(error.name).partition(".")[0]
            ):
                return package
            if isinstance(error, NameError | AttributeError):
                return self.by_name.get(error.name or "") or (
                    self.by_name.get("*", "") if isinstance(error, NameError) else ""
                )
            if isinstance(error, ImportError) and (
                name := str(error).partition("import name '")[2].partition("'")[0]
            ):
                return self.by_name.get(name, "")
            if error is None:
                break
            error = error.__cause__ or (error.__context__ if isinstance(error, ImportError) else None)
        return ""

    def _is_absent(self, package: str) -> bool:
        is_known = package in self._own or package in sys.modules or package in sys.stdlib_module_names
        return (
            package.isidentifier()
            and package != "None"
            and not is_known
            and not importlib.util.find_spec(package)
        )
