"""All that the pages need of htmx, with types."""

from typing import Any, cast

import htmx_flask
from flask import Flask, Response, render_template, request
from jinja2_fragments.flask import render_block

from dashboard.core.paging import PAGE_SIZE

LONGEST_LIST = 10 * PAGE_SIZE


def init_app(app: Flask) -> None:
    htmx_flask.Htmx(app)


def is_htmx() -> bool:
    return bool(htmx_flask.request.htmx)


def current_url() -> str | None:
    return cast(str | None, htmx_flask.request.htmx.current_url)


def page_size() -> int:
    """A refresh asks for more rows when new ones would push those being read off the end of the list."""
    return min(max(request.headers.get("Hookwatch-Rows", 0, type=int), PAGE_SIZE), LONGEST_LIST)


def render(template: str, region: str = "live", /, **context: Any) -> str:
    """The page, or for a refresh only its live region, which is the block of that name."""
    return render_block(template, region, **context) if is_htmx() else render_template(template, **context)


def redirect(url: str, status: int) -> Response:
    """Load a whole page, and not a fragment into this one."""
    return cast(Response, htmx_flask.make_response("", status, redirect=url))


def announce(message: str) -> Response:
    return cast(Response, htmx_flask.make_response("", 204, trigger={"announce": message}))
