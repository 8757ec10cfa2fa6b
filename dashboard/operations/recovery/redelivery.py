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
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.deliveries import chains, lookup, store
from dashboard.mirror.deliveries.chains import ChainMember
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, ReplayState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays import queries as replays
from dashboard.mirror.replays.nearby import EventRef
from dashboard.mirror.sync.reading import Reader
from dashboard.operations.recovery import messages, obstacles, unconfirmed
from dashboard.operations.recovery.brake import FirstOutcome
from dashboard.operations.recovery.models import Item, Job, Stage, made_by_call
from dashboard.operations.recovery.preflight import Preflight, PreflightRead, Trust
from dashboard.operations.recovery.sender import Objection, Observation, PreparedCall
from dashboard.providers.errors import ProviderError, Unanswered
from dashboard.providers.profile import Capability
from dashboard.providers.protocol import Provider
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

_WATCHED = (
    sa.select(Item.id, Item.endpoint_id, Item.event_type, Operation.state, Delivery)
    .join(Operation, Operation.id == Item.operation_id)
    .outerjoin(Delivery, made_by_call(Delivery))
    .where(Item.job_id == sa.bindparam("job_id"), Item.stage == Stage.WATCHED)
    .order_by(Item.occurred_at, Item.id)
)


class Watched(NamedTuple):
    item_id: int
    endpoint_id: int
    event_type: str
    call_state: State
    made: Delivery | None


class _Target(NamedTuple):
    """An item's dead letter, and what its chain has become."""

    provider_id: str
    chain_id: str
    state: ChainState
    head_id: int | None
    replay: ReplayState | None


class Redeliverer:
    capability: ClassVar[Capability | None] = Capability.REDELIVER

    # What `prepare` found, for `call_for`.
    _trust: Trust
    _read: PreflightRead

    def __init__(self, job: Job, provider: Provider, lease: Lease) -> None:
        self.job, self.provider, self.lease = job, provider, lease
        self.preflight = Preflight(job.id, provider, lease)

    @staticmethod
    def obstacle(endpoint: Endpoint) -> Message | None:
        return obstacles.BY_STATUS.get(endpoint.status)

    @classmethod
    def intend(cls, job: Job, endpoint: Endpoint, items: Sequence[Item]) -> None:
        targets = _targets(items)
        decided = unconfirmed.decided_calls(job, [each.provider_id for each in targets.values()])
        reasons = {}
        for item, each in targets.items():
            accepted = each.state is ChainState.UNCONFIRMED and each.provider_id in decided
            state = ChainState.OPEN if accepted else each.state
            reasons[item] = obstacles.to_redelivery(item, state, each.head_id, each.replay) or cls.obstacle(
                endpoint
            )
        free = [each.provider_id for item, each in targets.items() if not reasons[item]]
        ledger.override_all([decided[key] for key in free if key in decided], job.actor, job.id)
        recorded = ledger.intend(
            job.connection_id, Kind.REDELIVER, {key: key for key in free}, job.actor, job.id
        )
        for item, each in targets.items():
            if each.provider_id in recorded:
                item.stage, item.operation_id = Stage.QUEUED, recorded[each.provider_id]
            else:
                item.stage, item.note = Stage.SKIPPED, reasons[item] or messages.sent_before()
        chains.refresh(endpoint, {each.chain_id for each in targets.values()})

    @staticmethod
    def follow(job: Job, endpoint: Endpoint, items: Sequence[Item]) -> None:
        chains.refresh(endpoint, {each.chain_id for each in _targets(items).values()})

    @classmethod
    @contextmanager
    def open(cls, job: Job, lease: Lease) -> Iterator[Self]:
        with provider_for(job.connection, lease, for_job=True) as provider:
            yield cls(job, provider, lease)

    def prepare(self, item: Item) -> bool:
        """An override waits for nothing, but the list is still read: it may show a redelivery."""
        endpoint_id, event_type = item.endpoint_id, item.event_type
        self._trust = Trust.HOLD if self.job.overridden_by else self.preflight.trust(endpoint_id, event_type)
        if self._trust is Trust.WAIT:
            return False
        self._read = self.preflight.read(endpoint_id, event_type)
        return True

    def call_for(self, item: Item) -> PreparedCall[str] | Objection:
        target, call_id = item.target, item.operation_id
        members = chains.members_of(target.connection_id, [target.chain_id])[target.chain_id]
        if objection := self._changed(item, members) or self._objection(members):
            return objection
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
            each.item_id: observation
            for each in (self._watched() if awaited else watched)
            if each.made and (observation := _first_outcome(each.made))
        }

    def _changed(self, item: Item, members: Sequence[ChainMember]) -> Objection | None:
        """Goes by the chain's deliveries alone, since its stored state counts this very intent."""
        head, state = chains.head_of(members), chains.state_of([member.status for member in members])
        # A dead letter that was first seen after a replay has not been reserved.
        replayed = replays.near(item.target.endpoint, [EventRef("", item.event_type, item.occurred_at)])
        replay = members[0].replay or next((each.state for each in replayed), None)
        reason = obstacles.to_redelivery(item, state, head.id if head else None, replay)
        return Objection(Stage.SKIPPED, reason) if reason else None

    def _objection(self, members: Sequence[ChainMember]) -> Objection | None:
        if self._read.may_mention(members):
            return Objection(Stage.SKIPPED, messages.in_unreadable_row())
        if self.job.overridden_by or (self._trust is Trust.SEND and self._read.vouches_for(members)):
            return None
        unlisted = self._read.lacks_part_of(members)
        return Objection(Stage.HELD, messages.unlisted() if unlisted else messages.newer_unlisted())

    def _watched(self) -> list[Watched]:
        return list(map(Watched._make, db.session.execute(_WATCHED, {"job_id": self.preflight.job_id})))


def _targets(items: Sequence[Item]) -> dict[Item, _Target]:
    by_key = {item.target_id: item for item in items}
    rows = db.session.execute(
        sa.select(
            Delivery.id, Delivery.provider_id, Chain.provider_id, Chain.state, Chain.head_id, Chain.replay
        )
        .join(Chain, lookup.in_its_chain(Delivery))
        .where(Delivery.id.in_(by_key))
    )
    return {by_key[row[0]]: _Target._make(row[1:]) for row in rows}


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
