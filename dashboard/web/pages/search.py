"""The one box that takes any id, endpoint or event type, and goes there."""

from flask import Blueprint, redirect
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.capture.searching import Search
from dashboard.deliveries.filters import Filter, pasted_ids
from dashboard.endpoints import queries as endpoints
from dashboard.web import scope
from dashboard.web.access import requires
from dashboard.web.links import link, page_of

blueprint = Blueprint("search", __name__)


@blueprint.get("/go")
@requires(Role.VIEWER)
def go() -> ResponseReturnValue:
    return redirect(_destination(scope.wanted(("connection", "q"))))


def _destination(wanted: Filter) -> str:
    text = (wanted.text or "").lower()
    if len(wanted.found_by_id) == 1:
        return page_of(wanted.found_by_id[0])
    if text and Search(wanted.given.pairs).page(limit=1).items:
        return link("events.index", q=wanted.text)
    types = [cell.event_type.lower() for cell in wanted.totals]
    family = text.removesuffix("*").removesuffix(".") + "."
    if text and text in types:
        return link("deliveries.index", eventType=text)
    if any(name.startswith(family) for name in types):
        return link("deliveries.index", eventType=family + "*")
    matches = [
        endpoint
        for endpoint in endpoints.of(wanted.connection)
        if text
        and (pasted_ids(text) == [endpoint.provider_id.lower()] or text.rstrip("/") in endpoint.url.lower())
    ]
    if len(matches) == 1:
        return page_of(matches[0])
    return link("endpoints.index") if matches else link("deliveries.index", q=wanted.text)
