"""Turn what was handed in into what the marker sees."""

import base64
import difflib
import html
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from keyword import kwlist
from typing import NamedTuple

from markupsafe import Markup

from grader.gradebook import figures
from grader.gradebook.answers import Part, suffix
from grader.gradebook.definitions import Span
from grader.gradebook.originals import digest
from grader.limits import MB
from grader.marking import prose
from grader.submission.kinds import IMAGES
from grader.submission.model import locate

MAX_TEXT = 200_000  # characters of one answer or file
MAX_LINES = 5000  # of one file or cell
MAX_PICTURE_BYTES = 30 * MB
# Enough to read by. Pygments takes longer over one file than the whole wait for the next answer.
SYNTAX = re.compile(
    r"(?P<remark>#.*)"
    r"""|(?P<string>(?P<quotes>"{3}|'{3})[\s\S]*?(?:(?P=quotes)|\Z)|"[^"\n]*"|'[^'\n]*')"""
    rf"|(?P<keyword>\b(?:{'|'.join(kwlist)})\b)|\w+|[^\w#'\"]+|."
)


class Line(NamedTuple):
    number: int
    location: str
    html: Markup
    is_asked: bool  # in a definition that answers the question


class Block(NamedTuple):
    """A part, ready to show. Which field counts depends on the part's kind."""

    part: Part
    html: Markup = Markup()
    lines: Sequence[Line] = ()
    address: str = ""  # an image's data: URL, or a file's digest


class Shown(NamedTuple):
    blocks: list[Block]
    is_cut: bool


def data_url(media: str, data: bytes) -> str:
    """As the source of an `img`, even an SVG runs no script and fetches nothing."""
    return f"data:{media};base64,{base64.b64encode(data).decode()}"


def _image_url(part: Part) -> str:
    return data_url(IMAGES[suffix(part.name)], part.data)


def _coloured(code: str) -> list[Markup]:
    def markup(token: re.Match[str]) -> str:
        text, colour = html.escape(token[0]), token.lastgroup
        return (
            "\n".join(f'<span class="{colour}">{line}</span>' for line in text.split("\n"))
            if colour
            else text
        )

    return [Markup(line) for line in SYNTAX.sub(markup, code).split("\n")]


def _lines(part: Part, spans: Collection[Span]) -> Iterator[Line]:
    here = [span for span in spans if (span.file, span.cell) == (part.file, part.cell)]
    for number, coloured in enumerate(_coloured(part.text.rstrip("\n")), 1):
        is_asked = any(span.first <= number <= span.last for span in here)
        yield Line(number, locate(part.origin, number), coloured, is_asked)


def _within_limits(parts: list[Part]) -> list[Part]:
    kept, text_left, bytes_left = [], MAX_TEXT, MAX_PICTURE_BYTES
    for part in parts:
        bytes_left -= len(part.data) if part.kind == "image" else 0
        if (part.kind != "image" or bytes_left >= 0) and (text_left or not part.text):
            # One long printout must not crowd out the prose after it.
            text = part.text[: min(text_left, MAX_TEXT // 10) if part.kind == "output" else text_left]
            kept.append(part._replace(text="\n".join(text.split("\n")[:MAX_LINES])))
            text_left -= len(text)
    return kept


def show(parts: list[Part], spans: Collection[Span] = ()) -> Shown:
    kept, placed = _within_limits(parts), set()
    images = {part.name: part for part in kept if part.kind == "image"}
    names = {name for name, part in images.items() if not part.cell}

    def figure(source: str, address: str) -> str | None:
        """An image that the prose has a place for is shown there, once."""
        is_pasted = address in images and images[address].cell
        image = images.pop(address if is_pasted else figures.at(address, source, names), None)
        placed.add(image)
        return image and _image_url(image)

    def block(part: Part) -> Block:
        if part.kind == "markdown":
            return Block(part, prose.markdown(part.text, partial(figure, part.file)))
        if part.kind == "html":
            return Block(part, prose.clean(part.text, partial(figure, part.file)))
        if part.kind == "code":
            return Block(part, lines=list(_lines(part, spans)))
        if part.kind == "image":
            return Block(part, address=_image_url(part))
        return Block(part, address=digest(part.data) if part.data else "")

    blocks = [block(part) for part in kept]
    return Shown([block for block in blocks if block.part not in placed], kept != parts)


def difference(old: list[Part], new: list[Part]) -> list[str]:
    """The lines of a unified diff, less its two headings."""

    def lines(parts: list[Part]) -> list[str]:
        texts = (f"[{p.kind} {digest(p.data)[:8]}]" if p.data else p.text for p in _within_limits(parts))
        return [line for text in texts for line in text.splitlines()]

    return list(difflib.unified_diff(lines(old), lines(new), lineterm="", n=2))[2:]
