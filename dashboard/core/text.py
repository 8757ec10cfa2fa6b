"""Wording that pages, commands and notices share."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def plural(count: int, noun: str, nouns: str = "") -> str:
    """`plural(1204, "delivery")` is "1,204 deliveries"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {nouns or re.sub(r'(?<![aeiou])y$', 'ie', noun) + 's'}"


def one_line(text: str) -> str:
    """Outside text without the characters that steer a terminal or reorder a line."""
    return _CONTROLS.sub(" ", text).strip()


def clip(text: str, limit: int) -> str:
    """Outside text in a size and form that both databases can store."""
    text = text.replace("\x00", "\ufffd")
    return text if len(text) <= limit else text[: limit - 1] + "…"
