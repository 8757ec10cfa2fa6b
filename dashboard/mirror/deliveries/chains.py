"""Works out each chain's state from its deliveries and the calls made on them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import (
    Model,
    Upsert,
    batches,
    changed_rows,
    db,
    lock,
    once_per_engine,
    table,
    unindexed,
    upsert,
)
from dashboard.ledger.models import UNDER_WAY, Kind, Operation, State
from dashboard.mirror.deliveries import changed, outcome_tallies, tallies
from dashboard.mirror.deliveries.causes import NO_ERROR, TIME_OUTS
from dashboard.mirror.deliveries.models import (
    ArrivalElsewhere,
    Attempt,
    Chain,
    ChainState,
    Delivery,
    ErrorText,
    ReplayProgress,
    ReplayState,
)
from dashboard.mirror.deliveries.tallies import ChainCell
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus


class ChainMember(NamedTuple):
    """One delivery of a chain, with what its state is worked out from."""

    id: int
    provider_id: str
    root_id: str | None
    event_type: str
    status: DeliveryStatus
    created_at: datetime
    last_attempt_at: datetime | None
    failed_at: datetime | None
    error_id: int | None
    gone: bool
    suspension_id: int | None
    cause: str | None
    timed_out_earlier: bool
    arrived_elsewhere_at: datetime | None
    replay: ReplayState | None
    replayed_at: datetime | None

    @property
    def timed_out(self) -> bool:
        return self.timed_out_earlier or self.cause in TIME_OUTS


class _StoredChain(NamedTuple):
    provider_id: str
    head_id: int | None
    dismissal_id: int | None
    endpoint_id: int
    state: ChainState
    cause: str
    event_type: str
    first_status: DeliveryStatus | None
    occurred_at: datetime
    recovered_at: datetime | None


_AS_CALLS = {ReplayState.UNDER_WAY: State.PENDING, ReplayState.UNCONFIRMED: State.UNKNOWN}
"""Replays that have not ended count in a chain's state as a redelivery's call does."""
_ids: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_connection: sa.BindParameter[int] = sa.bindparam("connection")
_error, _earlier = aliased(ErrorText), aliased(ErrorText)
TIMED_OUT_EARLIER = sa.exists().where(
    Attempt.delivery_id == Delivery.id,
    _earlier.id == Attempt.error_id,
    unindexed(_earlier.cause).in_(TIME_OUTS),
)
_MEMBERS = (
    sa.select(
        *table(Delivery).c["id", "provider_id", "root_id", "event_type", "status"],
        *table(Delivery).c["created_at", "last_attempt_at", "failed_at", "error_id", "gone", "suspension_id"],
        _error.cause,
        TIMED_OUT_EARLIER.label("timed_out_earlier"),
        ArrivalElsewhere.at,
        ReplayProgress.state,
        ReplayProgress.arrived_at,
    )
    .outerjoin(_error, _error.id == Delivery.error_id)
    .outerjoin(ArrivalElsewhere, ArrivalElsewhere.delivery_id == Delivery.id)
    .outerjoin(ReplayProgress, ReplayProgress.delivery_id == Delivery.id)
    .where(
        unindexed(Delivery.connection_id) == _connection,
        Delivery.provider_id.in_(_ids) | Delivery.root_id.in_(_ids),
    )
    .order_by(Delivery.root_id.is_not(None), Delivery.created_at, Delivery.id)
)
_CALLS = sa.select(*table(Operation).c["target", "kind", "state"]).where(
    unindexed(Operation.connection_id) == _connection, Operation.target.in_(_ids), Operation.is_active
)
_KNOWN = sa.select(*table(Chain).c[_StoredChain._fields]).where(
    unindexed(Chain.connection_id) == _connection, Chain.provider_id.in_(_ids)
)
_ROOTLESS = sa.select(Chain.provider_id).where(
    Chain.endpoint_id == sa.bindparam("endpoint"), sa.text("root_missing")
)


def state_of(
    statuses: Sequence[DeliveryStatus], calls: Collection[State] = (), dismissed: bool = False
) -> ChainState:
    """A chain's state, from its deliveries' statuses, oldest first. An unknown redelivery may have arrived."""
    if DeliveryStatus.DELIVERED in statuses:
        return ChainState.RECOVERED
    if any(status in UNFINISHED for status in statuses) or any(call in UNDER_WAY for call in calls):
        return ChainState.REDELIVERING
    if dismissed:
        return ChainState.DISMISSED
    in_doubt = State.UNKNOWN in calls or DeliveryStatus.UNKNOWN in statuses[1:]
    return ChainState.UNCONFIRMED if in_doubt else ChainState.OPEN


def head_of(members: Sequence[ChainMember]) -> ChainMember | None:
    return next((each for each in reversed(members) if each.status is DeliveryStatus.DEAD_LETTER), None)


def members_of(connection_id: int, root_ids: Collection[str]) -> dict[str, list[ChainMember]]:
    members: defaultdict[str, list[ChainMember]] = defaultdict(list)
    rows = db.session.execute(_MEMBERS, {"connection": connection_id, "ids": list(root_ids)})
    for member in map(ChainMember._make, rows):
        members[member.root_id or member.provider_id].append(member)
    return {root_id: members[root_id] for root_id in root_ids if root_id in members}


def rooted_at(endpoint: Endpoint, provider_ids: Collection[str]) -> set[str]:
    return {chain.provider_id for chain in _known(endpoint, provider_ids)}


def missing_roots(endpoint: Endpoint) -> set[str]:
    return set(db.session.scalars(_ROOTLESS, {"endpoint": endpoint.id}))


def refresh(endpoint: Endpoint, root_ids: Collection[str]) -> None:
    """Bring these chains up to date, in a transaction that holds the endpoint's lock."""
    db.session.flush()
    for batch in batches(root_ids):
        before = {chain.provider_id: chain for chain in _known(endpoint, batch)}
        if rows := _describe_all(endpoint, batch, before):
            db.session.execute(_writing(Chain), rows)
            changes = Counter(ChainCell(*(row[name] for name in ChainCell._fields)) for row in rows)
            changes.subtract(_cell(chain) for chain in before.values())
            tallies.apply_to_chains(changes)
            outcome_tallies.replace_chains(endpoint.id, rows, [each._asdict() for each in before.values()])
            changed.mark(endpoint.id, (row["occurred_at"] for row in rows))


