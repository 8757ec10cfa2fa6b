"""Tells the accounts of a provider apart by their endpoints, where the provider gives no account id."""

from collections.abc import Collection

from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries


def owns_any(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    return any(each.provider_id in endpoint_ids for each in queries.list_endpoints(connection))


def could_be(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    """Whether a list of endpoints can be this connection's. With none known, there is no history to mix."""
    return owns_any(connection, endpoint_ids) or not queries.list_endpoints(connection)
