"""The sender that asks the provider to redeliver, having first looked that nobody else has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import ClassVar, NamedTuple, Self

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.leases import Lease
from dashboard.core.messages import Message, verbatim
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries import store
from dashboard.mirror.deliveries.chains import ChainMember
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync.reading import Reader
from dashboard.operations.recovery import messages
from dashboard.operations.recovery.brake import FirstOutcome
from dashboard.operations.recovery.models import Item, Job, Stage, made_by_call
from dashboard.operations.recovery.preflight import Preflight, PreflightRead, Trust
from dashboard.operations.recovery.sender import Objection, Observation, PreparedCall
from dashboard.providers.errors import ProviderError, Unanswered
from dashboard.providers.profile import Capability
from dashboard.providers.protocol import Provider
from dashboard.providers.values import DeliveryStatus, EndpointStatus, RemoteDelivery

_OBSTACLES = {
    EndpointStatus.INACTIVE: messages.endpoint_inactive(),
    EndpointStatus.SUSPENDED: messages.endpoint_suspended(),
    EndpointStatus.UNKNOWN: messages.endpoint_unknown(),
}
_WATCHED = (
    sa.select(Item.target_id, Item.endpoint_id, Item.event_type, Operation.state, Delivery)
    .join(Operation, Operation.id == Item.operation_id)
    .outerjoin(Delivery, made_by_call(Delivery))
    .where(Item.job_id == sa.bindparam("job_id"), Item.stage == Stage.WATCHED)
    .order_by(Item.occurred_at, Item.target_id)
)


class Watched(NamedTuple):
    target_id: int
    endpoint_id: int
    event_type: str
    call_state: State
    made: Delivery | None


class Redeliverer:
    kind: ClassVar[Kind] = Kind.REDELIVER
    capability: ClassVar[Capability] = Capability.REDELIVER

    # What `prepare` found, for `call_for`.
    _trust: Trust
    _read: PreflightRead

    def __init__(self, job: Job, provider: Provider, lease: Lease) -> None:
        self.job, self.provider, self.lease = job, provider, lease
        self.preflight = Preflight(job.id, provider, lease)

    @staticmethod
    def obstacle(endpoint: Endpoint) -> Message | None:
        return _OBSTACLES.get(endpoint.status)

    @classmethod
    @contextmanager
    def open(cls, job: Job, lease: Lease) -> Iterator[Self]:
        with provider_for(job.connection, lease) as provider:
            yield cls(job, provider, lease)

    def prepare(self, item: Item) -> bool:
        """An override waits for nothing, but the list is still read: it may show a redelivery."""
        endpoint_id, event_type = item.endpoint_id, item.event_type
        self._trust = Trust.HOLD if self.job.overridden_by else self.preflight.trust(endpoint_id, event_type)
        if self._trust is Trust.WAIT:
            return False
        self._read = self.preflight.read(endpoint_id, event_type)
        return True

    def call_for(self, item: Item, members: Sequence[ChainMember]) -> PreparedCall[str] | Objection:
        if objection := self._objection(members):
            return objection
        target, call_id = item.target, item.operation_id
        target_id, endpoint_id, event_type = target.provider_id, item.endpoint_id, item.event_type

        def make() -> str:
            try:
                return self.provider.redeliver(target_id)
            except Unanswered:
                self.preflight.note_lost_reply(endpoint_id, event_type, call_id)
                raise

        def keep(new_id: str) -> str:
            _store_stand_in(target, new_id)
            self.preflight.note_sent(endpoint_id, event_type, new_id)
            return new_id

        return PreparedCall(make, keep)

    def observe(self) -> dict[int, Observation]:
        """The list may settle a call whose reply was lost. Each new delivery is then fetched by its id."""
        watched = self._watched()
        if lost := [each for each in watched if each.call_state in UNSETTLED]:
            for each in lost:
                self.preflight.read(each.endpoint_id, each.event_type)
            watched = self._watched()
        awaited: defaultdict[Endpoint, list[str]] = defaultdict(list)
        for made in (each.made for each in watched):
            if made and not made.gone and not _first_outcome(made):
                awaited[made.endpoint].append(made.provider_id)
        for endpoint, ids in awaited.items():
            with suppress(ProviderError):  # They stay watched, and a full window stops the sending.
                Reader(self.provider, endpoint, self.lease).by_id(ids)
        return {
            each.target_id: observation
            for each in (self._watched() if awaited else watched)
            if each.made and (observation := _first_outcome(each.made))
        }

    def _objection(self, members: Sequence[ChainMember]) -> Objection | None:
        if self._read.may_mention(members):
            return Objection(Stage.SKIPPED, messages.in_unreadable_row())
        if self.job.overridden_by or (self._trust is Trust.SEND and self._read.vouches_for(members)):
            return None
        unlisted = self._read.lacks_part_of(members)
        return Objection(Stage.HELD, messages.unlisted() if unlisted else messages.newer_unlisted())

    def _watched(self) -> list[Watched]:
        return list(map(Watched._make, db.session.execute(_WATCHED, {"job_id": self.preflight.job_id})))


def _first_outcome(delivery: Delivery) -> Observation | None:
    if delivery.status is DeliveryStatus.DELIVERED:
        return Observation(FirstOutcome.DELIVERED)
    if delivery.status in (DeliveryStatus.PENDING, DeliveryStatus.DELIVERING) and not delivery.failed_at:
        return None
    error = delivery.error
    problem = verbatim(error.text) if error else messages.failed_without_error(delivery.status)
    return Observation(FirstOutcome.RECEIVER_FAILED, problem)


def _store_stand_in(target: Delivery, new_id: str) -> None:
    """Store a row that stands in for the new delivery until it is fetched, since the reply holds only its id."""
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
