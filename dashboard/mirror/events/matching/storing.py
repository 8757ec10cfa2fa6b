"""Writes the rule's answers for one piece of an endpoint's history: only what differs, in short transactions."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute

from dashboard.core.database import batches, changed_rows, db, micros, upsert
from dashboard.core.leases import Lease
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.deliveries.stale import Piece
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching import originals
from dashboard.mirror.events.matching.models import DeliveryMatch, EventMatch
from dashboard.mirror.events.matching.rule import Inference, Matches
from dashboard.mirror.events.matching.values import Doubt
from dashboard.mirror.events.models import Event


def replace(endpoint: Endpoint, piece: Piece, matches: Matches, lease: Lease) -> None:
    _replace_events(endpoint, piece, matches.events, lease)
    _replace_deliveries(endpoint, piece, matches.deliveries, lease)


def delete(
    key: InstrumentedAttribute[int], keys: Iterable[int], lease: Lease, *conditions: sa.ColumnElement[bool]
) -> None:
    for batch in batches(keys):
        with _writing(lease):
            changed_rows(sa.delete(key.class_).where(key.in_(batch), *conditions))


def _replace_events(endpoint: Endpoint, piece: Piece, doubts: dict[int, Doubt | None], lease: Lease) -> None:
    ours = EventMatch.endpoint_id == endpoint.id
    rows = db.session.execute(
        sa.select(EventMatch.event_id, EventMatch.doubt)
        .join(Event)
        .where(ours, Event.connection_id == endpoint.connection_id, micros(Event.occurred_at).between(*piece))
    )
    stored = dict(rows.all())
    insert = upsert(EventMatch)
    insert = insert.on_conflict_do_update(
        index_elements=["event_id", "endpoint_id"], set_={"doubt": insert.excluded.doubt}
    )
    for batch in batches(sorted(key for key, _ in doubts.items() - stored.items())):
        with _writing(lease):
            if kept := sorted(_still_kept(batch)):
                db.session.execute(
                    insert,
                    [{"event_id": key, "endpoint_id": endpoint.id, "doubt": doubts[key]} for key in kept],
                )
    delete(EventMatch.event_id, stored.keys() - doubts.keys(), lease, ours)


def _replace_deliveries(
    endpoint: Endpoint, piece: Piece, inferred: dict[int, Inference], lease: Lease
) -> None:
    rows = db.session.execute(
        sa.select(
            DeliveryMatch.delivery_id, DeliveryMatch.status, DeliveryMatch.candidates, DeliveryMatch.event_id
        )
        .join(Delivery)
        .where(*originals.created_between(endpoint, *piece))
    )
    stored = {row.delivery_id: Inference._make(row[1:]) for row in rows}
    insert = upsert(DeliveryMatch)
    insert = insert.on_conflict_do_update(
        index_elements=["delivery_id"], set_={name: insert.excluded[name] for name in Inference._fields}
    )
    for batch in batches(sorted(inferred.items() - stored.items())):
        with _writing(lease):
            kept = {None, *_still_kept([each.event_id for _, each in batch if each.event_id])}
            if values := [
                {"delivery_id": key, **each._asdict()} for key, each in batch if each.event_id in kept
            ]:
                db.session.execute(insert, values)
    delete(DeliveryMatch.delivery_id, stored.keys() - inferred.keys(), lease)


@contextmanager
def _writing(lease: Lease) -> Iterator[None]:
    lease.keep()
    with transaction():
        lease.fence()
        yield


def _still_kept(event_ids: Collection[int]) -> set[int]:
    """An event may have been deleted since it was read. Whoever did that has marked its time again."""
    query = sa.select(Event.id).where(Event.id.in_(event_ids))
    return set(db.session.scalars(query.with_for_update(read=True, key_share=True)))
