"""Lists captured events, and finds the story of an id."""

import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

import sqlalchemy as sa
from sqlalchemy.orm import undefer

from dashboard.core.database import among, db, unindexed
from dashboard.core.errors import BadInput
from dashboard.core.paging import PAGE_SIZE, Page, newest_first, oldest_first
from dashboard.core.parameters import Parameters
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.filters import NO_TYPE, type_patterns
from dashboard.mirror.events.models import Event, EventKey
from dashboard.providers.pasted import ids_within, pasted_ids

FILTERS = ("connection", "q", "eventType", "from", "to")
HOPS = 3
"""From a refund to its transaction, to its payment intent, to its deposit."""
LONGEST_STORY = 500


class EventFilter:
    def __init__(self, pairs: Iterable[tuple[str, str]], *, in_form: bool = False) -> None:
        self.given = given = Parameters(pairs, FILTERS, in_form=in_form)
        self.connection = connections.chosen(given.one("connection"))
        self.text = given.one("q")
        self.type_patterns = given.words("eventType")
        try:
            type_patterns(given)
        except BadInput as mistake:  # This list's types are typed, and not picked.
            given.reject(str(mistake))
        self.start, self.end = given.period()

    @property
    def narrowed(self) -> bool:
        return self.given.narrowed

    @cached_property
    def ids(self) -> set[str]:
        return spellings(self.text or "")

    @property
    def archived(self) -> list[Connection]:
        return [self.connection] if self.connection and self.connection.archived else []

    def page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Event]:
        """Newest first, or with `q`, the events that hold the id, in the order in which they happened."""
        if self.text:
            return self._page_holding(self.ids, cursor, limit)
        return newest_first(Event, Event.occurred_at, self._conditions(), cursor, limit)

    def story(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Event]:
        """The same, with the other events of the same payment, which may not hold that id."""
        if not self.text:
            return self.page(cursor, limit)
        return self._page_holding(self.ids | self._linked_ids(), cursor, limit)

    def direct_hits(self, events: list[Event]) -> set[int]:
        """The keys of those that hold the id themselves."""
        listed = sa.select(Event.id).where(among(Event.id, events))
        return set(db.session.scalars(listed.where(_holding(self.ids)) if self.text else listed))

    def _page_holding(self, ids: set[str], cursor: str | None, limit: int) -> Page[Event]:
        return oldest_first(Event, Event.occurred_at, [*self._conditions(), _holding(ids)], cursor, limit)

    def _linked_ids(self) -> set[str]:
        linking = sa.select(EventKey).where(EventKey.links).limit(LONGEST_STORY)
        known = self.ids
        for _ in range(HOPS):
            events = linking.where(EventKey.value.in_(known)).with_only_columns(EventKey.event_id)
            found = linking.where(EventKey.event_id.in_(events.correlate(None)))
            known = known | set(db.session.scalars(found.with_only_columns(EventKey.value)))
        return known

    def _conditions(self) -> list[sa.ColumnElement[bool]]:
        scope = [self.connection] if self.connection else connections.live()
        # With an id to go by, SQLite must keep off the index by time, which would walk every event.
        connection_id = unindexed(Event.connection_id) if self.text else Event.connection_id
        return [
            sa.false() if self.given.mistake else among(connection_id, scope),
            *([sa.or_(*map(_of_type, self.type_patterns))] if self.type_patterns else []),
            *([Event.occurred_at >= self.start] if self.start else []),
            *([Event.occurred_at < self.end] if self.end else []),
        ]


def spellings(text: str) -> set[str]:
    """A paste in lower case, with and without the quotes, braces, dashes, label or URL that an id may come with."""
    words = re.findall(r"""[^\s,;"'{}]+""", text)
    return {each.lower() for each in (text, *words, *pasted_ids(unquote(text)), *ids_within(text))}


def first_events_with(ids: set[str], limit: int) -> list[Event]:
    """Some events that hold one of the ids, in any connection. An id that a million share costs no more."""
    keys = db.session.scalars(
        sa.select(EventKey.event_id).where(EventKey.value.in_(ids)).distinct().limit(limit)
    )
    query = sa.select(Event).where(Event.id.in_(keys.all())).order_by(Event.occurred_at, Event.id)
    return list(db.session.scalars(query))


def load_bodies(events: list[Event]) -> None:
    """Read their bodies in one query. Otherwise each is read when it is first used."""
    if events:
        db.session.scalars(sa.select(Event).where(among(Event.id, events)).options(undefer(Event.body))).all()


def _holding(ids: set[str]) -> sa.ColumnElement[bool]:
    return Event.id.in_(sa.select(EventKey.event_id).where(EventKey.value.in_(ids)))


def _of_type(pattern: str) -> sa.ColumnElement[bool]:
    if pattern.endswith("*"):
        return Event.event_type.startswith(pattern[:-1], autoescape=True)
    return Event.event_type == ("" if pattern == NO_TYPE else pattern)
