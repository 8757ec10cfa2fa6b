"""Opens a database for work that no other Hookwatch process may run beside."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa
import tenacity
from flask import Flask

from dashboard.core import folder_locks
from dashboard.core.database import db
from dashboard.core.errors import NotFound, UserError
from dashboard.core.transactions import stop_reading
from dashboard.maintenance import storage
from dashboard.settings import Settings

LEAVING_SECONDS = 2
"""PostgreSQL goes on listing a client for a moment after it has gone."""

_OTHERS = sa.text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND application_name LIKE :ours AND application_name <> current_setting('application_name')"
)


@contextmanager
def alone(settings: Settings, key: str, *, adopting: bool = False) -> Iterator[None]:
    """`key` is what new secrets are sealed with. It is not checked."""
    if not settings.database_url:
        existing_database(settings)
    with (
        nullcontext() if settings.database_url else folder_locks.exclusively(settings.data_dir),
        opened(settings, key, adopting=adopting),
    ):
        if settings.database_url:
            _require_no_other_client()
        yield


@contextmanager
def opened(settings: Settings, key: str, *, adopting: bool = False) -> Iterator[None]:
    app = Flask("dashboard")
    app.extensions["settings"] = settings
    try:
        storage.connect(app, settings, key, adopting=adopting)
        with app.app_context():
            yield
    finally:
        storage.close(app)


def existing_database(settings: Settings) -> Path:
    """With a mistyped folder, a new and empty database would pass for the real one."""
    if not storage.has_database(settings.data_dir):
        raise NotFound(f"There is no database in {settings.data_dir}. Check HOOKWATCH_DATA_DIR.")
    return settings.data_dir / storage.DATABASE_FILE


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(UserError),
    stop=tenacity.stop_after_delay(LEAVING_SECONDS),
    wait=tenacity.wait_fixed(0.05),
    reraise=True,
)
def _require_no_other_client() -> None:
    others = db.session.scalar(_OTHERS, {"ours": f"{storage.CLIENT_NAME} %"})
    stop_reading()
    if others:
        raise UserError(folder_locks.IN_USE)
