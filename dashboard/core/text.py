"""Makes outside text safe to store and to print."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str) -> str:
    """Outside text without the characters that steer a terminal or reorder a line."""
    return _CONTROLS.sub(" ", text).strip()


def clip(text: str, limit: int) -> str:
    """Outside text in a size and form that both databases can store."""
    text = text.replace("\x00", "\ufffd")
    return text if len(text) <= limit else text[: limit - 1] + "…"
