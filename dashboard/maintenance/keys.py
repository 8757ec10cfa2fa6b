"""Changes the secret key, or goes on without one that is lost."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from cryptography.fernet import MultiFernet
from flask import current_app

from dashboard.accounts import codes
from dashboard.audit import actions as audit
from dashboard.audit.models import COMMAND_LINE
from dashboard.core import installation, key_files, keyring
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import Sealed, WrongKey, cipher, is_lost, opens, seal
from dashboard.core.errors import BadInput, UserError
from dashboard.core.handovers import Handover
from dashboard.core.transactions import transaction
from dashboard.maintenance import messages, opening, payload_keys, storage
from dashboard.mirror.connections import queries as connections
from dashboard.monitoring.alerts import after_restore
from dashboard.operations.recovery.replay import actions as replays
from dashboard.operations.rotation import doubts
from dashboard.settings import SHORTEST_KEY, Settings


def change_file(settings: Settings) -> Path | None:
    """Replace the generated key. Returns where the old one is kept."""
    old = storage.secret_key(settings)
    with opening.alone(settings, old):
        _require_fit(settings, old)
        _change(old, key_files.generate(settings.data_dir / key_files.NEXT))
        kept = key_files.promote(settings.data_dir)
        payload_keys.finish_change()
        return kept


def change_to(settings: Settings, new: str) -> None:
    """For a key that comes from HOOKWATCH_SECRET_KEY."""
    old = storage.secret_key(settings)
    if len(new) < SHORTEST_KEY or new == old:
        raise BadInput(f"The new key must have at least {SHORTEST_KEY} characters, and differ from the old.")
    with opening.alone(settings, old):
        if installation.fits(new):  # An earlier run was cut short.
            current_app.config["SECRET_KEY"] = new
            keyring.load()
        else:
            _require_fit(settings, old)
            _change(old, new)
        payload_keys.finish_change()


def preview_reset(settings: Settings) -> payload_keys.Loss:
    """It adopts no key. A database whose payloads are still to be encrypted does not open, and loses none."""
    if not settings.database_url:
        opening.existing_database(settings)
    key = storage.known_key(settings) or "unused"
    with suppress(WrongKey), opening.alone(settings, key):
        if not keyring.load():
            return payload_keys.at_stake()
    return payload_keys.Loss()


def reset(settings: Settings) -> None:
    """Adopt the key in the settings or the data folder, or else a new one."""
    if not settings.database_url:
        opening.existing_database(settings)
    key = key_for(settings)
    with opening.alone(settings, key, adopting=True):
        if installation.fits(key):
            raise UserError(
                "The key is the right one, so nothing was reset. To replace it, use `key change`."
            )
        _require_lost(settings)
        with transaction():
            adopt_new_key()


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


def adopt_new_key() -> None:
    """Go on without the old key, in the caller's transaction."""
    payload_keys.forget_if_lost()
    forget_lost_secrets()
    installation.current().key_check = seal("hookwatch")
    audit.record(COMMAND_LINE, "key.reset", detail=messages.secrets_forgotten())


def forget_lost_secrets() -> None:
    """Wipe what the current key cannot decrypt. Whatever needed it then shows as failing, and says how to fix it."""
    doubts.forget_lost_secrets(messages.secret_lost())
    after_restore.forget_lost_urls()
    replays.forget_lost_secrets()
    codes.forget_lost_secrets()
    changed_rows(sa.delete(Handover))
    for connection in connections.live():
        connection.access_token = connection.refresh_token = None
        if is_lost(connection.password) or not connection.credentials().password:
            connection.password, connection.refusal = seal(""), messages.password_lost()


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


@transaction()
def _change(old: str, new: str) -> None:
    reseal(old, new)
    current_app.config["SECRET_KEY"] = new  # So the old key never seals the payloads' new one.
    payload_keys.begin_change()
    audit.record(COMMAND_LINE, "key.change")
