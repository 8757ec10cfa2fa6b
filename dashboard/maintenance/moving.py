"""Moves a SQLite database into an empty PostgreSQL one, in one transaction."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import COMMAND_LINE
from dashboard.core import installation, key_files
from dashboard.core.database import changed_rows, db, table
from dashboard.core.encryption import WrongKey, seal
from dashboard.core.errors import UserError
from dashboard.core.handovers import Handover
from dashboard.core.keyring import StoredKeyring
from dashboard.core.leases import LeaseRecord
from dashboard.core.transactions import transaction
from dashboard.maintenance import keys, messages, opening, storage
from dashboard.settings import Settings

LEFT_BEHIND = (table(LeaseRecord), table(Handover), table(installation.Installation))


def move(settings: Settings) -> dict[str, int]:
    """From the data folder to the settings' database and key. Returns the number of rows in each table."""
    if not settings.database_url:
        raise UserError(
            "Set HOOKWATCH_DATABASE_URL to an empty PostgreSQL database, and HOOKWATCH_SECRET_KEY."
        )
    source = settings.model_copy(update={"database_url": None})
    path, key = opening.existing_database(source), storage.secret_key(settings)
    with opening.alone(source, key):
        old_key, place = _key_of_source(settings, key), installation.current().place
        if place == installation.MOVED:
            raise UserError(f"{path} has already been moved.")
        is_copy = place != installation.here()
        resumed = _resumes_a_move(target := _name_of(settings.database_url), path)
        with opening.alone(settings, key), closing(sqlite3.connect(path)) as original, transaction():
            if not (resumed and installation.current().moved_in):
                _note_move(original, None)
                changed_rows(sa.delete(StoredKeyring))  # The payloads bring their own.
                _require_empty()
                for rows in _tables():
                    _copy(original, rows)
                _finish(old_key, key, is_copy)
                # Two ledgers of one account would each believe that they alone redeliver.
                _note_move(original, target)
        with transaction():
            changed_rows(
                sa.update(installation.Installation).values(place=installation.MOVED, moving_to=None)
            )
        return {
            rows.name: db.session.scalar(sa.select(sa.func.count()).select_from(rows)) or 0
            for rows in _tables()
        }


def _name_of(database_url: str) -> str:
    url = sa.make_url(database_url)
    return f"{url.host or url.query.get('host', 'localhost')}:{url.port or 5432}/{url.database or ''}"


def _resumes_a_move(target: str, path: Path) -> bool:
    """Only the database that a move was going to can say whether it got there."""
    earlier = installation.current().moving_to
    if earlier and earlier != target:
        raise UserError(
            f"A move to {earlier} was cut short, and may be complete. Run this again with that database."
            f" If it is gone, run `hookwatch restore {path}` without HOOKWATCH_DATABASE_URL."
        )
    return earlier is not None


def _note_move(original: sqlite3.Connection, target: str | None) -> None:
    with original:
        original.execute("UPDATE installation SET moving_to = ?", [target])


def _tables() -> list[sa.Table]:
    return [rows for rows in db.metadata.sorted_tables if rows not in LEFT_BEHIND]


def _key_of_source(settings: Settings, key: str) -> str:
    if installation.fits(key):
        return key
    if (path := keys.file_that_fits(settings)) and (kept := key_files.read(path)):
        return kept
    raise WrongKey("Neither HOOKWATCH_SECRET_KEY nor the data folder holds the key of the SQLite database.")


def _require_empty() -> None:
    names = ", ".join(rows.name for rows in _tables())
    db.session.execute(sa.text(f"LOCK TABLE {names} IN EXCLUSIVE MODE"))
    for rows in _tables():
        if db.session.scalar(sa.select(sa.exists().select_from(rows))):
            raise UserError(f"The PostgreSQL database is not empty: it has {rows.name}. Move into a new one.")


def _copy(original: sqlite3.Connection, rows: sa.Table) -> None:
    """Values go as they are stored, since both engines spell them alike."""
    import psycopg

    columns = ", ".join(f'"{column.name}"' for column in rows.c)
    statement = f"COPY {rows.name} ({columns}) FROM STDIN"
    target: Any = db.session.connection().connection.driver_connection
    try:
        with target.cursor() as cursor, cursor.copy(statement) as copy:
            for row in original.execute(f"SELECT {columns} FROM {rows.name}"):
                copy.write_row([_storable(value) for value in row])
    except (psycopg.Error, sqlite3.Error) as error:
        reason = str(error).partition("\n")[0]  # The later lines quote the row.
        raise UserError(f"Nothing was moved: copying {rows.name} failed ({reason}).") from None
    if (key := rows.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(rows.name, key.name)
        # The id of a deleted row is not used again either.
        [used] = original.execute(
            "SELECT nullif(max(seq), 0) FROM sqlite_sequence WHERE name = ?", [rows.name]
        ).fetchone()
        db.session.execute(sa.select(sa.func.setval(sequence, sa.func.greatest(sa.func.max(key), used))))


def _storable(value: object) -> object:
    return value.replace("\x00", "\ufffd") if isinstance(value, str) else value


def _finish(old_key: str, key: str, is_copy: bool) -> None:
    keys.reseal(old_key, key)
    ours = installation.current()
    ours.moved_in = True
    ours.key_check, ours.place = seal("hookwatch"), installation.COPY if is_copy else installation.here()
    audit.record(COMMAND_LINE, "database.move", detail=messages.moved())
    for rows in _tables():
        db.session.execute(sa.text(f"ANALYZE {rows.name}"))
