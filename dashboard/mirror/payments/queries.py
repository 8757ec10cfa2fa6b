"""Finds the payments that an id belongs to."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import db, unindexed
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.paging import Page
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import search_keys, searching
from dashboard.mirror.events.models import Event, EventKey
from dashboard.mirror.events.stories import stories_of
from dashboard.mirror.payments.facts import facts_of
from dashboard.mirror.payments.money import EventFacts

EVENTS_A_PAGE = 20
"""A page of payments is those of this many events."""


class KnownId(NamedTuple):
    """An id that a captured event holds."""

    connection: Connection
    value: str
    names_a_payment: bool
    """If not, it names something that payments share, such as an account."""
    newest_event_id: int


class PaymentEvent(NamedTuple):
    event: Event
    facts: EventFacts


@dataclass(frozen=True)
class Payment:
    """The captured events that name the same resources, oldest first."""

    resource_id: str | None
    """The one that was asked for, or else that of its first event."""
    events: list[PaymentEvent]

    @property
    def amount(self) -> EventFacts | None:
        """The largest, since the others are parts of it. An event about the resource itself comes first."""
        stated = [each.facts for each in self.events if each.facts.amount is not None]
        own = [facts for facts in stated if self._is_about(facts)]
        return max(own or stated, key=lambda facts: facts.amount or Decimal(), default=None)

    @property
    def latest_reason(self) -> EventFacts | None:
        return next((each.facts for each in reversed(self.events) if each.facts.reason), None)

    def _is_about(self, facts: EventFacts) -> bool:
        return (facts.resource_id or "").lower() == self.resource_id


def known_ids(text: str) -> list[KnownId]:
    """The ids that a text is, or is the start of, in every connection."""
    values = sorted(searching.completed(searching.spellings(text)))
    pairs = [(connection, value) for connection in connections.everything() for value in values]
    if not pairs:
        return []
    newest = db.session.execute(
        sa.select(*(_holders(*pair).limit(1).scalar_subquery() for pair in pairs))
    ).one()
    linking = sa.select(EventKey.value, EventKey.event_id).where(
        EventKey.links, EventKey.event_id.in_(newest)
    )
    linked = set(db.session.execute(linking))
    return [
        KnownId(connection, value, (search_keys.key_of(value), key) in linked, key)
        for (connection, value), key in zip(pairs, newest, strict=True)
        if key
    ]


def payment_with(known: KnownId) -> Payment:
    return _load(stories_of([known.newest_event_id]), known.value)[0]


def payments_with(known: KnownId, cursor: str | None = None) -> Page[Payment]:
    """Every payment that has an event with the id, whole, and newest first."""
    holders = _holders(known.connection, known.value)
    before = _read_cursor(cursor) if cursor else known.newest_event_id + 1
    keys = db.session.scalars(holders.where(EventKey.event_id < before).limit(EVENTS_A_PAGE + 1)).all()
    stories = stories_of(keys[:EVENTS_A_PAGE])
    later = [key for story in stories for key in story if key >= before]
    on_earlier_pages = set(db.session.scalars(holders.where(EventKey.event_id.in_(later))))
    payments = _load([story for story in stories if not story & on_earlier_pages])
    return Page(payments, str(keys[EVENTS_A_PAGE - 1]) if len(keys) > EVENTS_A_PAGE else None)


def payments_of(events: list[Event]) -> list[Payment]:
    """The payments that these events belong to, in their order. An event with no business id is about none."""
    return [each for each in _load(stories_of([event.id for event in events])) if each.resource_id]


def _load(stories: list[set[int]], resource_id: str | None = None) -> list[Payment]:
    facts = facts_of(key for story in stories for key in story)
    query = sa.select(Event).where(Event.id.in_(facts)).order_by(Event.occurred_at, Event.id)
    events = [PaymentEvent(event, facts[event.id]) for event in db.session.scalars(query)]
    grouped = [[each for each in events if each.event.id in story] for story in stories]
    return [Payment(resource_id or _first_id(group), group) for group in grouped if group]


def _first_id(events: list[PaymentEvent]) -> str | None:
    return next((each.facts.resource_id.lower() for each in events if each.facts.resource_id), None)


def _holders(connection: Connection, value: str) -> sa.Select[int]:
    """Newest first, which is the order of the keys' own index."""
    holders = sa.select(EventKey.event_id).join(Event).where(EventKey.value == search_keys.key_of(value))
    return holders.where(unindexed(Event.connection_id) == connection.id).order_by(EventKey.event_id.desc())


def _read_cursor(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise BadInput(_("The cursor cannot be read. Start again from the first page."))
    return int(cursor)
