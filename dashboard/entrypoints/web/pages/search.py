"""The one box that takes any id, endpoint or event type, and goes there."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.i18n import _
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.links import link, page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.events import searching
from dashboard.mirror.payments import queries as payments
from dashboard.mirror.search_hints import find_hints
from dashboard.providers.pasted import ids_within
from dashboard.providers.profile import Capability

blueprint = Blueprint("search", __name__)


@blueprint.get("/go")
@requires(Role.VIEWER)
def go() -> ResponseReturnValue:
    filters = scope.filters(("connection", "q"))
    url, connection = _destination(filters)
    if connection and filters.connection not in (None, connection):
        return go_to(url, _("That is on another connection, %(connection)s.", connection=connection.name))
    return go_to(url)


def _destination(filters: Filter) -> tuple[str, Connection | None]:
    """The page, and the connection of what was found."""
    deliveries = scope.nearest(filters.found_by_id, lambda each: each.endpoint.connection)
    if len(filters.searched_ids) == len(deliveries) == 1:
        return page_of(deliveries[0]), deliveries[0].endpoint.connection
    if deliveries:
        return _list(filters), None
    hints = find_hints(filters, rows=())
    if events := scope.nearest(hints.events, lambda each: each.connection):
        return _captured(filters, events[0].connection), events[0].connection
    if hints.event_type:
        return link("deliveries.index", eventType=hints.event_type), None
    endpoints = scope.nearest(hints.endpoints, lambda each: each.connection)
    if len(endpoints) == 1:
        return page_of(endpoints[0]), endpoints[0].connection
    return (link("endpoints.index") if endpoints else _list(filters)), None


def _captured(filters: Filter, connection: Connection) -> str:
    """A business id leads to its payment. An event's own id leads to the events, as do several ids."""
    text = filters.text or ""
    if searching.findable(searching.spellings(text), reads_payloads=False) or len(ids_within(text)) > 1:
        return link("events.index", connection, q=text)
    known = {each.value for each in payments.known_ids(text)}
    return link("payments.show", connection, id=known.pop() if len(known) == 1 else text.strip())


def _list(filters: Filter) -> str:
    """The list to search in. A provider that keeps no deliveries has only its events."""
    has_deliveries = filters.connection is None or filters.connection.can(Capability.HISTORY)
    return link("deliveries.index" if has_deliveries else "events.index", q=filters.text)
