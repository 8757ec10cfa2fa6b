"""Finds the headers that the doctor needs, however a log or a tool has laid them out."""

import re

from dashboard.providers.signatures import SIGNATURE, TIMESTAMP

MAX_HEADERS = 20_000
CONTENT_LENGTH = "content-length"

_VALUE = r"""
    (?:                                 # What stands between a name and its value:
        [\s"':=>,()\[\]{}] | \\[nrt]?   # punctuation, which may be escaped,
        | b(?=\\?["'])                  # Python's prefix for bytes,
        | (?:string|values?|array)\b    # Go's type, the key in a list of objects, or PHP's array
        | 0\]\ =>                       # and its index.
    )*+
    (?![\w-]*x[-_]?webhook | [\w-]+:\s) # An empty value is followed by the next header.
    (
        (?:v1,)?[\w+/=.-]+
        (?:,\s*(?:t|v\d)=[\w+/=-]*)*    # The other parts of "t=…,v1=…"
    )
"""


def read_headers(text: str) -> dict[str, str]:
    """By their names in lower case. A name in a log's own message, with no number after it, is passed over."""
    text = text[:MAX_HEADERS].replace("\\/", "/")
    found = {}
    for name in (SIGNATURE.lower(), TIMESTAMP.lower(), CONTENT_LENGTH):
        values = re.findall(name.replace("-", "[-_]?") + _VALUE, text, re.IGNORECASE | re.VERBOSE)
        if values:
            found[name] = next((each for each in values if re.search(r"\d", each)), values[0]).rstrip(".")
    return found


def content_length(headers: dict[str, str]) -> int | None:
    text = headers.get(CONTENT_LENGTH, "")
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None
