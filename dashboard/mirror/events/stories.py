"""Finds the events of one payment: those that name the same resource, directly or through each other."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import sqlalchemy as sa

from dashboard.core.database import batches, db
from dashboard.mirror.events.models import Event, EventKey

MOST_HOPS = 5
"""From a settlement's fee to the settlement, its transaction, its payment intent and its deposit."""


def stories_of(event_ids: Collection[int]) -> list[set[int]]:
    """The keys of all the events of each payment that one of these belongs to. No story spans connections."""
    holders: defaultdict[tuple[int, str], set[int]] = defaultdict(set)
    reached, fresh, followed = set(event_ids), set(event_ids), set[str]()
    for _ in range(MOST_HOPS):
        resource_ids = _resource_ids(fresh) - followed
        followed |= resource_ids
        for connection_id, resource_id, event_id in _holders(resource_ids):
            holders[connection_id, resource_id].add(event_id)
        fresh = set().union(*holders.values()) - reached
        reached |= fresh
    story_of = {event_id: {event_id} for event_id in reached}
    for events in holders.values():
        joined = set().union(*_distinct([story_of[event_id] for event_id in events]))
        story_of.update(dict.fromkeys(joined, joined))
    return _distinct([story_of[event_id] for event_id in event_ids])


def _resource_ids(event_ids: Collection[int]) -> set[str]:
    linking = sa.select(EventKey.value).where(EventKey.links)
    return {
        value
        for batch in batches(event_ids)
        for value in db.session.scalars(linking.where(EventKey.event_id.in_(batch)))
    }


def _holders(resource_ids: Collection[str]) -> Iterator[tuple[int, str, int]]:
    linking = (
        sa.select(Event.connection_id, EventKey.value, EventKey.event_id).join(Event).where(EventKey.links)
    )
    for batch in batches(resource_ids):
        yield from db.session.execute(linking.where(EventKey.value.in_(batch)))


def _distinct(stories: list[set[int]]) -> list[set[int]]:
    return list({id(each): each for each in stories}.values())
