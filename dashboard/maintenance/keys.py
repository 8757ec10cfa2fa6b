"""Changes the secret key, or goes on without one that is lost."""

from pathlib import Path

import sqlalchemy as sa
from cryptography.fernet import MultiFernet

from dashboard.audit import actions as audit
from dashboard.audit.models import COMMAND_LINE
from dashboard.core import clock, installation, key_files
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import Sealed, WrongKey, cipher, opens, seal
from dashboard.core.errors import BadInput, UserError
from dashboard.core.handovers import Handover
from dashboard.maintenance import access, restoring, storage
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events.models import Capture
from dashboard.monitoring.alerts.channel_models import FAILURES_SHOWN, Channel, Heartbeat
from dashboard.operations.rotation.models import Cutover
from dashboard.settings import SHORTEST_KEY, Settings


def change_file(settings: Settings) -> Path | None:
    """Replace the generated key. Returns where the old one is kept."""
    old = storage.secret_key(settings)
    with access.alone(settings, old):
        _require_fit(settings, old)
        _change(old, key_files.generate(settings.data_dir / key_files.NEXT))
        return key_files.promote(settings.data_dir)


def change_to(settings: Settings, new: str) -> None:
    """For a key that comes from HOOKWATCH_SECRET_KEY."""
    old = storage.secret_key(settings)
    if len(new) < SHORTEST_KEY or new == old:
        raise BadInput(f"The new key must have at least {SHORTEST_KEY} characters, and differ from the old.")
    with access.alone(settings, old):
        _require_fit(settings, old)
        _change(old, new)


def reset(settings: Settings) -> None:
    """Adopt the key in the settings or the data folder, or else a new one."""
    if not settings.database_url:
        access.existing_database(settings)
    key = key_for(settings)
    with access.alone(settings, key):
        if installation.fits(key):
            raise UserError(
                "The key is the right one, so nothing was reset. To replace it, use `key change`."
            )
        _require_lost(settings)
        forget_secrets()
        db.session.commit()


def key_for(settings: Settings) -> str:
    return storage.known_key(settings) or key_files.generate(settings.data_dir / key_files.CURRENT)


def file_that_fits(settings: Settings) -> Path | None:
    """Among the data folder's keys: the current one, the next, and those that were replaced."""
    paths = sorted(settings.data_dir.glob(f"{key_files.CURRENT}*"))
    return next((path for path in paths if (key := key_files.read(path)) and installation.fits(key)), None)


def reseal(old: str, new: str) -> None:
    """Encrypt every secret again, in the caller's transaction."""
    both = MultiFernet([cipher(new), cipher(old)])
    columns = [each for rows in db.metadata.sorted_tables for each in rows.c if isinstance(each.type, Sealed)]
    for column in columns:
        for sealed in db.session.scalars(sa.select(column).where(column.is_not(None))).all():
            if opens(old, sealed):
                fresh = both.rotate(sealed).decode()
                changed_rows(sa.update(column.table).where(column == sealed).values({column: fresh}))
    db.session.expire_all()


def forget_secrets() -> None:
    """In the caller's transaction. Whatever needed a secret then shows as failing, and says how to mend it."""
    restoring.doubt_secrets("The secret was lost with Hookwatch’s key.")
    db.session.flush()
    changed_rows(sa.update(Cutover).values(secret=None))
    changed_rows(sa.update(Capture).values(secret=None, old_secret=None))
    changed_rows(sa.delete(Heartbeat))
    changed_rows(sa.delete(Handover))
    refusal = "The password was lost with Hookwatch’s key. Enter it again."
    live = sa.update(Connection).where(Connection.password.is_not(None))
    changed_rows(live.values(password=seal(""), access_token=None, refresh_token=None, refusal=refusal))
    error = "The URL was lost with Hookwatch’s key. Enter it again."
    failing = {"error": error, "failures": FAILURES_SHOWN, "failing_since": clock.now(), "retry_at": None}
    changed_rows(sa.delete(Channel).filter_by(from_settings=True))  # The worker adds them again.
    changed_rows(sa.update(Channel).values(url=seal(""), **failing))
    installation.current().key_check = seal("hookwatch")
    audit.record(COMMAND_LINE, "key.reset", detail="Every stored secret was forgotten.")


def _require_fit(settings: Settings, key: str) -> None:
    if not installation.fits(key):
        _require_lost(settings)
        raise WrongKey(f"The current key is not the key of this database. {storage.IF_LOST}")


def _require_lost(settings: Settings) -> None:
    """A stray setting, or a change of key that was cut short, leaves the right key in the data folder."""
    if path := file_that_fits(settings):
        remedy = (
            "Set HOOKWATCH_SECRET_KEY to it" if settings.secret_key else f"Copy it to {key_files.CURRENT}"
        )
        raise WrongKey(f"Nothing was changed: the key of this database is in {path}. {remedy}.")


def _change(old: str, new: str) -> None:
    reseal(old, new)
    audit.record(COMMAND_LINE, "key.change")
    db.session.commit()
