"""Reads the provider's list before a job redelivers, and decides how far that list can be trusted.

Someone may have redelivered a dead letter from a script, or from Hookwatch before a restore. Only the list shows
that, so a list that lacks known rows proves nothing. A list may also be late, or have stopped growing, and look whole.
So the job's first redelivery of each event type is a probe, and nothing more goes to that endpoint until the type's
list shows it. Such a list is neither cut off nor behind what came before.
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
from dashboard.core.errors import UserError
from dashboard.core.leases import Lease
from dashboard.core.messages import verbatim
from dashboard.ledger.models import UNSETTLED, Operation
from dashboard.mirror.deliveries.chains import ChainMember
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import schedule
from dashboard.mirror.sync.listing import Listing
from dashboard.mirror.sync.reading import Reader
from dashboard.operations.recovery import messages
from dashboard.operations.recovery.models import Item, Stage, made_by_call
from dashboard.providers.protocol import Provider

READ_SECONDS = 60
"""Between reads of one list."""
WAITING_SECONDS = 2
"""Between reads of a list that a job is waiting for."""
CHEAP_SECONDS = 3
LONGEST_DELAY = timedelta(minutes=2)
"""A redelivery that the list still lacks after this long is missing, and not just late."""
AT_ONCE = timedelta(seconds=10)


class Trust(Enum):
    SEND = auto()
    WAIT = auto()
    HOLD = auto()


class LateRow(NamedTuple):
    """A redelivery that Hookwatch made a moment ago, and that the list lacks."""

    provider_id: str
    sent_at: datetime


@dataclass
class PreflightRead:
    """A complete read of one endpoint's deliveries of one event type."""

    listing: Listing
    """With the late rows excused."""
    late: list[LateRow]
    """Newest first."""
    unreadable: str
    """The rows that could not be read, in lower case."""
    started_at: datetime
    took: float
    good_for: float

    def is_within(self, seconds: float) -> bool:
        return _is_within(self.started_at, timedelta(seconds=seconds))

    def shows(self, provider_id: str) -> bool:
        """Whether it has this row, which the mirror knows."""
        return provider_id not in {*self.listing.lacking, *(each.provider_id for each in self.late)}

    def vouches_for(self, members: Sequence[ChainMember]) -> bool:
        """Whether it is whole from the chain's first delivery on, since any of them can be redelivered."""
        return members[0].root_id is None and all(map(self.listing.vouches_for, members))

    def lacks_part_of(self, members: Sequence[ChainMember]) -> bool:
        return bool(members[0].root_id) or any(each.provider_id in self.listing.lacking for each in members)

    def may_mention(self, members: Sequence[ChainMember]) -> bool:
        """Whether a row that could not be read names one of them."""
        return any(each.provider_id.lower() in self.unreadable for each in members)


@dataclass
class Probe:
    """A redelivery whose appearance in the list a job waits for."""

    sent_at: datetime
    provider_id: str | None = None
    lost_call_id: int | None = None
    """The call, in place of the id that its lost reply would have given."""
    inherited: bool = False
    """That call was made before the job was last interrupted."""
    last_read: PreflightRead | None = None
    trust: Trust = Trust.WAIT


