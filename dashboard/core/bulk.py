"""Handles rows by the thousand, at a third of what the ORM would charge."""

from collections.abc import Sequence
from itertools import chain

import sqlalchemy as sa

from dashboard.core.database import Model, batches, db

ROWS_A_STATEMENT = 200
LARGE_CACHE_KIB = 12_000


def insert_rows(model: type[Model], names: Sequence[str], rows: Sequence[tuple[object, ...]]) -> None:
    """The values must be as they are stored. Rows that leave the same columns empty should be adjacent:
    binding a None costs more than anything else, so a column that a whole statement lacks is left out.
    """
    connection = db.session.connection()
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    for batch in batches(rows, ROWS_A_STATEMENT):
        columns = zip(names, zip(*batch, strict=True), strict=True)
        filled = {name: values for name, values in columns if values.count(None) < len(batch)}
        marks = ", ".join([f"({', '.join([mark] * len(filled))})"] * len(batch))
        statement = f"INSERT INTO {model.__tablename__} ({', '.join(filled)}) VALUES {marks}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(zip(*filled.values(), strict=True))))


def enlarge_cache() -> None:
    """Ids are random, so each batch walks their whole index. A server has too many connections to cache it in each."""
    if db.engine.dialect.name == "sqlite":
        pragma = f"PRAGMA cache_size=-{LARGE_CACHE_KIB}"
        sa.event.listen(db.engine, "connect", lambda connection, _record: connection.execute(pragma))
        db.engine.dispose()
