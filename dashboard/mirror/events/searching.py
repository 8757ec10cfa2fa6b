"""Lists captured events, and finds the story of an id."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import compress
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
from dashboard.mirror.events import search_keys
from dashboard.mirror.events.models import Event, EventKey
from dashboard.mirror.events.stories import stories_of
from dashboard.providers.pasted import ids_within, pasted_ids
from dashboard.providers.wire import is_id

FILTERS = ("connection", "q", "eventType", "from", "to")
SHORTEST_START = 8
MOST_STARTS = 5
MOST_COMPLETIONS = 20
MOST_FOLLOWED = 2000
"""An id that more events hold, such as an asset's, is listed without their related events."""


class EventFilter:
    def __init__(
        self, pairs: Iterable[tuple[str, str]], *, reads_payloads: bool, in_form: bool = False
    ) -> None:
        self.reads_payloads = reads_payloads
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
        return findable(spellings(self.text or ""), self.reads_payloads)

    @property
    def archived(self) -> list[Connection]:
        return [self.connection] if self.connection and self.connection.archived else []

    def page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Event]:
        """Newest first, or with `q`, the events that hold the id, in the order in which they happened."""
        if self.text:
            return self._oldest_first(_holding(self.ids), cursor, limit)
        return newest_first(Event, Event.occurred_at, self._conditions(), cursor, limit)

    def story(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Event]:
        """The same, with the other events of each of their payments, which may not hold that id."""
        if not (self.text and self.reads_payloads):
            return self.page(cursor, limit)
        return self._oldest_first(self._in_story, cursor, limit)

    def direct_hits(self, events: list[Event]) -> set[int]:
        """The keys of those that hold the id themselves."""
        listed = sa.select(Event.id).where(among(Event.id, events))
        return set(db.session.scalars(listed.where(_holding(self.ids)) if self.text else listed))

    def _oldest_first(self, found: sa.ColumnElement[bool], cursor: str | None, limit: int) -> Page[Event]:
        return oldest_first(Event, Event.occurred_at, [*self._conditions(), found], cursor, limit)

    @cached_property
    def _in_story(self) -> sa.ColumnElement[bool]:
        holders = holders_of(self.ids, MOST_FOLLOWED + 1)
        if len(holders) > MOST_FOLLOWED:
            return _holding(self.ids)
        keys = [key for story in stories_of(holders) for key in story]
        return Event.id.in_(sa.bindparam(None, keys, literal_execute=True))  # There may be too many to bind.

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


def findable(ids: set[str], reads_payloads: bool) -> set[str]:
    """The keys that a reader may find events by. One who may not read payloads has only an event's own ids."""
    if reads_payloads:
        return completed(ids)
    own = sa.select(sa.func.lower(Event.provider_id), sa.func.lower(Event.correlation_id))
    named = sa.or_(*(column.in_(ids) for column in own.selected_columns))
    rows = db.session.execute(own.where(_holding(ids), named).distinct())
    return ids & {value for row in rows for value in row}


def held(ids: set[str]) -> set[str]:
    """Those that some event holds."""
    tests = [sa.exists().where(EventKey.value == search_keys.key_of(each)) for each in ids]
    return set(compress(ids, db.session.execute(sa.select(*tests)).one())) if ids else set()


def completed(ids: set[str]) -> set[str]:
    """Those that events hold. If there is none, the ids that start with one of them."""
    starts = sorted(each for each in ids if len(each) >= SHORTEST_START and is_id(each))[:MOST_STARTS]
    return held(ids) or {
        value for start in starts for value in search_keys.starting_with(start, MOST_COMPLETIONS)
    }


def holders_of(ids: set[str], limit: int) -> list[int]:
    """The keys of some events that hold one of the ids, in any connection. An id that a million share costs no more."""
    return list(db.session.scalars(search_keys.holders(ids).distinct().limit(limit)))


def first_events_with(ids: set[str], limit: int) -> list[Event]:
    if not ids:
        return []
    query = sa.select(Event).where(Event.id.in_(holders_of(ids, limit))).order_by(Event.occurred_at, Event.id)
    return list(db.session.scalars(query))


def load_bodies(events: list[Event]) -> None:
    """Read their bodies in one query. Otherwise each is read when it is first used."""
    if events:
        db.session.scalars(sa.select(Event).where(among(Event.id, events)).options(undefer(Event.body))).all()


def _holding(ids: set[str]) -> sa.ColumnElement[bool]:
    return Event.id.in_(search_keys.holders(ids))


def _of_type(pattern: str) -> sa.ColumnElement[bool]:
    if pattern.endswith("*"):
        return Event.event_type.startswith(pattern[:-1], autoescape=True)
    return Event.event_type == ("" if pattern == NO_TYPE else pattern)
