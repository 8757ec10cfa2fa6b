"""Turns a finding's target into a link."""

from typing import Any
from urllib.parse import urlencode

from flask import request, url_for

from dashboard.core.clock import rfc3339
from dashboard.entrypoints.web.links import link
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.health.targets import Place, Target

OF_A_CONNECTION = {
    Place.OVERVIEW: "overview.index",
    Place.SYNC: "sync.index",
    Place.ENDPOINTS: "endpoints.index",
    Place.ENDPOINT: "endpoints.show",
    Place.DELIVERIES: "deliveries.index",
    Place.DELIVERY: "deliveries.show",
    Place.DEAD_LETTERS: "dead_letters.index",
    Place.CAPTURE: "captures.index",
}
BY_NUMBER = {
    Place.ROTATION: "cutovers.show",
    Place.ENDPOINT_MOVE: "endpoint_moves.show",
    Place.JOB: "jobs.show",
    Place.INCIDENT: "incidents.show",
    Place.SUSPENSION: "suspensions.show",
}


def target_path(target: Target, connection_name: str) -> str:
    """For an alert or a notice, which always names its connection. It runs no query."""
    if target.place is Place.STORED_PATH:
        return f"{request.script_root}{target.id}"
    if target.place in BY_NUMBER:
        return url_for(BY_NUMBER[target.place], id=target.id)
    query = urlencode({"connection": connection_name, **_filters(target)}, doseq=True)
    return f"{url_for(OF_A_CONNECTION[target.place], id=target.id)}?{query}"


def target_link(target: Target, connection: Connection) -> str:
    """For a page, which names the connection only where another could be meant."""
    if target.place not in OF_A_CONNECTION:
        return target_path(target, connection.name)
    return link(OF_A_CONNECTION[target.place], connection, id=target.id, **_filters(target))


def _filters(target: Target) -> dict[str, Any]:
    filters = {
        "endpoint": target.endpoint,
        "status": list(target.statuses),
        "state": target.state,
        "to": target.before and rfc3339(target.before),
    }
    return {name: value for name, value in filters.items() if value}
