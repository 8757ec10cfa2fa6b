"""What is kept of one endpoint's list as it streams past. Its size does not grow with the list."""

import heapq
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from dashboard.monitoring.assumptions.retries import RetryCounts
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

T = TypeVar("T", int, datetime)

SAMPLE_ROWS = 20
MOST_EVENT_TYPES = 200
RECENT_ROWS = 2000


class Direction(Generic[T]):
    """The range of a series of values, and how often it went up and down."""

    def __init__(self) -> None:
        self.count = self.rises = self.falls = 0
        self.bounds: tuple[T, T] | None = None
        self._last: T | None = None

    def add(self, value: T) -> None:
        last = value if self._last is None else self._last
        low, high = self.bounds or (value, value)
        self.count += 1
        self.rises += value > last
        self.falls += value < last
        self.bounds, self._last = (min(low, value), max(high, value)), value

    @property
    def direction(self) -> str | None:
        """None if it went both ways, or neither."""
        if bool(self.rises) == bool(self.falls):
            return None
        return "oldest first" if self.rises else "newest first"


@dataclass
class RowSample:
    """How many rows there were of one kind, and the last few."""

    count: int = 0
    rows: deque[RemoteDelivery] = field(default_factory=lambda: deque(maxlen=SAMPLE_ROWS))

    def add(self, row: RemoteDelivery) -> None:
        self.count += 1
        self.rows.append(row)


@dataclass
class ListSummary:
    read_at: datetime
    """By the provider's clock."""
    compressed: bool
    retries: RetryCounts
    complete: bool = False
    rows: int = 0
    wire_bytes: int = 0
    times: Direction[datetime] = field(default_factory=Direction)
    numbers: Direction[int] = field(default_factory=Direction)
    by_status: defaultdict[DeliveryStatus, RowSample] = field(default_factory=lambda: defaultdict(RowSample))
    by_type: defaultdict[str, RowSample] = field(default_factory=lambda: defaultdict(RowSample))
    recent: list[tuple[datetime, str]] = field(default_factory=list)
    """A heap of the newest events' times and types. A redelivery's time says nothing about its event."""

    def add(self, row: RemoteDelivery) -> None:
        self.times.add(row.created_at)
        self.by_status[row.status].add(row)
        self.retries.add(row)
        if row.event_type and (row.event_type in self.by_type or len(self.by_type) < MOST_EVENT_TYPES):
            self.by_type[row.event_type].add(row)
        if row.redelivered_from is None:
            keep = heapq.heappush if len(self.recent) < RECENT_ROWS else heapq.heappushpop
            keep(self.recent, (row.created_at, row.event_type))

    def rarest_types(self, count: int) -> list[str]:
        return sorted(self.by_type, key=lambda name: self.by_type[name].count)[:count]

    def lies_outside(self, row: RemoteDelivery) -> bool:
        """Whether the row is older, or newer, than every row of the list."""
        return not (self.times.bounds and self.times.bounds[0] <= row.created_at <= self.times.bounds[1])

    @property
    def first_number(self) -> int | None:
        """None unless the rows are numbered one after another, give or take a few."""
        if not self.numbers.bounds or self.numbers.count < self.rows:
            return None
        low, high = self.numbers.bounds
        return low if self.rows <= high - low + 1 <= self.rows * 1.1 else None

    @property
    def is_numbered_from_the_start(self) -> bool:
        return self.first_number is not None and self.numbers.bounds in ((0, self.rows - 1), (1, self.rows))
