"""Finds endpoints."""

from collections.abc import Collection

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.remembering import remembered
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint

_ALL = sa.select(Endpoint)


@remembered
def list_endpoints(connection: Connection | None) -> list[Endpoint]:
    """Every endpoint of one connection, or of all. The active ones come first."""
    return [each for each in _everything() if connection is None or each.connection_id == connection.id]


def list_app_endpoints(connection: Connection | None) -> list[Endpoint]:
    """The endpoints that lead to the user's app, and not to Hookwatch."""
    return [endpoint for endpoint in list_endpoints(connection) if not endpoint.is_capture]


def find(connection: Connection, provider_id: str) -> Endpoint | None:
    return db.session.scalar(
        sa.select(Endpoint).filter_by(connection_id=connection.id, provider_id=provider_id)
    )


def with_ids(provider_ids: Collection[str], connection: Connection | None) -> list[Endpoint]:
    return [
        endpoint
        for endpoint in list_endpoints(connection)
        if any(
            endpoint.connection.profile.ids.matches(typed.strip(), endpoint.provider_id)
            for typed in provider_ids
        )
    ]


def is_last_active(endpoint: Endpoint) -> bool:
    return [each for each in list_app_endpoints(endpoint.connection) if each.active] == [endpoint]


def subscribed_types(connection: Connection) -> list[str]:
    """The event types that the app's endpoints name."""
    return sorted(
        {name for endpoint in list_app_endpoints(connection) for name in endpoint.event_types or ()}
    )


@remembered
def _everything() -> list[Endpoint]:
    found = db.session.scalars(_ALL)
    return sorted(found, key=lambda each: (each.connection_id, not each.active, each.label, each.id))
