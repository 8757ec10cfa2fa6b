"""Finds connections."""

import sqlalchemy as sa

from dashboard.connections.models import Connection
from dashboard.core.database import db
from dashboard.core.errors import BadInput


def everything() -> list[Connection]:
    return list(db.session.scalars(sa.select(Connection).order_by(Connection.id)))


def live() -> list[Connection]:
    return [connection for connection in everything() if not connection.archived]


def named(name: str) -> Connection | None:
    wanted = " ".join(name.split()).casefold()
    return next((each for each in everything() if each.name.casefold() == wanted), None)


def chosen(name: str | None) -> Connection | None:
    """The connection that a `connection` filter names, or None if it is blank."""
    if name is None or not name.strip():
        return None
    if found := named(name):
        return found
    names = ", ".join(connection.name for connection in everything()) or "none yet"
    raise BadInput(f"There is no connection “{name.strip()[:80]}”. The connections are: {names}.")
