"""Finds the events of one payment: those that name the same resource, directly or through each other."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import sqlalchemy as sa

from dashboard.core.database import batches, db, unindexed
from dashboard.mirror.events.models import Event, EventKey

MOST_HOPS = 5
"""From a settlement's fee to the settlement, its transaction, its payment intent and its deposit."""


def payments_of(connection_id: int, event_ids: Collection[int]) -> list[set[int]]:
    """The keys of all the events of each payment that one of these belongs to."""
    holders: defaultdict[str, set[int]] = defaultdict(set)
    reached, fresh = set(event_ids), set(event_ids)
    for _ in range(MOST_HOPS):
        for resource_id, event_id in _holders(connection_id, _resource_ids(fresh) - holders.keys()):
            holders[resource_id].add(event_id)
        fresh = set().union(*holders.values()) - reached
        reached |= fresh
    payment_of = {event_id: {event_id} for event_id in reached}
    for events in holders.values():
        joined = set().union(*_distinct([payment_of[event_id] for event_id in events]))
        payment_of.update(dict.fromkeys(joined, joined))
    return _distinct(payment_of.values())


def _resource_ids(event_ids: Collection[int]) -> set[str]:
    linking = sa.select(EventKey.value).where(EventKey.links)
    return {
        value
        for batch in batches(event_ids)
        for value in db.session.scalars(linking.where(EventKey.event_id.in_(batch)))
    }


def _holders(connection_id: int, resource_ids: Collection[str]) -> Iterator[tuple[str, int]]:
    linking = sa.select(EventKey.value, EventKey.event_id).join(Event)
    linking = linking.where(EventKey.links, unindexed(Event.connection_id) == connection_id)
    for batch in batches(resource_ids):
        yield from db.session.execute(linking.where(EventKey.value.in_(batch)))


def _distinct(payments: Collection[set[int]]) -> list[set[int]]:
    return list({id(each): each for each in payments}.values())
