"""Endpoints and their deliveries, kept so that listing a long history stays cheap."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from operator import attrgetter
from threading import RLock

from dashboard.simulator.formats import dotnet_time, to_json
from dashboard.simulator.ishtaran.stories import Event
from dashboard.simulator.receivers import Receiver

MAX_ATTEMPTS = 10
ACTIVE, INACTIVE = 0, 1
ROWS_PER_LOCK = 500


class Status(IntEnum):
    PENDING = 0
    DELIVERING = 1
    DELIVERED = 2
    RETRYING = 3
    DEAD_LETTER = 4
    CANCELLED = 5


WAITING = (Status.PENDING, Status.RETRYING)
UNFINISHED = (*WAITING, Status.DELIVERING)


@dataclass(eq=False)
class Endpoint:
    id: str
    url: str
    secret: str = field(repr=False)
    created_at: datetime
    receiver: Receiver | None
    log: DeliveryLog = field(repr=False)
    status: int = ACTIVE

    @property
    def active(self) -> bool:
        return self.status == ACTIVE


@dataclass(slots=True, eq=False)
class Delivery:
    """Any field may be assigned at any time: the lists and the schedule follow."""

    id: str
    endpoint: Endpoint = field(repr=False)
    event_type: str | None
    created_at: datetime
    status: int = Status.PENDING
    attempt_count: int = 0
    last_error: str | None = None
    last_attempt_at: datetime | None = None
    next_attempt_at: datetime | None = None
    redelivered_from_id: str | None = None
    sequence_number: int = 0
    hidden: bool = False
    event: Event | None = field(default=None, repr=False)
    _overrides: dict[str, object] | None = field(default=None, init=False, repr=False)
    _json: bytes | None = field(default=None, init=False, repr=False)

    @property
    def overrides(self) -> dict[str, object]:
        """Merged over the row's JSON. Made on first use, since most of a million rows have none."""
        if self._overrides is None:
            self._overrides = {}
        return self._overrides

    @overrides.setter
    def overrides(self, value: dict[str, object]) -> None:
        self._overrides = value

    @property
    def due_at(self) -> datetime | None:
        return (self.next_attempt_at or self.created_at) if self.status in WAITING else None

    def to_json(self) -> bytes:
        if self._json is None:
            self._json = self._render().encode()
        return to_json(json.loads(self._json) | self._overrides).encode() if self._overrides else self._json

    def _render(self) -> str:
        zone = "+00:00" if self.sequence_number % 4 else "Z"
        return (
            f'{{"webhookDeliveryId":"{self.id}","webhookEndpointId":"{self.endpoint.id}",'
            f'"eventType":{_text(self.event_type)},"sequenceNumber":{self.sequence_number},'
            f'"status":{self.status},"attemptCount":{self.attempt_count},"maxAttempts":{MAX_ATTEMPTS},'
            f'"nextAttemptAt":{_time(self.next_attempt_at, zone)},'
            f'"lastAttemptAt":{_time(self.last_attempt_at, zone)},"lastError":{_text(self.last_error)},'
            f'"redeliveredFromId":{_text(self.redelivered_from_id)},'
            f'"createdAt":{_time(self.created_at, zone)}}}'
        )


class StoredDelivery(Delivery):
    """What a delivery becomes in a log. Watching a draft's assignments too would double the cost of a history."""

    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> None:
        if name == "_json":
            object.__setattr__(self, name, value)
        else:
            self.endpoint.log.change(self, name, value)


def _text(value: str | None) -> str:
    return "null" if value is None else json.dumps(value)


def _time(moment: datetime | None, zone: str) -> str:
    return "null" if moment is None else f'"{dotnet_time(moment, zone)}"'


class DeliveryLog:
    """One endpoint's deliveries, in order and by status."""

    def __init__(self, lock: RLock, schedule: Callable[[Delivery], None]) -> None:
        self.rows: list[Delivery] = []
        self._by_status: defaultdict[int, set[Delivery]] = defaultdict(set)
        self._lock = lock
        self._schedule = schedule

    def add(self, delivery: Delivery) -> None:
        with self._lock:
            self.rows.append(delivery)
            delivery.sequence_number = len(self.rows)
            delivery.__class__ = StoredDelivery
            self._by_status[delivery.status].add(delivery)
            self._schedule(delivery)

    def change(self, delivery: Delivery, name: str, value: object) -> None:
        with self._lock:
            was_due = delivery.due_at
            self._by_status[delivery.status].discard(delivery)
            object.__setattr__(delivery, name, value)
            delivery._json = None
            self._by_status[delivery.status].add(delivery)
            if delivery.due_at != was_due:
                self._schedule(delivery)

    def with_status(self, *statuses: int) -> list[Delivery]:
        with self._lock:
            rows = [row for status in statuses for row in self._by_status[status]]
        return sorted(rows, key=attrgetter("sequence_number"))

    def render(self, rows: Sequence[Delivery]) -> Iterator[bytes]:
        """Locks a batch at a time: no row is seen half changed, and a slow reader blocks nobody."""
        for start in range(0, len(rows), ROWS_PER_LOCK):
            with self._lock:
                batch = [row.to_json() for row in rows[start : start + ROWS_PER_LOCK]]
            yield from batch
