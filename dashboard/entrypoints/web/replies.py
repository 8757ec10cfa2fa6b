"""How a view answers once its action is done."""

from flask import flash, redirect, request
from flask.typing import ResponseReturnValue

from dashboard.entrypoints.web import forms, htmx
from dashboard.entrypoints.web.access import local_path


def go_to(url: str, message: str | None = None, *, show: dict[str, str] | None = None) -> ResponseReturnValue:
    """The next page gets `show` as `shown`, once."""
    if show:
        forms.hand_over(shown=show)
    if message:
        flash(message)
    return htmx.redirect(url, 204) if htmx.is_htmx() else redirect(url, 303)


def go_back(message: str | None = None) -> ResponseReturnValue:
    """Stay on the page that the action came from, with its filters."""
    if htmx.is_htmx():
        return htmx.announce(message or "")
    return go_to(local_path(request.referrer), message)
