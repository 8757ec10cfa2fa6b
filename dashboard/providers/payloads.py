"""Reads an event's body for showing and searching. A number stays text, so no amount loses a digit."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

MAX_ID = 200
DEEPEST_INDENT = 12
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:]|[^\s{}\[\],:"]+')
ID_FIELD = re.compile(r"(Ids?|(^|_)ids?|[Rr]eference|[Aa]ddress)$")
ID_VALUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9_-]{8,}")


class PayloadField(NamedTuple):
    path: str
    """Such as `event_object.amount`. The members of an array share its path."""
    value: str

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def is_id(self) -> bool:
        plain = 0 < len(self.value) <= MAX_ID and self.value.isprintable() and self.value != "null"
        return plain and bool(ID_FIELD.search(self.name) or ID_VALUE.fullmatch(self.value))


def fields(body: bytes) -> list[PayloadField]:
    """Every value, in the order sent. A body that is not JSON has none."""
    try:
        document = json.loads(body, parse_float=str, parse_int=str, parse_constant=str)
        return list(_walk("", document))
    except (ValueError, RecursionError):
        return []


def top_level(body: bytes) -> dict[str, str]:
    return {path: value for path, value in fields(body) if "." not in path and value != "null"}


def json_tokens(body: bytes) -> list[str]:
    """The body's JSON tokens, each as it was written. There are none if it is not JSON."""
    try:
        json.loads(text := body.decode("utf-8-sig"), parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return []
    return TOKEN.findall(text)


def formatted(body: bytes) -> str:
    """The body with a value on each line, or nothing if it is not JSON. Only its white space changes."""
    parts, depth = [], 0
    for before, token in pairwise(["", *json_tokens(body)]):
        opened, closes = before in ("{", "["), token in ("}", "]")
        depth += opened - closes
        if before == "," or opened != closes:
            parts.append("\n" + "  " * min(depth, DEEPEST_INDENT))
        parts.append(": " if token == ":" else token)
    return "".join(parts)


def _walk(path: str, node: Any) -> Iterator[PayloadField]:
    if isinstance(node, dict):
        for name, member in node.items():
            yield from _walk(f"{path}.{_storable(name)}" if path else _storable(name), member)
    elif isinstance(node, list):
        for member in node:
            yield from _walk(path, member)
    else:
        yield PayloadField(path, _storable(node) if isinstance(node, str) else json.dumps(node))


def _storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
