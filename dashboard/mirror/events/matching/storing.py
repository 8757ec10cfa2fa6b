"""Writes the rule's answers for one piece of an endpoint's history: only what differs, in short transactions."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa

from dashboard.core.database import batches, changed_rows, db, from_micros, micros, upsert
from dashboard.core.leases import Lease
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import changed
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.deliveries.stale import Piece
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import originals
from dashboard.mirror.events.matching.models import DeliveryMatch, EventMatch
from dashboard.mirror.events.matching.rule import Inference
from dashboard.mirror.events.matching.values import Doubt
from dashboard.mirror.events.models import Event


@dataclass(frozen=True)
class MatchWriter:
    endpoint: Endpoint
    piece: Piece
    lease: Lease

    def replace_events(self, doubts: dict[int, Doubt | None]) -> None:
        endpoint_id = self.endpoint.id
        ours = EventMatch.endpoint_id == endpoint_id
        rows = db.session.execute(
            sa.select(EventMatch.event_id, EventMatch.doubt)
            .join(Event)
            .where(ours, Event.connection_id == self.endpoint.connection_id)
            .where(micros(Event.occurred_at).between(*self.piece))
        )
        stored = dict(rows.all())
        insert = upsert(EventMatch)
        insert = insert.on_conflict_do_update(
            index_elements=["event_id", "endpoint_id"], set_={"doubt": insert.excluded.doubt}
        )
        for batch in batches(sorted(key for key, _ in doubts.items() - stored.items())):
            with self._writing():
                kept = sorted(_still_kept(batch))
                if values := [
                    {"event_id": key, "endpoint_id": endpoint_id, "doubt": doubts[key]} for key in kept
                ]:
                    db.session.execute(insert, values)
        self._delete(sa.delete(EventMatch).where(ours), EventMatch.event_id, stored.keys() - doubts.keys())

    def replace_deliveries(self, inferred: dict[int, Inference]) -> None:
        rows = db.session.execute(
            sa.select(
                DeliveryMatch.delivery_id, *(getattr(DeliveryMatch, name) for name in Inference._fields)
            )
            .join(Delivery)
            .where(*originals.created_between(self.endpoint, *self.piece))
        )
        stored = {row.delivery_id: Inference._make(row[1:]) for row in rows}
        insert = upsert(DeliveryMatch)
        insert = insert.on_conflict_do_update(
            index_elements=["delivery_id"], set_={name: insert.excluded[name] for name in Inference._fields}
        )
        for batch in batches(sorted(inferred.items() - stored.items())):
            with self._writing():
                kept = {None, *_still_kept([each.event_id for _, each in batch if each.event_id])}
                values = [
                    {"delivery_id": key, **each._asdict()} for key, each in batch if each.event_id in kept
                ]
                if values:
                    db.session.execute(insert, values)
        self._delete(sa.delete(DeliveryMatch), DeliveryMatch.delivery_id, stored.keys() - inferred.keys())

    def _delete(self, rows: sa.Delete, key: sa.SQLColumnExpression[int], keys: Iterable[int]) -> None:
        for batch in batches(keys):
            with self._writing():
                changed_rows(rows.where(key.in_(batch)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self.lease.keep()
        with transaction():
            self.lease.fence()
            yield
            start, end = map(from_micros, self.piece)
            first, last = changed.slot_of(start - changed.MARGIN), changed.slot_of(end + changed.MARGIN)
            changed.mark_slots(self.endpoint.id, range(first, last + 1))


def _still_kept(event_ids: Collection[int]) -> set[int]:
    """An event may have been deleted since it was read. Whoever did that has marked its time again."""
    query = sa.select(Event.id).where(Event.id.in_(event_ids))
    return set(db.session.scalars(query.with_for_update(read=True, key_share=True)))
