"""Reads deliveries from the provider into the mirror: a whole list, the unfinished ones, or a few by id.

A reader calls the provider and opens its own transactions, so it is never used inside one.
"""

import random
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from dashboard.core import clock
from dashboard.core.leases import Lease
from dashboard.core.messages import Message
from dashboard.core.text import clip
from dashboard.core.transactions import stop_reading, transaction
from dashboard.mirror.deliveries import store
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import absences, downloads, listing, messages, queries, schedule
from dashboard.mirror.sync.comparison import Comparison
from dashboard.mirror.sync.listing import Listing
from dashboard.mirror.sync.models import Use
from dashboard.providers.errors import ProviderError, Rejected
from dashboard.providers.protocol import Provider
from dashboard.providers.values import UNFINISHED, DeliveryStatus, ListedDelivery, RemoteDelivery, Unreadable

T = TypeVar("T")

ROWS_A_WRITE = 5000
"""Ids are random, so a smaller batch rewrites about as much of their index, more often."""
SECONDS_A_WRITE = 5
"""A list that trickles is written this often, which also keeps its lease."""
MOST_BY_ID = 50
"""In one quick pass. The full pass settles the rest at once, and fetches every one that its list lacks."""
LONGEST_BY_ID = timedelta(seconds=5)
"""In one quick pass. When many endpoints recover at once, each read waits long for the request budget."""


@dataclass
class SyncStats:
    rows: int = 0
    written: int = 0
    unreadable: int = 0
    example: Message | None = None

    def skip(self, row: Unreadable) -> None:
        self.unreadable += 1
        self.example = self.example or messages.unreadable_row(
            clip(row.field_name, 100), clip(row.problem, 200), clip(row.text, 400)
        )


@dataclass
class Reader:
    provider: Provider
    endpoint: Endpoint
    lease: Lease
    stats: SyncStats = field(default_factory=SyncStats)

    def everything(self) -> None:
        """Reads the full list, and then by id what it lacks or seems to have wrong."""
        comparison = Comparison(self.endpoint)
        self._read(comparison)
        absences.record(self.endpoint, comparison, self.lease)
        self._follow([*absences.unfinished(self.endpoint), *_some(absences.unsettled(self.endpoint))])

    def listing(self, event_type: str) -> Listing:
        """For a job, before it sends."""
        with self._counted_for_a_job():
            comparison = Comparison(self.endpoint)
            unreadable = self._read(comparison, event_type)
            lacking = listing.lacking(comparison, event_type)
            self._doubt_unless_on_record(lacking)
            return Listing(unreadable, lacking)

    def by_id(self, provider_ids: Collection[str]) -> None:
        """For a job, which follows its own redeliveries."""
        with self._counted_for_a_job():
            self._follow(provider_ids)

    def unfinished(self, *, every_list: bool) -> None:
        """Reads the lists of unfinished rows, and then by id the rows that have left them.

        Of many it takes a few, so that the next failure is not seen late. Short of `every_list`, it reads
        the list of retries, and those that the mirror has a row of.
        """
        known = queries.unfinished(self.endpoint)
        if not known and not self.endpoint.active:
            return
        departed, disputed, wanted = set(known), set(), {DeliveryStatus.RETRYING, *known.values()}
        for status in (each for each in UNFINISHED if every_list or each in wanted):
            for batch in self._list(status=status):
                ids = [row.id for row in batch]
                stored = store.digests(self.endpoint.connection_id, ids)
                rows = self._parse(batch, [row for row in batch if row.digest != stored.get(row.id)])
                disputed |= self._write(rows)
                departed.difference_update(ids)
        cost = self.provider.http.cost
        for_lists = cost.requests
        unmoved = self._follow(_some(departed | disputed), until=clock.now() + LONGEST_BY_ID)
        self._doubt_unless_on_record(unmoved & departed)
        if len(departed) > (cost.requests - for_lists) * schedule.FULL_FACTOR:
            with transaction():
                schedule.hurry(self.endpoint, since=clock.now())

    def _read(self, comparison: Comparison, event_type: str | None = None) -> list[Unreadable]:
        """Returns the rows that could not be read."""
        unreadable, disputed = [], set()
        for batch in self._list(event_type=event_type):
            rows = self._parse(batch, comparison.changed(batch))
            batch.clear()  # The raw rows take more memory than all that is made of them.
            if event_type is not None:  # Only a job needs them, and a full list may have a million.
                unreadable += [row for row in rows if isinstance(row, Unreadable)]
            disputed |= self._write(rows)
        self._follow(disputed)
        return unreadable

    def _follow(self, provider_ids: Collection[str], until: datetime | None = None) -> set[str]:
        """Reads rows by id. Returns those that are unfinished and unchanged, or that the provider no longer knows."""
        if not provider_ids:
            return set()
        before, unmoved = store.digests(self.endpoint.connection_id, provider_ids), set()
        in_time = (each for each in provider_ids if until is None or clock.now() < until)
        for batch in _batches((each, self._fetch(each)) for each in in_time):
            for provider_id, row in batch:
                if row is None or _is_unmoved(row, before.get(provider_id)):
                    unmoved.add(provider_id)
            self._write([row for _, row in batch if row], before)
        return unmoved

    def _doubt_unless_on_record(self, lacking: Collection[str]) -> None:
        """A partial list lacked these known rows. Only a full pass can tell what else it hides."""
        if lacking and absences.any_unrecorded(self.endpoint, lacking):
            with transaction():
                schedule.doubt(self.endpoint, since=clock.now())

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
        with transaction():
            store.mark_gone(self.endpoint, provider_id)
        return None

    def _parse(
        self, batch: list[ListedDelivery], changed: Sequence[ListedDelivery]
    ) -> list[RemoteDelivery | Unreadable]:
        self.stats.rows += len(batch) - len(changed)
        return [self.provider.read_delivery(row) for row in changed]

    def _write(
        self, rows: list[RemoteDelivery | Unreadable], before: dict[str, int] | None = None
    ) -> set[str]:
        """Returns the ids of the rows that seemed older than the mirror's. A read by id settles those."""
        self.lease.keep()
        readable = [row for row in rows if isinstance(row, RemoteDelivery)]
        for row in rows:
            if isinstance(row, Unreadable):
                self.stats.skip(row)
        with transaction():
            written = store.store(self.endpoint, readable, before) if readable else 0
        self.stats.rows += len(readable)
        self.stats.written += written
        if written == len(readable):
            return set()
        stored = store.digests(self.endpoint.connection_id, [row.id for row in readable])
        stop_reading()
        return {row.id for row in readable if row.digest != stored[row.id]}

    @contextmanager
    def _counted_for_a_job(self) -> Iterator[None]:
        """A pass counts its own download."""
        cost = self.provider.http.cost
        before = cost.bytes

        @transaction()
        def count() -> None:
            downloads.record(self.endpoint.connection_id, Use.JOBS, cost.bytes - before)

        try:
            yield
        except ProviderError:
            count()
            raise
        count()


def _is_unmoved(row: RemoteDelivery | Unreadable, stored_digest: int | None) -> bool:
    """A finished row has moved even if the mirror has it so, since another reader may have just stored that."""
    return isinstance(row, RemoteDelivery) and row.status in UNFINISHED and row.digest == stored_digest


def _some(provider_ids: Collection[str]) -> list[str]:
    """Chosen at random, so that rows which never change cannot keep the others waiting."""
    return random.sample(list(provider_ids), min(len(provider_ids), MOST_BY_ID))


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
