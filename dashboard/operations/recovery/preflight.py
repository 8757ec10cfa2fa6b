"""Reads the provider's list before a job sends, and decides how far that list can be trusted.

Someone may have redelivered a dead letter from a script, or from Hookwatch before a restore. Only the list shows
that, so a list that lacks known rows proves nothing. A new row may also be merely late. To tell the two apart, a job
waits once for a recent redelivery to appear. A list that shows it is neither cut off nor behind what came before.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import batches, db
from dashboard.core.leases import Lease
from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries.chains import Member
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import schedule
from dashboard.mirror.sync.listing import Listing
from dashboard.mirror.sync.reading import Reader
from dashboard.operations.recovery.models import made_by_call
from dashboard.providers.protocol import Provider

READ_SECONDS = 60
"""Between reads of one list."""
WAITING_SECONDS = 2
"""Between reads of a list that a job is waiting for."""
CHEAP_SECONDS = 3
LONGEST_DELAY = timedelta(minutes=2)
"""A redelivery that the list still lacks after this long is missing, and not just late."""


class Trust(Enum):
    SEND = auto()
    WAIT = auto()
    HOLD = auto()


class Recent(NamedTuple):
    """A redelivery that Hookwatch made a moment ago."""

    provider_id: str
    event_type: str
    sent_at: datetime


@dataclass
class PreflightRead:
    """A complete read of one endpoint's deliveries of one event type."""

    listing: Listing
    """With the late rows excused."""
    late: list[Recent]
    """The recent redeliveries that it lacks, newest first."""
    unreadable: str
    """The rows that could not be read, in lower case."""
    started_at: datetime
    took: float
    good_for: float

    def is_within(self, seconds: float) -> bool:
        return _is_within(self.started_at, timedelta(seconds=seconds))


@dataclass
class Probe:
    """The redelivery whose appearance in an endpoint's list a job waits for."""

    redelivery: Recent
    last_read: PreflightRead | None = None
    trust: Trust = Trust.WAIT


@dataclass
class Preflight:
    provider: Provider
    lease: Lease
    reads: dict[tuple[int, str], PreflightRead] = field(default_factory=dict)
    probes: dict[int, Probe] = field(default_factory=dict)

    def read(self, endpoint_id: int, event_type: str) -> PreflightRead:
        """The last read if it is still good, or else a new one. Raises if that fails."""
        last = self.reads.get((endpoint_id, event_type))
        return last if last and last.is_within(last.good_for) else self._read_now(endpoint_id, event_type)

    def trust(self, endpoint_id: int, event_type: str) -> Trust:
        """Whether the list is keeping up with new rows."""
        if endpoint_id not in self.probes and (read := self.read(endpoint_id, event_type)).late:
            self.probes[endpoint_id] = Probe(read.late[0], read)
        probe = self.probes.get(endpoint_id)
        if probe and probe.trust is Trust.WAIT:
            self._look_for(probe, endpoint_id)
        return probe.trust if probe else Trust.SEND

    def note_sent(self, endpoint_id: int, event_type: str, new_id: str) -> None:
        self.probes.setdefault(endpoint_id, Probe(Recent(new_id, event_type, clock.now())))

    def note_lost_reply(self, endpoint_id: int, event_type: str) -> None:
        """The list is read again as soon as that can be afforded, to settle the call."""
        read = self.reads[endpoint_id, event_type]
        read.good_for = schedule.stretch(0, read.took, failed=False) if read.took > CHEAP_SECONDS else 0

    def forget(self) -> None:
        self.reads.clear()
        self.probes.clear()

    def _look_for(self, probe: Probe, endpoint_id: int) -> None:
        last, (provider_id, event_type, sent_at) = probe.last_read, probe.redelivery
        if last and last.is_within(schedule.stretch(WAITING_SECONDS, last.took, failed=False)):
            return
        read = probe.last_read = self._read_now(endpoint_id, event_type)
        if provider_id not in {*read.listing.lacking, *(each.provider_id for each in read.late)}:
            probe.trust = Trust.SEND
            # The reads of other event types are older, and may lack rows that were late.
            self.reads = {
                key: each for key, each in self.reads.items() if key[0] != endpoint_id or each is read
            }
        elif not _is_within(sent_at, LONGEST_DELAY):
            probe.trust = Trust.HOLD

    def _read_now(self, endpoint_id: int, event_type: str) -> PreflightRead:
        started_at, stopwatch = clock.now(), time.monotonic()
        endpoint = db.session.get_one(Endpoint, endpoint_id)
        listing = Reader(self.provider, endpoint, self.lease).listing(event_type)
        took = time.monotonic() - stopwatch
        late = _late_rows(listing)
        excused = {each.provider_id for each in late}
        lacking = {key: created_at for key, created_at in listing.lacking.items() if key not in excused}
        read = self.reads[endpoint_id, event_type] = PreflightRead(
            listing=replace(listing, lacking=lacking),
            late=late,
            unreadable=" ".join(row.text for row in listing.unreadable).lower(),
            started_at=started_at,
            took=took,
            good_for=schedule.stretch(READ_SECONDS, took, failed=False),
        )
        return read


def vouches_for(read: PreflightRead, members: Sequence[Member]) -> bool:
    """Any delivery of a chain can be redelivered, so the list must be whole from the first one on."""
    return members[0].root_id is None and all(read.listing.vouches_for(member) for member in members)


def _late_rows(listing: Listing) -> list[Recent]:
    """The ledger says which they are, since their times of creation are by the provider's clock."""
    ours = (
        sa.select(Delivery.provider_id, Delivery.event_type, Operation.finished_at)
        .join(Operation, (Operation.target == Delivery.redelivered_from) & made_by_call(Delivery))
        .where(Operation.finished_at.between(clock.now() - LONGEST_DELAY, clock.horizon()))
        .order_by(Operation.id.desc())
    )
    late: list[Recent] = []
    for batch in batches(sorted(listing.lacking, key=listing.lacking.__getitem__, reverse=True)):
        rows = db.session.execute(ours.where(Delivery.provider_id.in_(batch))).all()
        late += map(Recent._make, rows)
        if len(rows) < len(batch):  # One is truly missing, so the older ones decide nothing.
            break
    return late


def _is_within(start: datetime, span: timedelta) -> bool:
    """Not if the clock has been set back since."""
    return not clock.is_ahead(start) and clock.now() < start + span
