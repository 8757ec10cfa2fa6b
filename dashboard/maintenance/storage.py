"""Opens the data folder and the database, and brings the schema up to date."""

import logging
import os
import secrets
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from flask import Flask

from dashboard.core import assets, folder_locks, installation, key_files, keyring, scrubbing
from dashboard.core.database import db
from dashboard.core.encryption import WrongKey, opens
from dashboard.core.errors import UserError
from dashboard.core.transactions import transaction
from dashboard.maintenance import declarations, payload_keys
from dashboard.settings import Settings

DATABASE_FILE = "hookwatch.db"
CLIENT_NAME = "hookwatch"
IF_LOST = (
    "If it is lost, `hookwatch key reset` keeps the history and forgets the stored secrets and payloads."
)

log = logging.getLogger(__name__)

declarations.load()


def open_storage(app: Flask, settings: Settings) -> None:
    if not settings.database_url:
        app.extensions["storage_lock"] = folder_locks.share(settings.data_dir)
    try:
        # On PostgreSQL, the migrations take a lock of their own.
        with nullcontext() if settings.database_url else folder_locks.in_turn(settings.data_dir):
            connect(app, settings, secret_key(settings))
            with app.app_context():
                _check(app, settings)
                payload_keys.finish_change()
    except BaseException:
        close(app)
        raise


def connect(app: Flask, settings: Settings, key: str, *, adopting: bool = False) -> None:
    """With no lock taken. Only an upgrade that encrypts checks the key, unless the old one is lost (`adopting`)."""
    app.config["SECRET_KEY"] = key
    app.config["SQLALCHEMY_DATABASE_URI"] = settings.database_url or sqlite_url(settings.data_dir)
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = _engine_options(settings)
    db.init_app(app)
    with app.app_context():
        _upgrade(app, settings, adopting)
        installation.ensure()
        keyring.ensure()
        keyring.load()
        _scrub_if_due(settings)


def close(app: Flask) -> None:
    if "sqlalchemy" in app.extensions:
        with app.app_context():
            db.engine.dispose()
    if lock := app.extensions.pop("storage_lock", None):
        lock.close()


def secret_key(settings: Settings) -> str:
    """A key is generated for a new database alone: beside an old one it would hide that the secrets are lost."""
    if key := known_key(settings):
        return key
    if has_database(settings.data_dir):
        raise WrongKey(
            f"The key {settings.data_dir / key_files.CURRENT} is missing."
            f" Put it back, or set HOOKWATCH_SECRET_KEY to it. {IF_LOST}"
        )
    return key_files.generate(settings.data_dir / key_files.CURRENT)


def known_key(settings: Settings) -> str | None:
    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    return key_files.read(settings.data_dir / key_files.CURRENT)


def has_database(folder: Path) -> bool:
    path = folder / DATABASE_FILE
    return path.is_file() and path.stat().st_size > 0


def _check(app: Flask, settings: Settings) -> None:
    if installation.current().place == installation.MOVED:
        raise UserError(
            "This database has moved to PostgreSQL, so set HOOKWATCH_DATABASE_URL."
            f" To go back to it, run `hookwatch restore {settings.data_dir / DATABASE_FILE}`."
        )
    if target := installation.current().moving_to:
        raise UserError(f"A move to {target} was cut short. Run `hookwatch move-to-postgresql` again.")
    if installation.fits(app.config["SECRET_KEY"]) and keyring.load():
        return
    upcoming = None if settings.secret_key else key_files.read(settings.data_dir / key_files.NEXT)
    if upcoming and installation.fits(upcoming):  # A change of key was cut short after its commit.
        key_files.promote(settings.data_dir)
        app.config["SECRET_KEY"] = upcoming
        keyring.load()
        return
    raise _wrong_key(settings)


def _wrong_key(settings: Settings) -> WrongKey:
    source = "HOOKWATCH_SECRET_KEY" if settings.secret_key else settings.data_dir / key_files.CURRENT
    return WrongKey(f"{source} is not the key of this database. Put the right one back. {IF_LOST}")


def sqlite_url(folder: Path) -> sa.URL:
    path = folder / DATABASE_FILE
    if not path.exists():
        path.touch(mode=0o600)
    return sa.URL.create("sqlite", database=str(path))


def _engine_options(settings: Settings) -> dict[str, Any]:
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": -1}
    options["query_cache_size"] = 2000  # Hookwatch has more statements than the default of 500.
    if not settings.database_url:
        return options
    # Without these, a server that has vanished from the network holds a thread for hours.
    patience = {"connect_timeout": 10, "keepalives_idle": 15, "tcp_user_timeout": 30_000}
    given = sa.make_url(settings.database_url).query
    arguments = {
        **{name: value for name, value in patience.items() if name not in given},
        "application_name": f"{CLIENT_NAME} {secrets.token_hex(4)}",
        "client_encoding": "utf8",
    }
    return options | {"pool_pre_ping": True, "max_overflow": 10, "connect_args": arguments}


def _upgrade(app: Flask, settings: Settings, adopting: bool) -> None:
    """Alembic is slow to load, so the revisions are read from the names of their files."""
    known = sorted(path.name.partition("_")[0] for path in assets.MIGRATIONS.glob("versions/[0-9]*.py"))
    revision = _revision()
    if revision and revision not in known:
        raise UserError("The database was written by a newer Hookwatch. Upgrade Hookwatch to open it.")
    if revision != known[-1] or os.environ.get("FLASK_RUN_FROM_CLI"):  # The latter is for `flask db`.
        from alembic import command
        from flask_migrate import Migrate

        config = Migrate(app, db, directory=str(assets.MIGRATIONS)).get_config()
        if revision and not sa.inspect(db.engine).has_table(keyring.StoredKeyring.__tablename__):
            config.attributes["secret_key"] = _key_to_encrypt_with(
                app.config["SECRET_KEY"], settings, adopting
            )
        command.upgrade(config, "head")


def _key_to_encrypt_with(given: str, settings: Settings, adopting: bool) -> str:
    """The database's own, wherever it is. Payloads that were encrypted with a stray key would be lost with it."""
    with db.engine.connect() as connection:
        check = connection.exec_driver_sql("SELECT key_check FROM installation").scalar()
    files = sorted(settings.data_dir.glob(f"{key_files.CURRENT}*"))
    for key in chain([given, known_key(settings)], map(key_files.read, files)):
        if key and (check is None or opens(key, check)):
            return key
    if adopting:
        return given
    raise _wrong_key(settings)


def _scrub_if_due(settings: Settings) -> None:
    """The mark goes last, so a start that is killed here leaves the work to the next."""
    if not keyring.stored().scrub_due:
        return
    if not scrubbing.rewrite_files():
        log.warning(
            "Another program has the database open, so it may still hold clear payloads. Restart Hookwatch."
        )
        return
    with transaction():
        keyring.stored().scrub_due = False
    for path in sorted(settings.data_dir.glob(f"{DATABASE_FILE}.replaced-*")):
        log.warning("Payloads are now encrypted, but not those in %s. Delete it if you do not need it.", path)


def _revision() -> str | None:
    with db.engine.connect() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
