"""Walks every route with every role and with none, against routes.txt."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.visitor import Script, Visitor

API = "/api/v1"
ROLES = ["viewer", "support", "operator", "admin"]
LINE = re.compile(r"(GET|POST) +(\S+) +(\w+)(?: (\+token|\+session|token))? *(?:no call: (.+)|(/.*))?")


class Expected(NamedTuple):
    role: str
    ways: set[str]
    has_answer: bool = True
    """For a page's POST: it names its calls, or says why it has none."""


def read_table():
    table = {}
    for line in Path(__file__).with_name("routes.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            method, path, role, mark, reason, calls = LINE.fullmatch(line).groups()
            usual = "token" if path.startswith(API) or mark == "token" else "session"
            ways = {usual, (mark or usual).lstrip("+")}
            table[method, path] = Expected(role, ways, method == "GET" or bool(reason or calls))
            for call in (calls or "").split():
                expected = Expected(role, {"token"})
                assert table.setdefault(("POST", API + call), expected) == expected, call
    return table


def routes(app):
    """Each with a URL that leads to it."""
    return {
        (method, re.sub(r"<[^>]+>", "<>", rule.rule)): re.sub(
            r"<[^>]+>", "1", re.sub(r"<any\((\w+)[^>]*>", r"\1", rule.rule)
        )
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }


def verdict(reply):
    if reply.status_code == 401 or (reply.location or "").startswith("/login?next="):
        return "asked who"
    return {403: "forbidden", 500: "failed"}.get(reply.status_code, "let in")


def test_the_table_has_every_route_and_no_other(app):
    assert routes(app).keys() == read_table().keys()


def test_every_form_has_a_call_or_a_reason():
    assert [route for route, expected in read_table().items() if not expected.has_answer] == []


@pytest.mark.parametrize("way", ["session", "token"])
@pytest.mark.parametrize("role", [None, *ROLES])
def test_every_route_lets_in_its_roles_and_no_other(app, role, way):
    """A POST that is let in stops at its missing CSRF token or its blank key, so none acts."""
    visitor = Visitor.signed_in(app, role) if role and way == "session" else Visitor(app)
    headers = {"Idempotency-Key": "", "HX-Request": "true"}
    if way == "token":
        headers["Authorization"] = f"Bearer {Script(app, role).token if role else 'hw_unknown'}"
    table, found, wanted = read_table(), {}, {}

    for route, url in routes(app).items():
        expected = table[route]
        found[route] = verdict(visitor.send(route[0], url, headers=headers))
        if expected.role == "public":
            wanted[route] = "let in"
        elif role is None or way not in expected.ways:
            wanted[route] = "asked who"
        else:
            wanted[route] = "let in" if ROLES.index(role) >= ROLES.index(expected.role) else "forbidden"

    assert {route: (got, wanted[route]) for route, got in found.items() if got != wanted[route]} == {}
