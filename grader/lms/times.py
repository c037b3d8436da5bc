"""Times as staff type them and as LMSs write them."""

import math
import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from grader.errors import InputError

WORD = r"[^\W\d_]+"
TIME = re.compile(
    rf"(?:{WORD}\.?,? )??"  # the day of the week
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    rf"|(?:\d\d?\.?[ -]{WORD}\.?,?|{WORD}\.? \d\d?,?)[ -]\d{{4}})"
    r"(?:(?:,? |T)(?P<hour>\d\d?):?(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r"(?: ?(?P<half>[ap])(?:m\b|\. ?m\.))?)?"
    r" ?(?:(?P<offset>[+-]\d\d):?(?P<offset_minutes>[0-5]\d)|(?P<zone>[a-z]\S*))?",
    re.IGNORECASE,
)
# Brightspace names its folders in the language of whoever downloads them.
MONTHS = (
    "january february march april may june july august september october november december",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
)
MONTH_BY_NAME = {
    name: number
    for language in MONTHS
    for number, names in enumerate(language.split(), 1)
    for name in names.split("/")
}


@lru_cache(maxsize=1024)  # a due date is read again for each student
def parse_time(text: str, zone: tzinfo | None = None) -> datetime:
    """A date alone means the end of that day. With no zone in the text or the argument, the time has none."""
    try:
        if not (match := TIME.fullmatch(" ".join(word for word in text.split() if word != "de"))):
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
            if not 1 <= hour <= 12:
                raise ValueError
            hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
        return datetime(*_day(match["day"]), hour, minute, int(match["second"] or 0), tzinfo=zone)
    except (ValueError, KeyError, OSError):
        example = "'2027-03-01 23:59', '2027-03-01 23:59 America/New_York' or '2027-03-01 23:59 -05:00'"
        raise InputError(
            f"{text!r} is not a time that can be read one way only. Write it like {example}."
        ) from None


def _day(text: str) -> tuple[int, int, int]:
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if not (word := re.search(WORD, text.lower())):
        first, second, third = numbers
        if text[:4].isdigit():
            return first, second, third
        if "." in text or first > 12 or first == second:  # nobody writes the month first with dots
            return third, second, first
        if second > 12:
            return third, first, second
        raise ValueError
    # A month may be cut short, so long as only one month begins that way.
    (month,) = {number for name, number in MONTH_BY_NAME.items() if name.startswith(word[0])}
    day, year = numbers
    return year, month, day


def instant(time: datetime | None) -> float:
    """For putting one source's times in order, whether or not they have a zone."""
    return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp() if time else -math.inf
