"""The one box that takes any id, endpoint or event type, and goes there; and what templates/search/ uses."""

from collections.abc import Sequence

from flask import Blueprint
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.links import link, page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.events import queries as captures
from dashboard.mirror.events import reach
from dashboard.mirror.search_hints import SearchHints
from dashboard.providers.protocol import Capability

blueprint = Blueprint("search", __name__)
blueprint.add_app_template_global(captures.current, "capture_of")
blueprint.add_app_template_global(reach.of, "reaches_of")
blueprint.add_app_template_global(scope.shown_connections)


@blueprint.app_template_global()
def search_hints(filters: Filter, rows: Sequence[object]) -> SearchHints:
    return SearchHints(filters, has_rows=bool(rows))


@blueprint.get("/go")
@requires(Role.VIEWER)
def go() -> ResponseReturnValue:
    filters = scope.filters(("connection", "q"))
    url, connection = _destination(filters)
    if connection and filters.connection not in (None, connection):
        return go_to(url, f"That is on another connection, {connection.name}.")
    return go_to(url)


def _destination(filters: Filter) -> tuple[str, Connection | None]:
    """The page, and the connection of what was found."""
    hints = SearchHints(filters, has_rows=False)
    deliveries = scope.nearest(filters.found_by_id, lambda each: each.endpoint.connection)
    if len(filters.searched_ids) == len(deliveries) == 1:
        return page_of(deliveries[0]), deliveries[0].endpoint.connection
    if deliveries:
        return _list(filters), None
    if events := scope.nearest(hints.events, lambda each: each.connection):
        return link("events.index", events[0].connection, q=filters.text), events[0].connection
    if hints.event_type:
        return link("deliveries.index", eventType=hints.event_type), None
    endpoints = scope.nearest(hints.endpoints, lambda each: each.connection)
    if len(endpoints) == 1:
        return page_of(endpoints[0]), endpoints[0].connection
    return (link("endpoints.index") if endpoints else _list(filters)), None


def _list(filters: Filter) -> str:
    """A provider that keeps no deliveries has only its events to search."""
    has_deliveries = filters.connection is None or filters.connection.can(Capability.HISTORY)
    return link("deliveries.index" if has_deliveries else "events.index", q=filters.text)
