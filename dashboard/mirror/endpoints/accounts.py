"""Tells the accounts of a provider apart by their endpoints, where the provider gives no account id."""

from collections.abc import Collection

from dashboard.core.database import db, lock
from dashboard.core.errors import UserError
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import messages, queries


def owns_any(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    return any(each.provider_id in endpoint_ids for each in queries.list_endpoints(connection))


def could_be(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    """Whether a list of endpoints can be this connection's. With none known, there is no history to mix."""
    return owns_any(connection, endpoint_ids) or not queries.list_endpoints(connection)


def confirm(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    """Check a new key from the settings against its first list. Returns whether the list may be stored."""
    if connection.account_unconfirmed:
        lock(Connection, connection.id)
        if not could_be(connection, endpoint_ids):
            return False
        connection.account_unconfirmed = False
    return True


def require_same_account(connection: Connection, endpoint_ids: Collection[str]) -> None:
    if not confirm(connection, endpoint_ids):
        connection.refusal = str(messages.account_in_doubt(connection.name))
        db.session.commit()
        raise UserError(connection.refusal)
