"""Each event's business id, amount, asset and reason. Nothing else touches the table that holds them.

They come from payloads, so a caller shows them only to a role that may read those.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import Decimal

import sqlalchemy as sa

from dashboard.core import backlogs, clock
from dashboard.core.database import batches, changed_rows, db, table, unindexed, upsert
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import changed
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.events import search_keys
from dashboard.mirror.events.models import Event, EventKey, Standing
from dashboard.mirror.events.stories import stories_of
from dashboard.mirror.payments import symbols
from dashboard.mirror.payments.models import StoredFacts
from dashboard.mirror.payments.money import EventFacts, decimal_string
from dashboard.providers import payloads
from dashboard.providers.profile import Capability
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import PayloadFacts


def facts_of(event_ids: Iterable[int]) -> dict[int, EventFacts]:
    """By `Event.id`. An event that has expired is left out."""
    return dict(_each(event_ids))


def any_unread(connection: Connection) -> bool:
    return db.session.scalar(_unread(connection).limit(1)) is not None


def store_next_batch(connection: Connection) -> bool:
    """Read some confirmed events that have no facts yet, newest first. Returns whether more may be waiting."""
    keys = db.session.scalars(_unread(connection).order_by(Event.id.desc()).limit(backlogs.BATCH)).all()
    found = _from_payloads(keys)
    with transaction():
        # It leaves out those that have been deleted, or stored by another process, since they were read.
        mark = sa.update(table(Event)).where(Event.id.in_(keys), ~Event.has_facts).values(has_facts=True)
        ours = {key: found[key] for key in db.session.scalars(mark.returning(Event.id))}
        if ours:
            db.session.execute(
                table(StoredFacts).insert(), [_row(connection, *each) for each in ours.items()]
            )
            _link_business_ids(ours)
            share_assets(connection, {key: each.asset_reference for key, each in ours.items()})
    return len(keys) == backlogs.BATCH


def share_assets(connection: Connection, references: Mapping[int, str | None]) -> None:
    """Give the events of these events' payments their payment's asset, unless they disagree about it."""
    payments = stories_of(references)
    stored = _stored_references(set().union(*payments))
    lacking: defaultdict[str, list[int]] = defaultdict(list)
    for payment in payments:
        named = {reference for key in payment if (reference := stored.get(key) or references.get(key))}
        if len(named) == 1:
            lacking[named.pop()] += [key for key in payment if key in stored and stored[key] is None]
    for reference, keys in lacking.items():
        _update(keys, asset_reference=reference, lookup_queued_at=None)
    _mark_changed(connection, [key for keys in lacking.values() for key in keys])
    symbols.note_references(connection, set(filter(None, references.values())))


def forget(event_ids: Collection[int]) -> None:
    """For events whose payloads are gone. The totals that they were part of are counted again."""
    changed_rows(sa.delete(StoredFacts).where(StoredFacts.event_id.in_(event_ids)))
    owners = sa.select(Connection).where(
        Connection.id.in_(sa.select(Event.connection_id).where(Event.id.in_(event_ids)))
    )
    for connection in db.session.scalars(owners).all():
        _mark_changed(connection, event_ids)


def queued_for_lookup(connection: Connection) -> sa.Select[Event]:
    """The events that have an amount and no asset, and that the provider has not been asked about."""
    queued = sa.select(Event).join(StoredFacts).where(StoredFacts.lookup_queued_at.is_not(None))
    return queued.where(unindexed(Event.connection_id) == connection.id).order_by(
        StoredFacts.lookup_queued_at
    )


def leave_queue(event_ids: Collection[int]) -> None:
    _update(event_ids, lookup_queued_at=None)


def move_to_back_of_queue(event_id: int) -> None:
    _update([event_id], lookup_queued_at=clock.now())


def _mark_changed(connection: Connection, event_ids: Collection[int]) -> None:
    """Totals that were stored before an asset was learnt, or a payload was erased, are out of date."""
    times = sa.select(Event.occurred_at)
    found = [
        at for batch in batches(event_ids) for at in db.session.scalars(times.where(Event.id.in_(batch)))
    ]
    for endpoint in endpoints.list_app_endpoints(connection) if found else ():
        changed.mark(endpoint.id, found)


def _each(event_ids: Iterable[int]) -> Iterator[tuple[int, EventFacts]]:
    """An event that the worker has not come to yet is read from its payload, so that no total is short."""
    if not (keys := sorted(set(event_ids))):
        return
    known, by_id = symbols.Symbols(), {each.id: each for each in connections.everything()}
    columns = table(StoredFacts).c[PayloadFacts._fields]
    query = sa.select(Event.id, Event.connection_id, Event.event_type, Event.has_facts, *columns)
    for batch in batches(keys):
        rows = db.session.execute(query.outerjoin(StoredFacts).where(Event.id.in_(batch))).all()
        unread = _from_payloads([row.id for row in rows if not row.has_facts])
        for key, connection_id, event_type, _, *stored in rows:
            resource_id, amount, reference, reason = unread.get(key, stored)
            asset = known.asset(by_id[connection_id], reference)
            yield (
                key,
                EventFacts(
                    event_type, resource_id, None if amount is None else Decimal(amount), asset, reason
                ),
            )


def _from_payloads(event_ids: Collection[int]) -> dict[int, PayloadFacts]:
    if not event_ids:
        return {}
    query = sa.select(Event.id, Connection.provider, Event.event_type, Event.body).join(Event.connection)
    return {
        key: PROVIDERS[provider].read_facts(event_type, payloads.fields(body))
        for key, provider, event_type, body in db.session.execute(query.where(Event.id.in_(event_ids)))
    }


def _unread(connection: Connection) -> sa.Select[int]:
    """The first condition is spelled as its index spells it."""
    unread = sa.select(Event.id).where(sa.text("NOT has_facts"), Event.connection_id == connection.id)
    return unread.where(unindexed(Event.standing) == Standing.CONFIRMED)


def _row(connection: Connection, event_id: int, facts: PayloadFacts) -> dict[str, object]:
    lacks_asset = facts.amount is not None and not facts.asset_reference and connection.can(Capability.ASSETS)
    return facts._asdict() | {
        "event_id": event_id,
        "amount": None if facts.amount is None else decimal_string(facts.amount),
        "lookup_queued_at": clock.now() if lacks_asset else None,
    }


def _link_business_ids(found: Mapping[int, PayloadFacts]) -> None:
    """Events with one business id are one story, even where the provider has no resources to name."""
    keys = [
        {"value": search_keys.key_of(facts.resource_id.lower()), "event_id": key, "links": True}
        for key, facts in found.items()
        if facts.resource_id
    ]
    if keys:
        linking = upsert(EventKey).on_conflict_do_update(
            index_elements=["value", "event_id"], set_={"links": True}, where=~EventKey.links
        )
        db.session.execute(linking, keys)


def _stored_references(event_ids: Collection[int]) -> dict[int, str | None]:
    query = sa.select(StoredFacts.event_id, StoredFacts.asset_reference)
    return {
        key: reference
        for batch in batches(event_ids)
        for key, reference in db.session.execute(query.where(StoredFacts.event_id.in_(batch)))
    }


def _update(event_ids: Collection[int], **values: object) -> None:
    for batch in batches(event_ids):
        changed_rows(sa.update(StoredFacts).where(StoredFacts.event_id.in_(batch)).values(values))
