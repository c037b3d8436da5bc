"""Numbers, times and students' text, as people read them."""

import re
from datetime import timedelta

# Control characters, and those that reverse or break a line.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def points(value: float) -> str:
    return f"{value + 0.0:.2f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(time: timedelta) -> str:
    parts = {"d": time.days, "h": time.seconds // 3600, "min": time.seconds // 60 % 60}
    return " ".join(f"{count} {unit}" for unit, count in parts.items() if count)
