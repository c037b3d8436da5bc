"""Numbers, times and students' text, as people read them."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta

# Control characters, and those that reverse or break a line.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
BINARY = re.compile("[\x00-\x08\x0e-\x1f]")


def decode(data: bytes, otherwise: Sequence[str]) -> tuple[str, str]:
    """The text and its encoding: UTF-8 if it is valid as that, or else the likeliest of the others.

    Raises ValueError for bytes that are not text.
    """
    from charset_normalizer import from_bytes

    readings = from_bytes(
        data, cp_isolation=["utf_8", *otherwise], threshold=math.inf, preemptive_behaviour=False
    )
    found = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if found is None or len(BINARY.findall(text := str(found))) > max(1, len(text) / 20):
        raise ValueError("it is not text")
    return text, "utf_8_sig" if found.bom and found.encoding == "utf_8" else found.encoding


def printable(text: str) -> str:
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def points(value: float) -> str:
    return f"{value + 0.0:.2f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(time: timedelta) -> str:
    parts = {"d": time.days, "h": time.seconds // 3600, "min": time.seconds // 60 % 60}
    return " ".join(f"{count} {unit}" for unit, count in parts.items() if count)
