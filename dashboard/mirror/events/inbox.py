"""Commits verified events. Those that arrive during one commit share the next, and its wait for the disk."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, cast

from flask import current_app

from dashboard.core.database import db, table, upsert
from dashboard.core.transactions import stop_reading
from dashboard.mirror.events.models import Event, EventKey

IDENTITY = ("provider_id", "connection_id", "digest")


@dataclass(frozen=True)
class Arrival:
    row: dict[str, Any]
    keys: dict[str, bool]
    """Each id in it, and whether that id links events into a story."""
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
    first = {tuple(each.row[name] for name in IDENTITY): each for each in reversed(arrivals)}
    insert = upsert(Event).on_conflict_do_nothing().returning(events.c.id, *events.c[IDENTITY])
    with db.engine.begin() as connection:
        # Sorted, so that two processes with the same duplicates cannot deadlock.
        added = connection.execute(insert, [first[identity].row for identity in sorted(first)]).all()
        keys = [
            {"event_id": event_id, "value": value, "links": links}
            for event_id, *identity in added
            for value, links in first[tuple(identity)].keys.items()
        ]
        if keys:
            connection.execute(table(EventKey).insert(), keys)
