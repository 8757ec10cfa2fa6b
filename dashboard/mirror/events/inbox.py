"""Commits verified events. Those that arrive during one commit share the next, and its wait for the disk."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Any, cast

import sqlalchemy as sa
from flask import current_app

from dashboard.core import keyring
from dashboard.core.database import db, table, upsert
from dashboard.core.transactions import stop_reading
from dashboard.mirror.events import search_keys
from dashboard.mirror.events.models import ErasedPayload, Event, EventAlias, EventKey, Gone

IDENTITY = ("provider_id", "connection_id", "digest")
_ERASED = sa.select(ErasedPayload.digest).where(ErasedPayload.digest.in_(sa.bindparam("digests")))


@dataclass(frozen=True)
class Arrival:
    row: dict[str, Any]
    keys: dict[str, bool]
    """The search key of each id in it, and whether that id links events into a story."""
    committed: Future[None] = field(default_factory=Future)


class Inbox:
    def __init__(self) -> None:
        self.waiting: SimpleQueue[Arrival] = SimpleQueue()
        self.turn = threading.Lock()

    def store(self, arrival: Arrival) -> None:
        self.waiting.put(arrival)
        with self.turn:
            if not arrival.committed.done():
                self._commit_all_waiting()
        arrival.committed.result()

    def _commit_all_waiting(self) -> None:
        arrivals = [self.waiting.get() for _ in range(self.waiting.qsize())]
        try:
            write(arrivals)
        except Exception as error:
            for arrival in arrivals:
                arrival.committed.set_exception(error)
        else:
            for arrival in arrivals:
                arrival.committed.set_result(None)


def store(arrival: Arrival) -> None:
    """Write the event. Returns only once it is in the database, and raises if it may not be."""
    stop_reading()  # A request that waits its turn holds no connection.
    cast(Inbox, current_app.extensions.setdefault("inbox", Inbox())).store(arrival)


def write(arrivals: list[Arrival]) -> None:
    """Commit the events together. One that is already here is passed over."""
    events = table(Event)
    insert = upsert(Event).on_conflict_do_nothing().returning(events.c.id, *events.c[IDENTITY])
    with db.engine.begin() as connection:
        arrivals = _without_erased(connection, arrivals)
        first = {tuple(each.row[name] for name in IDENTITY): each for each in reversed(arrivals)}
        # Sorted, so that two processes with the same duplicates cannot deadlock.
        added = connection.execute(insert, [first[identity].row for identity in sorted(first)]).all()
        keys = [
            {"event_id": event_id, "value": value, "links": links}
            for event_id, *identity in added
            for value, links in first[tuple(identity)].keys.items()
        ]
        if keys:
            connection.execute(table(EventKey).insert(), keys)
        if aliases := [{"event_id": row.id, "value": row.provider_id.lower()} for row in added]:
            connection.execute(table(EventAlias).insert(), aliases)


def _without_erased(connection: sa.Connection, arrivals: list[Arrival]) -> list[Arrival]:
    """A retry or a redelivery of an erased payload is recorded as an event that has none."""
    digests = [keyring.current().every_hash(each.row["body"]) for each in arrivals]
    erased = set(connection.scalars(_ERASED, {"digests": [one for each in digests for one in each]}))
    return [
        _blank(each) if erased.intersection(its) else each
        for each, its in zip(arrivals, digests, strict=True)
    ]


def _blank(arrival: Arrival) -> Arrival:
    row = arrival.row | {"body": b"", "gone": Gone.ERASED, "has_facts": True, "correlation_id": None}
    return replace(arrival, row=row, keys={search_keys.key_of(arrival.row["provider_id"].lower()): False})
