"""Sends one redelivery, having looked that nobody else has."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.connections.clients import require_writable
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.leases import Lease
from dashboard.deliveries import chains, store
from dashboard.deliveries.models import Delivery
from dashboard.endpoints.models import Endpoint
from dashboard.operations import actions as ledger
from dashboard.operations.models import Operation, State
from dashboard.providers.errors import RateLimited, SignInRefused, Unreachable
from dashboard.providers.protocol import Provider
from dashboard.providers.values import DeliveryStatus, RemoteDelivery
from dashboard.redelivery import eligibility
from dashboard.redelivery.models import Item, Job, JobState, Purpose, Stage
from dashboard.sync import schedule
from dashboard.sync.reading import Reader

LOOK_SECONDS = 60
CHEAP_SECONDS = 3


_EVERYTHING = (
    sa.select(Item, Operation, Job)
    .select_from(Item)
    .join(Operation)
    .join(Job, Job.id == Item.job_id)
    .options(joinedload(Item.target).joinedload(Delivery.endpoint).joinedload(Endpoint.connection))
    .where(Item.job_id == sa.bindparam("job_id"), Item.target_id == sa.bindparam("target_id"))
)


class Place(NamedTuple):
    """Where an item is, in values that a commit does not expire."""

    job_id: int
    target_id: int
    endpoint_id: int


@dataclass
class Look:
    """A complete read of one endpoint's deliveries of one event type."""

    good_until: datetime
    affordable_at: datetime
    """The soonest that it may be repeated, to settle a lost reply."""
    unreadable: str
    """The rows that could not be read, in lower case."""


@dataclass
class Sender:
    job: Job
    provider: Provider
    lease: Lease
    looks: dict[tuple[int, str], Look] = field(default_factory=dict)

    def look(self, item: Item) -> Look:
        """Someone may have redelivered from a script since the last pass. Raises if the read fails."""
        key = (item.endpoint_id, item.event_type)
        if key not in self.looks or self.looks[key].good_until <= clock.now():
            started_at, stopwatch = clock.now(), time.monotonic()
            skipped = Reader(self.provider, item.target.endpoint, self.lease).of_type(item.event_type)
            took = time.monotonic() - stopwatch
            usual, least = (schedule.stretch(each, took, failed=False) for each in (LOOK_SECONDS, 0))
            wait = timedelta(seconds=least if took > CHEAP_SECONDS else 0)
            unreadable = " ".join(row.text for row in skipped).lower()
            self.looks[key] = Look(started_at + timedelta(seconds=usual), started_at + wait, unreadable)
        return self.looks[key]

    def send(self, item: Item, *, canary: bool) -> bool:
        """Says whether a call was made."""
        place = Place(item.job_id, item.target_id, item.endpoint_id)
        operation = self._claim(place, self.look(item), canary)
        if operation is None:
            db.session.commit()
            return False
        target = item.target
        target_id = target.provider_id
        ledger.perform(
            operation,
            call=lambda: self.provider.redeliver(target_id),
            keep=lambda new_id: _keep(target, new_id),
            guard=lambda: self._recording(place),
            requeue_on=(RateLimited, Unreachable, SignInRefused),
        )
        return True

    @contextmanager
    def _recording(self, place: Place) -> Iterator[None]:
        """A call that was provably not made goes back into the queue, even that of a job since cancelled."""
        item, operation = _lock(place)
        on_time = operation.state is State.IN_FLIGHT
        yield
        if operation.state is State.PENDING:
            item.stage, self.job.finished_at = Stage.QUEUED, None
        if operation.state is State.UNKNOWN:
            look = self.looks[item.endpoint_id, item.event_type]
            look.good_until = look.affordable_at
        if not (on_time and operation.state is State.SUCCEEDED):  # Else storing the new delivery has done it.
            chains.refresh(item.target.endpoint, [item.target.chain_id])

    def _claim(self, place: Place, look: Look, canary: bool) -> Operation | None:
        item, operation = _lock(place)
        if self.job.state is not JobState.RUNNING or item.stage is not Stage.QUEUED:
            return None
        require_writable(item.target.endpoint.connection)
        reason = _obstacle(item.target, look)
        if reason is None and ledger.claim(operation):
            item.stage, item.canary = Stage.WATCHED, canary
            return operation
        item.stage, item.note = Stage.SKIPPED, reason or "Its call was withdrawn."
        ledger.cancel([operation.id], item.note)
        chains.refresh(item.target.endpoint, [item.target.chain_id])
        return None


def _lock(place: Place) -> tuple[Item, Operation]:
    """Takes the endpoint's lock, and reads again in one query all that a decision rests on."""
    lock(Endpoint, place.endpoint_id)
    item, operation, *_ = db.session.execute(_EVERYTHING, place._asdict()).one()
    return item, operation


def _obstacle(target: Delivery, look: Look) -> str | None:
    """Goes by the chain's deliveries alone, since its stored state counts this very intent."""
    members = chains.members_of(target.connection_id, [target.chain_id])[target.chain_id]
    head = chains.head_of(members)
    state = chains.state_of([member.status for member in members])
    if found := eligibility.obstacle(Purpose.REDELIVER, state, head is not None, target.endpoint):
        return found
    if head and head.id != target.id:
        return eligibility.OVERTAKEN
    if any(member.provider_id in look.unreadable for member in members):
        return "A row that could not be read mentions it, and may be a redelivery."
    return None


def _keep(target: Delivery, new_id: str) -> str:
    """The reply holds only an id. This stands in for the new delivery until it is fetched."""
    stand_in = RemoteDelivery(
        id=new_id,
        endpoint_id=target.endpoint.provider_id,
        event_type=target.event_type,
        status=DeliveryStatus.PENDING,
        attempt_count=0,
        max_attempts=target.max_attempts,
        created_at=max(clock.now(), target.created_at),
        redelivered_from=target.provider_id,
    )
    store.store(target.endpoint, [stand_in])
    return new_id
