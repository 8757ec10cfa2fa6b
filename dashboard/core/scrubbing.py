"""Removes from the database's files what its rows no longer hold."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.transactions import stop_reading


def rewrite_files() -> bool:
    """Slow, and for an upgrade. Says whether it could. On PostgreSQL the migration rewrites its own tables."""
    with _own_connection() as connection:
        if connection.dialect.name != "sqlite":
            connection.exec_driver_sql("VACUUM FULL pg_catalog.pg_statistic")  # It samples every column.
            connection.exec_driver_sql("ANALYZE events, event_keys, event_aliases")
            return True
        connection.exec_driver_sql("PRAGMA temp_store=FILE")  # The copy may not fit in memory.
        connection.exec_driver_sql("VACUUM")
    return empty_log(patience_ms=10_000)


def empty_log(patience_ms: int = 200) -> bool:
    """SQLite's log keeps earlier states of a page. Writers wait while this waits for readers, so it gives up."""
    if db.engine.dialect.name != "sqlite":
        return True
    with _own_connection() as connection:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={patience_ms}")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


@contextmanager
def _own_connection() -> Iterator[sa.Connection]:
    stop_reading()
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            yield connection
        finally:
            connection.invalidate()  # Its settings must not go back to the pool.
