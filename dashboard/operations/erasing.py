"""Erases the payloads that hold an id, with all that was read from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock, keyring, scrubbing
from dashboard.core.database import BATCH, changed_rows, db, table, unindexed, upsert
from dashboard.core.errors import BadInput, NotFound
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.lookup import in_its_chain
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, Delivery
from dashboard.mirror.events import blanking, messages, search_keys, searching
from dashboard.mirror.events.matching.queries import could_carry
from dashboard.mirror.events.models import ErasedPayload, Erasure, Event, EventKey, Gone
from dashboard.mirror.payments import facts
from dashboard.mirror.replays.models import Replay


class TypeCount(NamedTuple):
    connection: str
    event_type: str
    events: int


@dataclass(frozen=True)
class ErasurePreview:
    id: str
    by_type: list[TypeCount]
    dead_letters: int
    """The unresolved ones that may have carried one of the payloads."""
    newest: int

    @property
    def events(self) -> int:
        return sum(each.events for each in self.by_type)

    @property
    def seen(self) -> dict[str, int]:
        return {"events": self.events, "dead_letters": self.dead_letters, "newest": self.newest}


def preview(text: str) -> ErasurePreview:
    """What erasing would take, in every connection."""
    value = _one_id(text)
    holders = _holders(search_keys.key_of(value))
    kind = (Connection.name, Event.event_type)
    rows = db.session.execute(
        sa.select(*kind, sa.func.count(), sa.func.max(Event.id))
        .join(Event.connection)
        .where(Event.id.in_(holders))
        .group_by(*kind)
        .order_by(*kind)
    ).all()
    if not rows:
        raise NotFound(_("No stored payload holds that id. Give the whole id, and not its start."))
    by_type = [TypeCount(*row[:3]) for row in rows]
    return ErasurePreview(value, by_type, count_dead_letters(holders), max(row[3] for row in rows))


def erase(text: str, actor: str, seen: Seen = UNSEEN) -> int:
    """Returns how many payloads it erased. An event that arrives later with the same id is captured as usual."""
    found = preview(text)
    seen.require(_("The list of payloads to erase"), **found.seen)
    with transaction():
        db.session.add(
            Erasure(
                id_hash=keyring.current().hash(found.id.encode()),
                at=clock.now(),
                search_key=search_keys.key_of(found.id),
                last_event_id=found.newest,
            )
        )
        audit.record(actor, "payload.erase", detail=messages.erased(found.events))
    finish()
    return found.events


def finish() -> None:
    """Carry out the erasures that have been decided. The worker calls it too, for one that was cut short."""
    unfinished = sa.select(Erasure.id, Erasure.search_key, Erasure.last_event_id)
    for erasure_id, key, last in db.session.execute(unfinished.where(Erasure.search_key.is_not(None))).all():
        while batch := db.session.scalars(_holders(key).where(EventKey.event_id <= last).limit(BATCH)).all():
            with transaction():
                erase_events(batch)
        with transaction():
            changed_rows(sa.update(Erasure).filter_by(id=erasure_id).values(search_key=None))
        scrubbing.empty_log()


def erase_events(event_ids: Sequence[int]) -> None:
    """In the caller's transaction."""
    these, ring = Event.id.in_(event_ids), keyring.current()
    bodies = db.session.scalars(sa.select(Event.body).where(these))
    if digests := [{"digest": ring.hash(body)} for body in bodies if body]:
        db.session.execute(upsert(ErasedPayload).on_conflict_do_nothing(), digests)
    changed_rows(sa.update(Event).where(these).values(correlation_id=None))  # It may be the id itself.
    blanking.blank(event_ids, Gone.ERASED)
    facts.forget(event_ids)
    replayed = Replay.event_key.in_(sa.select(Event.origin_id).where(these))
    changed_rows(table(Replay).update().where(replayed).values(reply=None))


def count_dead_letters(event_ids: sa.Select[int]) -> int:
    """The unresolved ones that could be these events' own."""
    query = (
        sa.select(sa.func.count(Chain.id.distinct()))
        .select_from(Delivery)
        .join(Chain, in_its_chain(Delivery))
        .where(Delivery.id.in_(sa.select(could_carry(event_ids.correlate(None)).subquery())))
    )
    return db.session.scalar(query.where(unindexed(Chain.state).in_(UNRESOLVED))) or 0


def _holders(key: str | None) -> sa.Select[int]:
    return sa.select(EventKey.event_id).join(Event).where(EventKey.value == key, Event.gone.is_(None))


def _one_id(text: str) -> str:
    """The id in a paste. Its start is never enough, since nothing brings a payload back."""
    if not (typed := text.strip().lower()):
        raise BadInput(_("Give the id to erase."))
    held = searching.held(searching.spellings(typed))
    if len(held) > 1 and typed not in held:
        raise BadInput(_("That is more than one id. Erase one at a time."))
    return held.pop() if len(held) == 1 else typed
