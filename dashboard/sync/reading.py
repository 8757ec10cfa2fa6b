"""Reads deliveries from the provider into the mirror: a whole list, the unfinished ones, or a few by id."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from dashboard.core.database import db
from dashboard.core.leases import Lease
from dashboard.deliveries import queries, store
from dashboard.endpoints.models import Endpoint
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.protocol import Provider
from dashboard.providers.values import UNFINISHED, DeliveryStatus, ListedDelivery, RemoteDelivery, Unreadable

T = TypeVar("T")

ROWS_A_WRITE = 5000
"""Ids are random, so a smaller batch rewrites about as much of their index, more often."""
SECONDS_A_WRITE = 5
"""A list that trickles is written this often, which also keeps its lease."""
MOST_BY_ID = 36
"""With more rows than this to look up, the full pass is the cheaper way."""


@dataclass
class Haul:
    rows: int = 0
    written: int = 0
    unreadable: int = 0
    example: str | None = None

    def skip(self, row: Unreadable) -> None:
        self.unreadable += 1
        self.example = self.example or f"{row.problem}, in {row.text}"


@dataclass
class Reader:
    provider: Provider
    endpoint: Endpoint
    lease: Lease
    haul: Haul = field(default_factory=Haul)

    def everything(self) -> None:
        for batch in self._list():
            self._absorb(batch)

    def of_type(self, event_type: str) -> list[Unreadable]:
        """Returns the rows that could not be read."""
        return [skipped for batch in self._list(event_type=event_type) for skipped in self._absorb(batch)]

    def unfinished(self) -> None:
        departed = queries.unfinished_ids(self.endpoint)
        if not departed and not self.endpoint.active:
            return
        for status in UNFINISHED:
            for batch in self._list(status=status):
                self._absorb(batch)
                departed.difference_update(row.id for row in batch)
        if len(departed) <= MOST_BY_ID:
            self.by_id(departed)

    def by_id(self, provider_ids: Collection[str]) -> None:
        for batch in _batches(filter(None, map(self._fetch, provider_ids))):
            self._write(batch)

    def _list(
        self, event_type: str | None = None, status: DeliveryStatus | None = None
    ) -> Iterator[list[ListedDelivery]]:
        return _batches(
            self.provider.list_deliveries(self.endpoint.provider_id, event_type=event_type, status=status)
        )

    def _fetch(self, provider_id: str) -> RemoteDelivery | Unreadable | None:
        try:
            return self.provider.get_delivery(provider_id)
        except Rejected as error:
            if error.status != 404:
                raise
        store.mark_gone(self.endpoint, provider_id)
        db.session.commit()
        return None

    def _absorb(self, batch: list[ListedDelivery]) -> list[Unreadable]:
        """Until a first import is complete nearly every row is new, and `store` compares them anyway."""
        changed = store.changed(self.endpoint.connection_id, batch) if self.endpoint.counted_until else batch
        self.haul.rows += len(batch) - len(changed)
        return self._write([self.provider.read_delivery(row) for row in changed])

    def _write(self, rows: list[RemoteDelivery | Unreadable]) -> list[Unreadable]:
        self.lease.keep()
        readable = [row for row in rows if isinstance(row, RemoteDelivery)]
        skipped = [row for row in rows if isinstance(row, Unreadable)]
        for row in skipped:
            self.haul.skip(row)
        if readable:
            self.haul.rows += len(readable)
            self.haul.written += store.store(self.endpoint, readable)
        db.session.commit()
        return skipped


def _batches(rows: Iterator[T]) -> Iterator[list[T]]:
    """A list that is cut off yields what it brought, and then raises."""
    batch: list[T] = []
    due = time.monotonic() + SECONDS_A_WRITE
    try:
        for row in rows:
            batch.append(row)
            if len(batch) == ROWS_A_WRITE or time.monotonic() > due:
                yield batch
                batch.clear()  # Or the caller would hold it until the next one is full.
                due = time.monotonic() + SECONDS_A_WRITE
    except ProviderError:
        yield batch
        raise
    if batch:
        yield batch