def move_all(conditions: list[sa.ColumnElement[bool]], state: ChainState, **values: Any) -> int:
    """Give many chains a state that the caller knows is right, under their endpoints' locks. Says how many."""
    cell = table(Chain).c[ChainCell._fields]
    changes: Counter[ChainCell] = Counter()
    for row in db.session.execute(sa.select(*cell, sa.func.count()).where(*conditions).group_by(*cell)):
        changes[_cell(row)] -= row[-1]
        changes[_cell(row)._replace(state=state)] += row[-1]
    tallies.apply_to_chains(changes)
    outcome_tallies.move_chains(conditions, state)
    changed.mark_chains(*conditions)
    return changed_rows(sa.update(Chain).where(*conditions).values(state=state, **values))


def dissolve(endpoint: Endpoint, root_id: str) -> None:
    """Forget a chain that has turned out to be the tail of another."""
    known = _known(endpoint, [root_id])
    tallies.apply_to_chains(Counter({_cell(chain): -1 for chain in known}))
    outcome_tallies.replace_chains(endpoint.id, [], [chain._asdict() for chain in known])
    changed_rows(sa.delete(Chain).filter_by(connection_id=endpoint.connection_id, provider_id=root_id))


def _known(endpoint: Endpoint, root_ids: Collection[str]) -> list[_StoredChain]:
    if not root_ids:
        return []
    rows = db.session.execute(_KNOWN, {"connection": endpoint.connection_id, "ids": list(root_ids)})
    return list(map(_StoredChain._make, rows))


def _known_status(member: ChainMember) -> DeliveryStatus:
    if member.arrived_elsewhere_at or member.replay is ReplayState.ARRIVED:
        return DeliveryStatus.DELIVERED
    if member.gone and member.status in UNFINISHED:
        return DeliveryStatus.UNKNOWN
    return member.status


def _cell(chain: Any) -> ChainCell:
    return ChainCell(chain.endpoint_id, chain.state, chain.cause, chain.event_type)


@once_per_engine
def _writing(model: type[Model]) -> Upsert:
    insert = upsert(model)
    latest = {column.name: column for column in insert.excluded if column.name != "id"}
    return insert.on_conflict_do_update(index_elements=["provider_id", "connection_id"], set_=latest)


@contextmanager
def changing(delivery: Delivery) -> Iterator[None]:
    """Wraps a change to the calls on a delivery, so that its chain follows in the same transaction."""
    lock(Endpoint, delivery.endpoint_id)
    yield
    refresh(delivery.endpoint, [delivery.chain_id])


@contextmanager
def following(call: Operation) -> Iterator[None]:
    """`changing`, for a call of any kind. One that is not about a delivery has no chain to follow it."""
    named = sa.select(Delivery).filter_by(connection_id=call.connection_id, provider_id=call.target)
    target = db.session.scalar(named)
    with changing(target) if target else nullcontext():
        yield


def _describe_all(
    endpoint: Endpoint, root_ids: list[str], known: dict[str, _StoredChain]
) -> list[dict[str, Any]]:
    connection = {"connection": endpoint.connection_id}
    members = members_of(endpoint.connection_id, root_ids)
    member_ids = [member.provider_id for each in members.values() for member in each]
    calls = {
        call.target: call.state
        for call in db.session.execute(_CALLS, {"ids": member_ids, **connection})
        if call.kind is Kind.REDELIVER
    }
    keys = {"connection_id": endpoint.connection_id, "endpoint_id": endpoint.id}
    return [
        {"provider_id": root_id, **keys, **_describe(each, calls, known.get(root_id))}
        for root_id, each in members.items()
    ]


def _describe(
    members: list[ChainMember], calls: dict[str, State], before: _StoredChain | None
) -> dict[str, Any]:
    head = head_of(members)
    head_id = head.id if head else None
    dismissal_id = before.dismissal_id if before and before.head_id == head_id else None
    failure = next((each for each in reversed(members) if each.failed_at), members[0])
    delivered_at = [
        each.arrived_elsewhere_at or each.replayed_at or each.last_attempt_at or each.created_at
        for each in members
        if _known_status(each) is DeliveryStatus.DELIVERED
    ]
    its_calls = [calls[each.provider_id] for each in members if each.provider_id in calls]
    its_calls += [_AS_CALLS[each.replay] for each in members if each.replay in _AS_CALLS]
    return {
        "state": state_of(
            [_known_status(each) for each in members], its_calls, dismissed=dismissal_id is not None
        ),
        "event_type": members[0].event_type,
        "occurred_at": members[0].created_at,
        "head_id": head_id,
        "latest_id": members[-1].id,
        "error_id": failure.error_id,
        "cause": failure.cause or NO_ERROR,
        "failed_at": failure.failed_at,
        "recovered_at": min(delivered_at, default=None),
        "first_status": None if members[0].root_id else members[0].status,
        "root_missing": members[0].root_id is not None,
        "redeliveries": sum(each.root_id is not None for each in members),
        "timed_out": any(each.timed_out for each in members),
        "dismissal_id": dismissal_id,
        "suspension_id": members[0].suspension_id,
        "replay": members[0].replay,
    }
