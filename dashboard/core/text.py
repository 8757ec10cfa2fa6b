"""Wording that pages, commands and notices share."""

import math
import re
from datetime import timedelta

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def plural(count: int, noun: str, nouns: str = "") -> str:
    """`plural(1204, "delivery")` is "1,204 deliveries"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {nouns or re.sub(r'(?<![aeiou])y$', 'ie', noun) + 's'}"


def duration(span: timedelta) -> str:
    """A length of time as one would say it: "40 s", "38 min", "3 h 20 min", "6 d"."""
    seconds = max(0, int(span.total_seconds()))
    hours, minutes = divmod(seconds // 60, 60)
    if seconds < 60:
        return f"{seconds} s"
    if hours == 0:
        return f"{minutes} min"
    if hours < 10 and minutes:
        return f"{hours} h {minutes} min"
    return f"{hours} h" if hours < 48 else f"{hours // 24} d"


def at_most(span: timedelta) -> str:
    """A duration rounded up, for a promise that must hold."""
    unit = timedelta(hours=1) if span >= timedelta(hours=10) else timedelta(minutes=1)
    return duration(max(math.ceil(span / unit), 1) * unit)


def between(shortest: timedelta, longest: timedelta) -> str:
    """A range such as "38 to 55 min" or "50 min to 1 h 10 min", rounded outwards."""
    low, high = duration(shortest), at_most(longest)
    if shortest < timedelta(minutes=1):
        return f"under {high}"
    if longest - shortest < timedelta(minutes=1):
        return f"about {low}"
    return f"{low.removesuffix(' min') if 'h' not in high and 'd' not in high else low} to {high}"


def one_line(text: str) -> str:
    """Outside text without the characters that steer a terminal or reorder a line."""
    return _CONTROLS.sub(" ", text).strip()


def clip(text: str, limit: int) -> str:
    """Outside text in a size and form that both databases can store."""
    text = text.replace("\x00", "\ufffd")
    return text if len(text) <= limit else text[: limit - 1] + "…"
