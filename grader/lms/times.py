"""Times as staff type them and as LMSs write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from grader.errors import InputError

TIME = re.compile(
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|(?:[a-z]+, )?(?:\d\d?[ -][a-z]+,?|[a-z]+\.? \d\d?,?)[ -]\d{4})"
    r"(?:(?:,? |T)(?P<hour>\d\d?):?(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r"(?: ?(?P<half>[ap]m)\b)?)?"
    r" ?(?:(?P<offset>[+-]\d\d):?(?P<offset_minutes>\d\d)|(?P<zone>[a-z]\S*))?",
    re.IGNORECASE,
)


def parse_time(text: str, zone: tzinfo | None = None) -> datetime:
    """A date alone means the end of that day. With no zone in the text or the argument, the time has none."""
    try:
        if not (match := TIME.fullmatch(" ".join(text.split()))):
            raise ValueError
        if offset := match["offset"]:
            zone = timezone(timedelta(hours=int(offset), minutes=int(offset[0] + match["offset_minutes"])))
        elif name := match["zone"]:
            # EST is a zone too, but one without summer time: an hour off for half of the year.
            if "/" not in name and name.upper() not in ("Z", "UTC"):
                raise ValueError
            zone = ZoneInfo(name) if "/" in name else timezone.utc
        hour, minute = int(match["hour"] or 23), int(match["minute"] or 59)
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
        return _day(match["day"]).replace(
            hour=hour, minute=minute, second=int(match["second"] or 0), tzinfo=zone
        )
    except (ValueError, KeyError, OSError):
        example = "'2027-03-01 23:59', '2027-03-01 23:59 America/New_York' or '2027-03-01 23:59 -05:00'"
        raise InputError(
            f"{text!r} is not a time that can be read one way only. Write it like {example}."
        ) from None


def _day(text: str) -> datetime:
    words = " ".join(word if word.isdigit() else word[:3] for word in re.findall(r"\w+", text)[-3:])
    for layout in ("%Y %m %d", "%b %d %Y", "%d %b %Y"):
        with suppress(ValueError):
            return datetime.strptime(words, layout)
    raise ValueError
