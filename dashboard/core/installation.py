"""The one row that says which key a database needs, and whether it is the original or a copy."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model, db, upsert
from dashboard.core.encryption import Sealed, opens, seal
from dashboard.core.transactions import transaction

COPY = "copy"
CAUGHT_UP = "caught up"
"""A copy that has been given the users, tokens and redeliveries of the database that it replaced."""
MOVED = "moved"


class Installation(Model):
    __tablename__ = "installation"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    key_check: Mapped[str] = mapped_column(Sealed)
    place: Mapped[str]
    """What `here` said when it was last known to be current, or else `COPY`, `CAUGHT_UP` or `MOVED`."""
    moving_to: Mapped[str | None]
    """The PostgreSQL database that may hold a copy of this one, from the start of a move to its end."""
    moved_in: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """A move from SQLite into this database has been committed."""
    served_at: Mapped[str | None]
    """Where a server last listened, for links when there is no public URL."""


@transaction()
def ensure() -> None:
    """Give a new database its row, which ties it to the current key."""
    if db.session.get(Installation, 1) is None:
        first = upsert(Installation).values(id=1, key_check=seal("hookwatch"), place=here())
        db.session.execute(first.on_conflict_do_nothing())


def current() -> Installation:
    return db.session.get_one(Installation, 1)


@transaction()
def record_address(address: str) -> None:
    current().served_at = address


def here() -> str:
    """PostgreSQL numbers a table anew when it loads a dump, which gives a restore away."""
    if db.engine.dialect.name == "sqlite":
        return "sqlite"
    number = db.session.scalar(sa.text("SELECT 'installation'::regclass::oid"))
    return f"postgresql {number}"


def fits(secret_key: str) -> bool:
    return opens(secret_key, current().key_check)
