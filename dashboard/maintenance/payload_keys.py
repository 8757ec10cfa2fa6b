"""Encrypts the payloads with a new key, or goes on without them when theirs is lost."""

from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import keyring, scrubbing
from dashboard.core.database import BATCH, batches, changed_rows, db
from dashboard.core.encrypted_columns import Encrypted, as_stored
from dashboard.core.keyring import Keyring
from dashboard.core.transactions import transaction
from dashboard.mirror.events import blanking, queries
from dashboard.mirror.events.models import ErasedPayload, Erasure, Event, Gone
from dashboard.mirror.payments import facts
from dashboard.mirror.payments.models import AssetSymbol
from dashboard.mirror.replays.models import Replay
from dashboard.monitoring.incidents import counting
from dashboard.operations import erasing


class Loss(NamedTuple):
    payloads: int = 0
    dead_letters: int = 0
    """The unresolved ones that could no longer be replayed."""


def begin_change() -> None:
    """In the caller's transaction. The old key stays on the ring, so everything opens until `finish_change` ends."""
    ring = keyring.current()
    keyring.replace(replace(ring, cipher_keys=Keyring.generate().cipher_keys + ring.cipher_keys))


def finish_change() -> None:
    """Every start calls it, for a change that was cut short. Any number of processes may do it at once."""
    ring = keyring.current()
    if len(ring.cipher_keys) == 1:
        return
    for rows in db.metadata.sorted_tables:
        for column in rows.c:
            if isinstance(column.type, Encrypted):
                _encrypt_again(column, ring)
    with transaction():
        keyring.replace(replace(ring, cipher_keys=ring.cipher_keys[:1]))
    scrubbing.empty_log()


def at_stake() -> Loss:
    kept = Event.gone.is_(None)
    return Loss(queries.count_events(kept), erasing.count_dead_letters(sa.select(Event.id).where(kept)))


def forget_if_lost() -> None:
    """In the caller's transaction. The events stay, and say that their payloads are gone."""
    if keyring.load():
        return
    keyring.replace(Keyring.generate())
    for batch in batches(db.session.scalars(sa.select(Event.id)).all()):
        blanking.blank(batch, Gone.LOST)
        facts.forget(batch)
    counting.start_again()
    changed_rows(sa.update(Replay).values(reply=None))
    for hashed in (AssetSymbol, Erasure, ErasedPayload):
        changed_rows(sa.delete(hashed))


def _encrypt_again(column: sa.Column[object], ring: Keyring) -> None:
    """A value that someone else has written since it was read is left alone."""
    key, stored = list(column.table.primary_key), as_stored(column)
    names = [f"key_{each.name}" for each in key]
    outdated = sa.func.substr(stored, 1, keyring.LABEL, type_=sa.LargeBinary) != ring.label
    first = sa.select(stored, *key).where(outdated).order_by(*key).limit(BATCH)
    update = (
        sa.update(column.table)
        .where(stored == sa.bindparam("old"), *(each == sa.bindparam(f"key_{each.name}") for each in key))
        .values({column: sa.bindparam("new", type_=sa.LargeBinary)})
    )
    query = first
    while rows := db.session.execute(query).all():
        values = [
            {"old": old, "new": ring.encrypt(ring.decrypt(old)), **dict(zip(names, its_key, strict=True))}
            for old, *its_key in rows
        ]
        with transaction():
            db.session.execute(update, values)
        query = first.where(sa.tuple_(*key) > tuple(rows[-1][1:]))
