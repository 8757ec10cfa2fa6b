"""Copies a SQLite database out, and back in. A copy is marked as one, so it is distrusted however it returns."""

import sqlite3
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from dashboard.core import files, folder_locks, installation, key_files
from dashboard.core.encryption import WrongKey, opens
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.transactions import transaction
from dashboard.maintenance import carry_over, keys, opening, payload_keys, storage
from dashboard.maintenance.carry_over_payloads import carry_erasures, carry_keys
from dashboard.settings import Settings


class Restored(NamedTuple):
    kept: Path | None
    """Where the database that was replaced is now."""
    caught_up: bool
    """Whether what was decided since the backup has been carried over from it."""
    erasures_kept: bool
    """Whether the payloads that were erased since the backup are erased in it too."""


def back_up(settings: Settings, target: Path, *, overwrite: bool) -> None:
    """It needs no key, and holds up no server."""
    if settings.database_url:
        raise UserError(
            "`backup` is for SQLite. Back up PostgreSQL with pg_dump, and save the key separately."
        )
    source = opening.existing_database(settings)
    own = target.resolve().parent == settings.data_dir.resolve()
    if own and target.resolve().name.startswith((storage.DATABASE_FILE, key_files.CURRENT)):
        raise BadInput(f"{target} is one of Hookwatch’s own files. Choose another name.")
    if target.exists() and not (overwrite and target.is_file()):
        raise UserError(f"{target} already exists. Choose another name, or add --overwrite.")
    with folder_locks.share(settings.data_dir), files.draft_of(target) as draft:
        _copy(source, draft)
        files.publish(draft, target)


def restore(
    settings: Settings,
    backup: Path,
    *,
    its_key: str | None = None,
    without_key: bool = False,
    carry: bool = True,
) -> Restored:
    """Nothing is replaced until the copy is known to open."""
    if settings.database_url:
        raise UserError(
            "`restore` is for SQLite. Load a dump with pg_restore, then run `hookwatch restored`."
        )
    if not backup.is_file():
        raise NotFound(f"There is no file {backup}.")
    live = settings.data_dir / storage.DATABASE_FILE
    with folder_locks.exclusively(settings.data_dir), files.draft_of(live) as draft:
        _copy(backup, draft)
        staging = settings.model_copy(update={"data_dir": draft.parent})
        old_key = _key_of_backup(draft, [its_key, storage.known_key(settings)], without_key)
        key = keys.key_for(settings)
        with opening.opened(staging, old_key or key, adopting=True):
            pass  # An upgrade encrypts the backup's payloads, with its own key if that is known.
        with (
            carry_over.replaced_database(settings) if carry else nullcontext() as replaced,
            opening.opened(staging, key),
            transaction(),
        ):
            installation.current().moving_to = None
            if old_key:
                keys.reseal(old_key, key)
            payload_keys.forget_if_lost()
            if replaced:
                carry_keys(replaced)
            caught_up = replaced is not None and carry_over.carry_over(replaced)
            erasures_kept = replaced is not None and carry_erasures(replaced)
            if old_key:
                keys.forget_lost_secrets()
            else:
                keys.adopt_new_key()
        kept = _set_aside(live)
        files.publish(draft, live)
    return Restored(kept, caught_up, erasures_kept)


def mark_restored(settings: Settings) -> None:
    """For a database that was put back by other means. The next start does the rest."""
    with opening.alone(settings, storage.secret_key(settings)), transaction():
        installation.current().place = installation.COPY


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
        raise UserError(f"Cannot copy {source} ({error}). Nothing was changed.") from None


def _key_of_backup(draft: Path, candidates: list[str | None], may_be_lost: bool) -> str | None:
    with closing(sqlite3.connect(draft)) as copy:
        checks = [check for (check,) in copy.execute("SELECT key_check FROM installation")]
    found = next((key for key in candidates for check in checks if key and opens(key, check)), None)
    if found is None and not may_be_lost:
        raise WrongKey(
            "The backup needs the key that it was made with. Give that with --key-file,"
            " or add --without-key to restore it and forget its secrets and encrypted payloads."
        )
    return found


def _set_aside(live: Path) -> Path | None:
    """It is copied and not moved, so that a kill never leaves the folder without a database.

    A log that was left beside the new file would be applied to it, so it goes with the old one.
    """
    kept = files.name_when_replaced(live)
    if live.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(live)) as old:  # It may well be damaged.
            old.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        files.copy(live, kept)
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{live}{suffix}").rename(f"{kept}{suffix}")
    return kept if kept.exists() else None
