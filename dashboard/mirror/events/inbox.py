"""Commits verified events. Those that arrive during one commit share the next, and its wait for the disk."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import cast

import sqlalchemy as sa
from flask import current_app

from dashboard.core import keyring
from dashboard.core.transactions import stop_reading
from dashboard.mirror.events import inserting, search_keys
from dashboard.mirror.events.inserting import NewEvent
from dashboard.mirror.events.models import ErasedPayload, Gone

_ERASED = sa.select(ErasedPayload.digest).where(ErasedPayload.digest.in_(sa.bindparam("digests")))


@dataclass(frozen=True)
class Arrival:
    event: NewEvent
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
    with inserting.committing() as connection:
        inserting.insert(connection, _without_erased(connection, [each.event for each in arrivals]))


def _without_erased(connection: sa.Connection, events: list[NewEvent]) -> list[NewEvent]:
    """A retry or a redelivery of an erased payload is recorded as an event that has none."""
    digests = [keyring.current().every_hash(each.row["body"]) for each in events]
    erased = set(connection.scalars(_ERASED, {"digests": [one for each in digests for one in each]}))
    return [
        _blank(each) if erased.intersection(its) else each for each, its in zip(events, digests, strict=True)
    ]


def _blank(event: NewEvent) -> NewEvent:
    row = event.row | {"body": b"", "gone": Gone.ERASED, "has_facts": True, "correlation_id": None}
    return NewEvent(row, {search_keys.key_of(event.alias): False})
