"""Find pairs of submissions that share uncommon code. Parses nothing, so broken files count too."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from keyword import iskeyword
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from parso.python.tokenize import tokenize
from parso.utils import parse_version_string

RUN = 12  # tokens in a fingerprint
MAX_LINE = 1000  # characters; the tokenizer is quadratic in a line of unclosed quotes
CLOSEST = 2  # pairs that one student can add, so that a large ring does not fill the list

VERSION = parse_version_string()
BLOCK = re.compile(r"^(?=(?:async +)?def |class )", re.MULTILINE)
NAME = re.compile(r"(?:async +)?(?:def|class) +(\w+)")
DECLARATIONS = {"def", "class", "async", "import", "from", "@"}
LAYOUT = {"(", ")", ",", "\\"}  # formatters add and remove these
IGNORED = {"INDENT", "DEDENT", "ERROR_DEDENT", "FSTRING_STRING", "FSTRING_END"}

Shape = tuple[str | int, ...]
Fingerprints = dict[int, list[tuple[int, int]]]  # -> the first and last line of each place where it occurs


class Block(NamedTuple):
    """A top-level function or class, with whatever follows it; or the start of a file or cell."""

    file: str
    name: str
    line: int
    text: str


class Pair(NamedTuple):
    share: float  # from 0 to 1
    first: str
    second: str


class Ring(NamedTuple):
    """Two or more students, linked by pairs that are about equally close."""

    pairs: list[Pair]  # closest first

    @property
    def share(self) -> float:
        return self.pairs[0].share

    @property
    def members(self) -> list[str]:
        return sorted({id for pair in self.pairs for id in (pair.first, pair.second)})


def blocks(files: dict[str, str]) -> Iterator[Block]:
    for origin, source in files.items():
        line = 1
        for text in BLOCK.split(source.replace("\r", "\n")):
            yield Block(origin, found[1] if (found := NAME.match(text)) else "", line, text)
            line += text.count("\n")


def statements(text: str) -> Iterator[tuple[Shape, list[int]]]:
    """Each statement's shape, and the line of each of its tokens, counted from 0.

    A shape has no layout, comments or string contents, and its variables are numbered as they appear.
    """
    shape: list[str | int] = []
    lines: list[int] = []
    variables: dict[str, int] = {}
    depth, before = 0, ("", "")
    text = "\n".join(line[:MAX_LINE] for line in text.split("\n"))
    for token in tokenize(text, version_info=VERSION):
        kind, word = token.type.name, token.string
        if kind in IGNORED:
            continue
        if kind == "OP":
            depth = max(0, depth + (word in "([{") - (word in ")]}"))
        if kind in ("NEWLINE", "ENDMARKER") or (word in (";", ":") and not depth):
            if shape and shape[0] not in DECLARATIONS and set(shape) != {'"'}:
                yield tuple(shape), lines
            shape, lines, variables, depth = [], [], {}, 0
        elif word not in LAYOUT:
            # A library's attributes cannot be renamed, so they stay. Those of `self` can.
            if kind == "NAME" and not iskeyword(word) and (before[1] != "." or before[0] == "self"):
                shape.append(variables.setdefault(word, len(variables)))
            else:
                shape.append('"' if "STRING" in kind else _number(word) if kind == "NUMBER" else word)
            lines.append(token.start_pos[0] - 1)
        before = before[1], word


def _number(word: str) -> str:
    with suppress(ValueError):
        return repr(float(word))
    return word.lower()


class Fingerprinter:
    """Fingerprints the code that is not among the given statements."""

    def __init__(self, given: dict[str, str]) -> None:
        self.given = {shape for block in blocks(given) for shape, _ in statements(block.text)}
        self.of_text = lru_cache(maxsize=2048)(self._of_text)

    def _of_text(self, text: str) -> Fingerprints:
        own = [(shape, lines) for shape, lines in statements(text) if shape not in self.given]
        tokens = tuple(token for shape, _ in own for token in shape)
        line_of = [line for _, lines in own for line in lines]
        found: Fingerprints = {}
        for start in range(len(tokens) - RUN + 1):
            span = line_of[start], line_of[start + RUN - 1]
            found.setdefault(hash(tokens[start : start + RUN]), []).append(span)
        return found

    def of_files(self, files: dict[str, str]) -> list[int]:
        return list({mark: None for block in blocks(files) for mark in self.of_text(block.text)})


def rank(submissions: Iterable[tuple[str, list[int]]]) -> list[Pair]:
    """Each student's closest matches, closest first, given everyone's fingerprints."""
    students: list[str] = []
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for number, (student, marks) in enumerate(found for found in submissions if found[1]):
        students.append(student)
        for mark in marks:
            holders[mark].append(number)
    if not students:
        return []
    totals = np.zeros(len(students))
    passages: list[list[tuple[NDArray[np.intp], float]]] = [[] for _ in students]
    # The fingerprints of one passage have the same holders, and are counted in one step.
    for numbers, size in Counter(map(tuple, holders.values())).items():
        weight = size * math.log((len(students) + 1) / len(numbers))  # what everyone wrote is no evidence
        totals[everyone := np.array(numbers)] += weight
        for number in numbers if len(numbers) > 1 else ():
            passages[number].append((everyone, weight))
    least = np.median(totals) / 2  # nor is a match between two submissions that hold almost nothing

    pairs: set[Pair] = set()
    for number, student in enumerate(students):
        shared = np.zeros(len(students))
        for everyone, weight in passages[number]:
            shared[everyone] += weight
        shared[number] = 0
        # Out of the smaller submission, so that padding a copy hides nothing.
        shares = shared / np.maximum(least, np.minimum(totals, totals[number]))
        for _ in range(CLOSEST):
            if best := shares.max():
                other = np.where(shares == best, totals - shared, np.inf).argmin()  # the least padded
                pairs.add(Pair(float(best), *sorted((student, students[other]))))
                shares[other] = 0
    return sorted(pairs, key=lambda pair: (-pair.share, pair))


def rings(pairs: list[Pair], usual: float) -> list[Ring]:
    """Join the ranked pairs that have a student in common. `usual` is the median student's closest share."""

    def floor(ring: Ring) -> float:
        """A weaker link, nearer to what is usual than to the ring's closest, would chain the whole class."""
        return min((ring.share + usual) / 2, 0.9 * ring.share)

    found: list[Ring] = []
    ring_of: dict[str, Ring] = {}
    for pair in pairs:
        first, second = ring_of.get(pair.first), ring_of.get(pair.second)
        if first and first is second:
            continue
        touched = sorted(filter(None, (first, second)), key=lambda ring: -ring.share)
        if touched and pair.share >= floor(touched[0]):
            ring = touched[0]
            for other in touched[1:]:
                ring.pairs.extend(other.pairs)
                ring_of |= dict.fromkeys(other.members, ring)
                other.pairs.clear()
            ring.pairs.append(pair)
            ring.pairs.sort(key=lambda pair: -pair.share)
        else:
            found.append(ring := Ring([pair]))
        for id in pair.first, pair.second:
            ring_of.setdefault(id, ring)
    return [ring for ring in found if ring.pairs]
