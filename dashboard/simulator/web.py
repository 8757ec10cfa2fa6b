"""Requests, replies and routing for the simulator's HTTP server."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from dashboard.simulator.formats import to_json


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def args(self) -> dict[str, str]:
        return dict(parse_qsl(self.query))

    def json(self) -> dict[str, Any]:
        try:
            document = json.loads(self.body)
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise ApiError(400, "VALIDATION_ERROR", "The request body must be a JSON object.")
        return document


@dataclass
class Rows:
    """A JSON array that is written as it is produced."""

    count: int
    items: Iterator[bytes]
    gzip: bool = False


@dataclass(frozen=True)
class Trickle:
    """Writes `piece` bytes, then waits for `seconds` of real time."""

    piece: int
    seconds: float
    headers_too: bool


@dataclass
class Reply:
    status: int = 200
    body: bytes | Rows = b""
    headers: dict[str, str] = field(default_factory=dict)
    cut: bool = False
    cut_after_rows: int | None = None
    trickle: Trickle | None = None


class ApiError(Exception):
    """An API error, which each provider writes in its own shape."""

    def __init__(self, status: int, code: str = "", detail: str = "") -> None:
        super().__init__(detail or f"HTTP {status}")
        self.status, self.code, self.detail = status, code, detail


def json_reply(document: object, status: int = 200) -> Reply:
    return Reply(status, to_json(document).encode())


def array_reply(documents: Collection[object]) -> Reply:
    return Reply(body=Rows(len(documents), (to_json(document).encode() for document in documents)))


View = Callable[..., Reply]


class Router:
    """Maps "GET /things/{id}" to a view, which is called with the request and each {part}."""

    def __init__(self, routes: Mapping[str, View], explain: Callable[[ApiError], Reply]) -> None:
        self.explain = explain
        self._routes: list[tuple[re.Pattern[str], View]] = []
        self.add(routes)

    def add(self, routes: Mapping[str, View]) -> None:
        self._routes += [
            (re.compile(re.sub(r"{\w+}", "([^/]+)", rule)), view) for rule, view in routes.items()
        ]

    def __call__(self, request: Request) -> Reply:
        line = f"{request.method} {request.path}"
        try:
            for pattern, view in self._routes:
                if match := pattern.fullmatch(line):
                    return view(request, *match.groups())
            raise ApiError(404, "NOT_FOUND", "No such route.")
        except ApiError as error:
            return self.explain(error)
