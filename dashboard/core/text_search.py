"""Reads what a person pastes into a search box: ids in any spelling, or words copied from a page."""

import re
from urllib.parse import unquote
from uuid import UUID

import sqlalchemy as sa

ID_START = r"[0-9a-f]{8}[0-9a-f-]*"
_WHOLE_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?![0-9a-f])")
_LABELLED_START = re.compile(
    rf"(?:\bid|delivery[ _-]?(?:id)?|deliveries|letter)\W{{1,4}}({ID_START})(?![\w-])"
)
_UNPORTABLE = re.compile(r"(\s+|[^\x00-\x7f])")


def ids_within(text: str) -> list[str]:
    """The ids in a URL or a line of a log. The start of an id counts only after a label such as "id"."""
    text = unquote(text).lower()
    whole = [str(UUID(each)) for each in _WHOLE_ID.findall(text)]
    starts = [each for each in _LABELLED_START.findall(text) if not _WHOLE_ID.match(each)]
    return list(dict.fromkeys([*whole, *starts]))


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
