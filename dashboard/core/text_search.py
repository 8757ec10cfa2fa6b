"""Searches for words that a person copied from a page."""

import re

import sqlalchemy as sa

_UNPORTABLE = re.compile(r"(\s+|[^\x00-\x7f])")


def may_hold_id(text: str) -> bool:
    """Whether it has a word such as an order number, which is longer than an HTTP status."""
    return any(re.search(r"\d", word) for word in re.findall(r"[\w-]{5,}", text))


def contains_text(column: sa.SQLColumnExpression[str], text: str) -> sa.ColumnElement[bool]:
    """Whether a column holds a text, both in lower case, however its spaces and line ends were laid out.

    SQLite lowers only ASCII, so any other letter is also tried as a capital. LIKE spares most rows the slower pattern.
    """
    exact = column.contains(text, autoescape=True)
    parts = _UNPORTABLE.split(text)
    if len(parts) == 1:
        return exact
    loose = "%".join(re.sub(r"([%_/])", r"/\1", part) for part in parts[::2])
    pattern = "".join(map(_spellings, parts))
    return column.like(f"%{loose}%", escape="/") & (exact | column.regexp_match(pattern))


def _spellings(part: str) -> str:
    if part.isspace():
        return r"\s+"
    return re.escape(part) if part.isascii() else f"(?:{part}|{part.upper()})"