@dataclass
class Preflight:
    job_id: int
    provider: Provider
    lease: Lease
    reads: dict[tuple[int, str], PreflightRead] = field(default_factory=dict)
    probes: dict[int, dict[str, Probe]] = field(default_factory=dict)
    """By endpoint and event type."""

    def read(self, endpoint_id: int, event_type: str) -> PreflightRead:
        """The last read if it is still good, or else a new one. Raises if that fails."""
        last = self.reads.get((endpoint_id, event_type))
        return last if last and last.is_within(last.good_for) else self._read_now(endpoint_id, event_type)

    def trust(self, endpoint_id: int, event_type: str) -> Trust:
        """Whether the event type's list is keeping up with new rows. Raises if a lost probe never appears."""
        if endpoint_id not in self.probes:
            self.probes[endpoint_id] = self._inherited_probes(endpoint_id)
        if not self._settle_probes(endpoint_id):
            return Trust.WAIT
        probes = self.probes[endpoint_id]
        if event_type in probes:
            return probes[event_type].trust
        if any(each.trust is Trust.HOLD for each in probes.values()):
            return Trust.HOLD  # One list has stopped growing, so another probe might well be a duplicate.
        if (read := self.read(endpoint_id, event_type)).late:
            probes[event_type] = Probe(read.late[0].sent_at, read.late[0].provider_id, last_read=read)
            return self.trust(endpoint_id, event_type)
        return Trust.SEND

    def note_sent(self, endpoint_id: int, event_type: str, new_id: str) -> None:
        self.probes.setdefault(endpoint_id, {}).setdefault(event_type, Probe(clock.now(), new_id))

    def note_lost_reply(self, endpoint_id: int, event_type: str, call_id: int | None) -> None:
        """The list is read again as soon as that can be afforded, to settle the call."""
        probes = self.probes.setdefault(endpoint_id, {})
        probes.setdefault(event_type, Probe(clock.now(), lost_call_id=call_id))
        read = self.reads[endpoint_id, event_type]
        read.good_for = schedule.stretch(0, read.took, failed=False) if read.took > CHEAP_SECONDS else 0

    def _settle_probes(self, endpoint_id: int) -> bool:
        """Look for the endpoint's outstanding probes. False while one is still awaited."""
        probes = self.probes[endpoint_id]
        for event_type, probe in [each for each in probes.items() if each[1].trust is Trust.WAIT]:
            trust = self._look_for(probe, endpoint_id, event_type)
            if trust is Trust.WAIT:
                return False
            if not any(each.trust is Trust.SEND for each in probes.values()):
                self._drop_other_reads(endpoint_id, event_type)
            if trust is None:
                del probes[event_type]
            else:
                probe.trust = trust
        return True

    def _look_for(self, probe: Probe, endpoint_id: int, event_type: str) -> Trust | None:
        """None if the wait is over and has proved nothing, so that the next redelivery must be a probe too."""
        last = probe.last_read
        if last and last.is_within(schedule.stretch(WAITING_SECONDS, last.took, failed=False)):
            return Trust.WAIT
        if last is None and probe.lost_call_id:
            probe.provider_id = self._recently_made(endpoint_id, event_type, besides=probe.lost_call_id)
        at_once = last is None and _is_within(probe.sent_at, AT_ONCE)
        overdue = not _is_within(probe.sent_at, LONGEST_DELAY)
        read = probe.last_read = self._read_now(endpoint_id, event_type)
        if probe.provider_id:
            return Trust.SEND if read.shows(probe.provider_id) else Trust.HOLD if overdue else Trust.WAIT
        # A row that settles a lost call late may be a script's, with more of the script's still to come.
        call = db.session.get_one(Operation, probe.lost_call_id)
        if call.result and read.shows(call.result) and (at_once or overdue):
            return Trust.SEND
        if not overdue:
            return Trust.WAIT
        if call.result:
            return Trust.HOLD
        if probe.inherited:  # A job survives a crash.
            return None
        endpoint = db.session.get_one(Endpoint, endpoint_id)
        provider = endpoint.connection.profile.label
        raise UserError(messages.probe_unconfirmed(provider, endpoint.label, call.error or verbatim("")))

    def _drop_other_reads(self, endpoint_id: int, event_type: str) -> None:
        """The endpoint's other lists were read before the wait, and may lack rows that were late."""
        for key in [key for key in self.reads if key[0] == endpoint_id and key[1] != event_type]:
            del self.reads[key]

    def _inherited_probes(self, endpoint_id: int) -> dict[str, Probe]:
        lost = self._recent_calls(endpoint_id).where(Operation.state.in_(UNSETTLED))
        return {
            event_type: Probe(call.claimed_at, lost_call_id=call.id, inherited=True)
            for call, event_type in db.session.execute(lost.add_columns(Item.event_type))
        }

    def _recently_made(self, endpoint_id: int, event_type: str, besides: int) -> str | None:
        """A redelivery that the job made just before it was interrupted, which is as good a probe as any."""
        others = self._recent_calls(endpoint_id).where(Item.event_type == event_type, Operation.id != besides)
        call = db.session.scalar(others.where(Operation.result.is_not(None)).limit(1))
        return call.result if call else None

    def _recent_calls(self, endpoint_id: int) -> sa.Select[Operation]:
        return (
            sa.select(Operation)
            .join(Item, Item.operation_id == Operation.id)
            .where(Item.job_id == self.job_id, Item.endpoint_id == endpoint_id)
            .where(Item.stage.in_([Stage.WATCHED, Stage.CLOSED]))
            .where(Operation.claimed_at.between(clock.now() - LONGEST_DELAY, clock.horizon()))
        )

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


def _late_rows(listing: Listing) -> list[LateRow]:
    """Finds them in the ledger, since their times of creation are by the provider's clock."""
    ours = (
        sa.select(Delivery.provider_id, Operation.finished_at)
        .join(Operation, (Operation.target == Delivery.redelivered_from) & made_by_call(Delivery))
        .where(Operation.finished_at.between(clock.now() - LONGEST_DELAY, clock.horizon()))
        .order_by(Operation.id.desc())
    )
    late: list[LateRow] = []
    for batch in batches(sorted(listing.lacking, key=listing.lacking.__getitem__, reverse=True)):
        rows = db.session.execute(ours.where(Delivery.provider_id.in_(batch))).all()
        late += map(LateRow._make, rows)
        if len(rows) < len(batch):  # One is truly missing, so the older ones decide nothing.
            break
    return late


def _is_within(start: datetime, span: timedelta) -> bool:
    """Whether less than `span` has passed since `start`. Not if the clock has been set back since."""
    return not clock.is_ahead(start) and clock.now() < start + span
