"""Which of the files that were handed in an answer's prose means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from urllib.parse import unquote


def _plain(text: str) -> str:
    return unquote(text).replace("\\", "/")


def _way_to(name: str, source: str) -> str:
    return posixpath.relpath(f"/{name}", posixpath.dirname(f"/{source}"))


def named_in(prose: str, source: str, names: Collection[str]) -> Iterator[str]:
    """Those that the file `source` names. Among namesakes the folders decide, and failing that all count."""
    prose, namesakes = _plain(prose), defaultdict(list)
    for name in names:
        namesakes[posixpath.basename(name)].append(name)
    for last, alike in namesakes.items():
        if last in prose and re.search(rf"(?<![^\W_])(?<![^\W_][_.-]){re.escape(last)}", prose):
            ways = {name: way for name in alike if (way := _way_to(name, source)) in prose}
            exact = [
                name for name, way in ways.items() if re.search(rf"(?<![\w/.-])(\./)?{re.escape(way)}", prose)
            ]
            yield from exact or alike


def at(address: str, source: str, names: Collection[str]) -> str:
    """The one, if any, at an address in `source`. An upload may have lost its folders, or gained some."""
    address = posixpath.normpath(_plain(address))
    if (exact := posixpath.normpath(posixpath.join(posixpath.dirname(source), address))) in names:
        return exact
    last = posixpath.basename(address)
    alike = [name for name in names if name.endswith(last) and posixpath.basename(name) == last]
    if len(alike) != 1:
        return ""
    way = _way_to(alike[0], source)
    is_same = f"/{address}".endswith(f"/{way}") or f"/{alike[0]}".endswith(f"/{address.lstrip('./')}")
    return alike[0] if is_same else ""
