"""Sends one redelivery, having looked that nobody else has."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.leases import Lease
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Operation, State
from dashboard.mirror.connections.clients import require_writable
from dashboard.mirror.deliveries import chains, store
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery import eligibility
from dashboard.operations.recovery.models import Item, Job, JobState, Purpose, Stage
from dashboard.operations.recovery.preflight import Preflight, PreflightRead, Trust, vouches_for
from dashboard.providers.protocol import Provider
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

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
    event_type: str


@dataclass
class Sender:
    job: Job
    provider: Provider
    lease: Lease
    preflight: Preflight

    def prepare(self, item: Item) -> Trust:
        """Reads whatever must be read before the item is sent. Raises if a read fails."""
        trust = (
            Trust.SEND if self.job.overridden_by else self.preflight.trust(item.endpoint_id, item.event_type)
        )
        if trust is not Trust.WAIT:
            self.preflight.read(item.endpoint_id, item.event_type)
        return trust

    def send(self, item: Item, trust: Trust, *, canary: bool) -> bool:
        """Says whether a call was made."""
        place = Place(item.job_id, item.target_id, item.endpoint_id, item.event_type)
        read = self.preflight.read(item.endpoint_id, item.event_type)
        operation = self._claim(place, read, trust, canary)
        if operation is None:
            db.session.commit()
            return False
        target = item.target
        target_id = target.provider_id

        def keep(new_id: str) -> str:
            _store_stand_in(target, new_id)
            self.preflight.note_sent(place.endpoint_id, place.event_type, new_id)
            return new_id

        ledger.perform(
            operation,
            call=lambda: self.provider.redeliver(target_id),
            keep=keep,
            guard=lambda: self._recording(place),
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
            self.preflight.note_lost_reply(place.endpoint_id, place.event_type)
        if not (on_time and operation.state is State.SUCCEEDED):  # Else storing the new delivery has done it.
            chains.refresh(item.target.endpoint, [item.target.chain_id])

    def _claim(self, place: Place, read: PreflightRead, trust: Trust, canary: bool) -> Operation | None:
        item, operation = _lock(place)
        if self.job.state is not JobState.RUNNING or item.stage is not Stage.QUEUED:
            return None
        require_writable(item.target.endpoint.connection)
        target = item.target
        members = chains.members_of(target.connection_id, [target.chain_id])[target.chain_id]
        vouched = trust is Trust.SEND and vouches_for(read, members)
        if reason := _obstacle(target, members, read):
            item.stage, item.note = Stage.SKIPPED, reason
        elif not (vouched or self.job.overridden_by):
            item.stage, item.note = Stage.HELD, _why_held(members, read)
        elif ledger.claim(operation):
            item.stage, item.canary = Stage.WATCHED, canary
            return operation
        else:
            item.stage, item.note = Stage.SKIPPED, "Its call was withdrawn."
        ledger.cancel([operation.id], item.note)
        chains.refresh(target.endpoint, [target.chain_id])
        return None


def _lock(place: Place) -> tuple[Item, Operation]:
    """Takes the endpoint's lock, and reads again in one query all that a decision rests on."""
    lock(Endpoint, place.endpoint_id)
    item, operation, *_ = db.session.execute(_EVERYTHING, place._asdict()).one()
    return item, operation


def _obstacle(target: Delivery, members: Sequence[chains.Member], read: PreflightRead) -> str | None:
    """Goes by the chain's deliveries alone, since its stored state counts this very intent."""
    head = chains.head_of(members)
    state = chains.state_of([member.status for member in members])
    if found := eligibility.obstacle(Purpose.REDELIVER, state, head is not None, target.endpoint):
        return found
    if head and head.id != target.id:
        return eligibility.OVERTAKEN
    if any(member.provider_id.lower() in read.unreadable for member in members):
        return "A row that could not be read mentions it, and may be a redelivery."
    return None


def _why_held(members: Sequence[chains.Member], read: PreflightRead) -> str:
    unlisted = members[0].root_id or any(member.provider_id in read.listing.lacking for member in members)
    return eligibility.UNLISTED if unlisted else eligibility.NEWER_UNLISTED


def _store_stand_in(target: Delivery, new_id: str) -> None:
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
