"""Builds the URLs of pages."""

import re
from datetime import datetime
from functools import lru_cache, singledispatch
from typing import Any
from urllib.parse import quote, urlencode

from flask import g, request, url_for

from dashboard.core.clock import rfc3339
from dashboard.entrypoints.web import scope
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.events.models import Event
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.incidents.models import Incident
from dashboard.operations.endpoint_moves.models import EndpointMove
from dashboard.operations.recovery.models import Job
from dashboard.operations.rotation.models import Cutover

PAGING = ("cursor", "rows")
ANY_ID = "__id__"
PLAIN = re.compile(r"[A-Za-z0-9_.-]+")


def path_of(view: str, /, **values: Any) -> str:
    """`url_for`, for the few dozen scripts, styles and pages that every page names."""
    return _path_under(request.script_root, view, **values)


@lru_cache(maxsize=1024)
def _path_under(_script_root: str, view: str, /, **values: Any) -> str:
    return url_for(view, **values)


def link(view: str, connection: Connection | None = None, /, id: str | None = None, **values: Any) -> str:
    """Names the connection where the reader has chosen it, or where another could be meant."""
    path, name = _route(view, connection, id is not None)
    if name:
        values.setdefault("connection", name)
    return (path.replace(ANY_ID, quote(id, safe="")) if id else path) + (_query(values) if values else "")


def _route(view: str, connection: Connection | None, with_id: bool) -> tuple[str, str | None]:
    """A list links to a few routes many times over, so each is worked out once for a request."""
    routes: dict[object, tuple[str, str | None]] = g.setdefault("routes", {})
    if (key := (view, connection, with_id)) not in routes:
        chosen = scope.connection_if_known()
        named = connection or chosen
        twins = named and sum(each.provider == named.provider for each in scope.all_connections()) > 1
        name = named.name if named and (twins or chosen is named or named.archived) else None
        routes[key] = path_of(view, id=ANY_ID if with_id else None), name
    return routes[key]


def here(view: str | None = None, /, **changes: Any) -> str:
    """This page, or another with the same filters, from its first row. None removes a parameter."""
    kept = {
        name: [value for value in values if value]
        for name, values in request.args.lists()
        if name not in PAGING
    }
    return (url_for(view) if view else quote(request.script_root + request.path)) + _query(kept | changes)


def absolute(path: str) -> str:
    """Of a path from `url_for`, or with an empty one, of Hookwatch itself."""
    return request.host_url.rstrip("/") + (path or request.script_root)


@singledispatch
def page_of(subject: object) -> str:
    raise TypeError(f"{type(subject).__name__} has no page")


@page_of.register
def _(endpoint: Endpoint) -> str:
    if endpoint.is_capture:
        return link("captures.index", endpoint.connection)
    return link("endpoints.show", endpoint.connection, id=endpoint.provider_id)


@page_of.register
def _(delivery: Delivery) -> str:
    return link("deliveries.show", delivery.endpoint.connection, id=delivery.provider_id)


@page_of.register
def _(chain: Chain) -> str:
    return link("deliveries.show", chain.endpoint.connection, id=(chain.head or chain.latest).provider_id)


@page_of.register
def _(cutover: Cutover) -> str:
    return url_for("cutovers.show", id=cutover.id)


@page_of.register
def _(move: EndpointMove) -> str:
    return url_for("endpoint_moves.show", id=move.id)


@page_of.register
def _(job: Job) -> str:
    return url_for("jobs.show", id=job.id)


@page_of.register
def _(event: Event) -> str:
    return link("events.show", event.connection, id=event.provider_id)


@page_of.register
def _(suspension: Suspension) -> str:
    return url_for("suspensions.show", id=suspension.id)


@page_of.register
def _(alert: Alert) -> str:
    return url_for("alerts.show", id=alert.id)


@page_of.register
def _(incident: Incident) -> str:
    return url_for("incidents.show", id=incident.id)


def _query(values: dict[str, Any]) -> str:
    pairs = [_pair(name, value) for name, value in values.items() if value is not None]
    query = "&".join(filter(None, pairs))
    return f"?{query}" if query else ""


def _pair(name: str, value: Any) -> str:
    if isinstance(value, str) and PLAIN.fullmatch(name + value):  # As most ids are, row after row.
        return f"{name}={value}"
    return urlencode({name: rfc3339(value) if isinstance(value, datetime) else value}, doseq=True, safe=":*")
