"""Copies a SQLite database out, and back in. A copy is marked as one, so it is distrusted however it returns."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from dashboard import storage
from dashboard.core import files, folder_locks, installation, key_files
from dashboard.core.database import db
from dashboard.core.encryption import WrongKey
from dashboard.core.errors import BadInput, NotFound, Refusal
from dashboard.maintenance import access, keys
from dashboard.settings import Settings

SIDE_FILES = ("-wal", "-shm")


def back_up(settings: Settings, target: Path, *, overwrite: bool) -> None:
    """It needs no key, and holds up no server."""
    if settings.database_url:
        raise Refusal("`backup` is for SQLite. Back up PostgreSQL with pg_dump, and save the key separately.")
    source = access.existing_database(settings)
    own = target.resolve().parent == settings.data_dir.resolve()
    if own and target.resolve().name.startswith((storage.DATABASE_FILE, key_files.CURRENT)):
        raise BadInput(f"{target} is one of Hookwatch’s own files. Choose another name.")
    if target.exists() and not (overwrite and target.is_file()):
        raise Refusal(f"{target} already exists. Choose another name, or add --overwrite.")
    with folder_locks.share(settings.data_dir), files.draft_of(target) as draft:
        _copy(source, draft)
        files.publish(draft, target)


def restore(
    settings: Settings, backup: Path, *, its_key: str | None = None, without_key: bool = False
) -> Path | None:
    """Returns where the database that it replaced is kept. Nothing is replaced until the copy is known to open."""
    if settings.database_url:
        raise Refusal("`restore` is for SQLite. Load a dump with pg_restore, then run `hookwatch restored`.")
    if not backup.is_file():
        raise NotFound(f"There is no file {backup}.")
    live = settings.data_dir / storage.DATABASE_FILE
    with folder_locks.exclusively(settings.data_dir), files.draft_of(live) as draft:
        _copy(backup, draft)
        _rekey(settings, draft, its_key, without_key)
        kept = _set_aside(live)
        files.publish(draft, live)
    return kept


def mark_restored(settings: Settings) -> None:
    """For a database that was put back by other means. The next start does the rest."""
    with access.alone(settings, storage.secret_key(settings)):
        installation.current().place = installation.COPY
        db.session.commit()


def _copy(source: Path, draft: Path) -> None:
    """VACUUM reads one snapshot, and leaves behind the free pages, where wiped secrets may linger."""
    try:
        with closing(sqlite3.connect(source, timeout=60)) as original:
            if not original.execute("SELECT 1 FROM sqlite_master WHERE name = 'installation'").fetchone():
                raise BadInput(f"{source} is not a Hookwatch database.")
            original.execute("VACUUM INTO ?", [str(draft)])
        with closing(sqlite3.connect(draft)) as copy, copy:
            if copy.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise BadInput(f"{source} is damaged.")
            copy.execute("UPDATE installation SET place = ?", [installation.COPY])
    except sqlite3.Error as error:
        raise Refusal(f"Cannot copy {source} ({error}). Nothing was changed.") from None


def _rekey(settings: Settings, draft: Path, its_key: str | None, without_key: bool) -> None:
    """Leave the draft encrypted with this installation's key."""
    staging = settings.model_copy(update={"data_dir": draft.parent})
    with access.opened(staging, "unused"):
        old = next(
            (key for key in (its_key, storage.known_key(settings)) if key and installation.fits(key)), None
        )
    if old is None and not without_key:
        raise WrongKey(
            "The backup needs the key that it was made with. Give that with --key-file,"
            " or add --without-key to restore it and forget its secrets."
        )
    with access.opened(staging, new := keys.key_for(settings)):
        if old:
            keys.reseal(old, new)
        else:
            keys.forget_secrets()
        db.session.commit()


def _set_aside(live: Path) -> Path | None:
    """A log that was left beside the new file would be applied to it, so it goes with the old one."""
    kept = files.name_when_replaced(live)
    if live.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(live)) as old:  # It may well be damaged.
            old.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for suffix in (*SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            Path(f"{live}{suffix}").rename(f"{kept}{suffix}")
    return kept if kept.exists() else None
