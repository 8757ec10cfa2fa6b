"""What every form shares: what its reader saw, and what the page after its redirect is handed.

Every template gets three values from the POST that led to it:

- `refusal`: why the form was refused, or None
- `typed`: the refused form's fields, to fill in again
- `shown`: what the action wants shown once, such as a new token
"""

from typing import Any

from flask import Flask, g, request, session
from werkzeug.datastructures import MultiDict

from dashboard.core import handovers
from dashboard.core.errors import Stale, UserError
from dashboard.core.seen import Seen, encode
from dashboard.core.text import clip
from dashboard.entrypoints.web import access, htmx

NEVER_KEPT = frozenset({"csrf_token", "password", "again", "current", "secret"})


def init_app(app: Flask) -> None:
    app.jinja_env.filters["seen"] = encode
    app.context_processor(_for_templates)


def seen() -> Seen:
    """What `ui.seen` put in the form."""
    return Seen.decode(request.form.get("seen", ""))


def typed() -> MultiDict[str, str]:
    """The fields of the form whose refusal led to this page."""
    return MultiDict(_handed().get("typed"))


def hand_over(**content: object) -> None:
    session["handover"] = handovers.leave(content)


def hand_back(refusal: UserError) -> None:
    """A stale form is drawn afresh, so that its old values cannot pass for the reader's own changes."""
    hand_over(refusal=str(refusal), typed=[] if isinstance(refusal, Stale) else _fields_to_keep())


def _fields_to_keep() -> list[tuple[str, str]]:
    if not access.signed_in():  # Anyone can send those forms, so they must not be able to fill the database.
        return [("email", clip(request.form.get("email", ""), 320))]
    return [field for field in request.form.items(multi=True) if field[0] not in NEVER_KEPT]


def _handed() -> dict[str, Any]:
    """The first whole page to be drawn takes it, however many redirects lead there."""
    if "handover" in session and request.method == "GET" and not htmx.is_htmx():
        g.handed = handovers.collect(session.pop("handover"))
    return dict(g.get("handed", {}))


def _for_templates() -> dict[str, Any]:
    return {"refusal": _handed().get("refusal"), "typed": typed(), "shown": _handed().get("shown", {})}
