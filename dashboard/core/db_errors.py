"""What to say, and what to do, when the database fails or a process stalls with it."""

import logging

import sqlalchemy as sa
import tenacity

from dashboard.core.database import STALL_SECONDS, db
from dashboard.core.i18n import ENGLISH, _, speaking
from dashboard.core.messages import Message, message
from dashboard.core.text import one_line

FAILURES = (sa.exc.OperationalError, sa.exc.InternalError, sa.exc.TimeoutError)
"""Those that are the database's trouble, and not a mistake in a statement."""
RETRY_SECONDS = 40

log = logging.getLogger(__name__)


@message("database.disk_full")
def disk_full() -> str:
    return _("The database’s disk is full. What was stored is safe. Free some space, and try again.")


@message("database.disk_failed")
def disk_failed() -> str:
    return _("The database cannot write to its disk, which may be full. Free some space, and try again.")


def disk_trouble(error: sa.exc.SQLAlchemyError) -> Message | None:
    cause = getattr(error, "orig", None)
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    if code in ("SQLITE_FULL", "53100"):
        return disk_full()
    return disk_failed() if code.startswith("SQLITE_IOERR") else None


@speaking(ENGLISH)
def explain(error: sa.exc.SQLAlchemyError) -> str:
    """For a log or a terminal: it may name the database's host."""
    first_line = str(getattr(error, "orig", error)).partition("\n")[0]
    return str(disk_trouble(error) or f"The database failed: {one_line(first_line)}")


def as_failure(error: BaseException | None) -> sa.exc.SQLAlchemyError | None:
    """A driver's own error as one of `FAILURES`, or None if it is of another kind."""
    wrapped = sa.exc.DBAPIError.instance(None, None, error, Exception) if error else None
    return wrapped if isinstance(wrapped, FAILURES) else None


def retry_on_db_error() -> tenacity.Retrying:
    """Repeats a transaction through a restart of the database. It is for what cannot be had again."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(FAILURES),
        stop=tenacity.stop_after_delay(RETRY_SECONDS),
        wait=tenacity.wait_exponential(multiplier=0.05, max=1),
        before_sleep=_log_first_failure,
        reraise=True,
    )


def limit_stalls() -> None:
    """Have PostgreSQL end any transaction that this process freezes in, so that its locks pass to the others."""
    if db.engine.dialect.name == "postgresql":
        sa.event.listen(db.engine, "connect", _limit_stall)
        db.engine.dispose()


def _log_first_failure(state: tenacity.RetryCallState) -> None:
    if state.attempt_number == 1:
        log.warning("A provider’s reply cannot be recorded yet, because the database failed")


def _limit_stall(connection: sa.engine.interfaces.DBAPIConnection, _record: object) -> None:
    connection.cursor().execute(f"SET idle_in_transaction_session_timeout = '{STALL_SECONDS}s'")
    connection.commit()
