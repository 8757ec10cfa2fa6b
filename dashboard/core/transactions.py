"""The one place that commits. A use case opens its own transactions, and a helper works inside its caller's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from dashboard.core.database import db

LONGEST_GAP = 0.11
"""A writer that waits for SQLite's lock tries again after half as long as it has waited, and at least every 0.1 s."""


@contextmanager
def transaction(*, keep_loaded: bool = False) -> Iterator[None]:
    """Commit when the block ends, or roll back if it raises. It also works as a decorator.

    Rows that were loaded are read again after a commit, unless `keep_loaded` says that it changed none of them.
    """
    session = db.session()
    _require_none("Transactions do not nest. Call the helper, and not the use case.")
    session.info["in_transaction"] = True
    session.expire_on_commit = not keep_loaded
    try:
        yield
        session.commit()
    except BaseException:
        session.rollback()
        raise
    finally:
        del session.info["in_transaction"]
        session.expire_on_commit = True


@contextmanager
def batch_transaction() -> Iterator[None]:
    """A transaction in a long series. SQLite keeps no queue for its one lock, so this leaves others a gap to take it.

    Whatever the caller reads between two batches counts as part of that gap.
    """
    info = db.session().info
    if (gap := info.get("next_batch_at", 0) - time.monotonic()) > 0:
        time.sleep(gap)
    started_at = time.monotonic()
    with transaction():
        yield
    if db.engine.dialect.name == "sqlite":
        now = time.monotonic()
        info["next_batch_at"] = now + min((now - started_at) / 2, LONGEST_GAP)


def stop_reading() -> None:
    """Give the database connection back before a wait or a request. What was read is read again when next used."""
    _require_none("Nothing may wait, or call another host, inside a transaction.")
    db.session.rollback()


def reset_after_error() -> None:
    """Make the session usable again, for code that catches an error and goes on. A failed read can leave it broken."""
    db.session.rollback()


def _require_none(rule: str) -> None:
    session = db.session()
    if session.info.get("in_transaction"):
        raise RuntimeError(rule)
    if session.new or session.dirty or session.deleted or _has_written(session):
        raise RuntimeError("Something was changed outside a transaction, and nothing would own it.")


def _has_written(session: Session) -> bool:
    """Only SQLite can tell, since it opens a transaction for a write alone."""
    if db.engine.dialect.name != "sqlite" or not session.in_transaction():
        return False
    return bool(getattr(session.connection().connection.dbapi_connection, "in_transaction", False))
