"""Finds connections."""

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.remembering import remembered
from dashboard.core.text import one_line
from dashboard.mirror.connections.models import Connection, FormerName

_ALL = sa.select(Connection).order_by(Connection.id)


@remembered
def everything() -> list[Connection]:
    return list(db.session.scalars(_ALL))


def live() -> list[Connection]:
    return [connection for connection in everything() if not connection.archived]


def at_address(provider: str, base_url: str) -> list[Connection]:
    return [each for each in everything() if (each.provider, each.base_url) == (provider, base_url)]


def named(name: str) -> Connection | None:
    return next((each for each in everything() if each.name.casefold() == _folded(name)), None)


def ever_named(name: str) -> Connection | None:
    """The connection that has this name, or else the one that had it last."""
    if current := named(name):
        return current
    former = db.session.get(FormerName, _folded(name))
    return former.connection if former else None


def chosen(name: str | None) -> Connection | None:
    """The connection that a `connection` filter names, or None if it is blank."""
    if name is None or not name.strip():
        return None
    if found := ever_named(name):
        return found
    typed, names = name.strip()[:80], ", ".join(connection.name for connection in everything())
    if not names:
        raise BadInput(_("There is no connection “%(name)s”, and no other yet.", name=typed))
    raise BadInput(
        _("There is no connection “%(name)s”. The connections are: %(names)s.", name=typed, names=names)
    )


def _folded(name: str) -> str:
    return " ".join(one_line(name).split()).casefold()
