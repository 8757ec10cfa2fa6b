"""Carries over the payloads' keys, and the erasures made since a backup, so that it brings no payload back."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core import keyring
from dashboard.core.database import BATCH, batches, db, upsert
from dashboard.core.encryption import is_lost
from dashboard.core.keyring import Keyring, StoredKeyring
from dashboard.mirror.events.models import ErasedPayload, Erasure, Event
from dashboard.operations import erasing
from dashboard.providers import payloads


def carry_keys(replaced: Session) -> None:
    """Before anything encrypted is read from it. The next start encrypts the backup with the newer key."""
    content = replaced.get_one(StoredKeyring, 1).content
    if is_lost(content):
        return
    ours, theirs = keyring.current(), Keyring.unsealed(content)
    keyring.replace(
        Keyring(
            tuple(dict.fromkeys(theirs.cipher_keys + ours.cipher_keys)),
            tuple(dict.fromkeys(ours.hash_keys + theirs.hash_keys)),
        )
    )


def carry_erasures(replaced: Session) -> bool:
    """Says whether it could. They name no row, so they hold even where the two histories have parted."""
    erasures = sa.select(Erasure.id_hash, Erasure.at)
    new = sorted(set(replaced.execute(erasures)) - set(db.session.execute(erasures)), key=lambda row: row.at)
    if not new:
        return True
    if is_lost(replaced.get_one(StoredKeyring, 1).content):
        return False
    db.session.add_all(Erasure(id_hash=id_hash, at=at) for id_hash, at in new)
    for digests in batches(replaced.scalars(sa.select(ErasedPayload.digest))):
        db.session.execute(upsert(ErasedPayload).on_conflict_do_nothing(), [{"digest": d} for d in digests])
    for batch in batches(list(_holders({row.id_hash: row.at for row in new}))):
        erasing.erase_events(batch)
    return True


def _holders(erased_at: dict[str, datetime]) -> Iterator[int]:
    """The payloads are read, since the backup's search keys may have been made with another key."""
    ring, digests = keyring.current(), set(db.session.scalars(sa.select(ErasedPayload.digest)))
    query = sa.select(Event.id, Event.received_at, Event.body, Event.provider_id, Event.correlation_id)
    rows = db.session.execute(query.where(Event.gone.is_(None)), execution_options={"yield_per": BATCH})
    for key, received_at, body, *own in rows:
        ids = [*filter(None, own), *(field.value for field in payloads.fields(body) if field.is_id)]
        hashes = {each for value in ids for each in ring.every_hash(value.lower().encode())}
        held = any(received_at <= erased_at[each] for each in hashes & erased_at.keys())
        if held or digests.intersection(ring.every_hash(body)):
            yield key
