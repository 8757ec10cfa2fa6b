"""Tells the accounts of a provider apart by their endpoints, where the provider gives no account id."""

from collections.abc import Collection

from dashboard.core.database import db, lock
from dashboard.core.errors import UserError
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries


def owns_any(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    return any(each.provider_id in endpoint_ids for each in queries.list_endpoints(connection))


def could_be(connection: Connection, endpoint_ids: Collection[str]) -> bool:
    """Whether a list of endpoints can be this connection's. With none known, there is no history to mix."""
    return owns_any(connection, endpoint_ids) or not queries.list_endpoints(connection)


def question(connection: Connection) -> str:
    return (
        f"The new key lists none of the known endpoints of {connection.name}, so it may be another account’s."
        " An admin must say whose it is, on the connection’s page."
    )


def require_same_account(connection: Connection, endpoint_ids: Collection[str]) -> None:
    """Check a key from the settings against its first list. If it is in doubt, the connection stops."""
    if not connection.account_unconfirmed:
        return
    lock(Connection, connection.id)
    if could_be(connection, endpoint_ids):
        connection.account_unconfirmed = False
        return
    connection.refusal = question(connection)
    db.session.commit()
    raise UserError(connection.refusal)
