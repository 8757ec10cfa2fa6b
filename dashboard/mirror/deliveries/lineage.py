"""Ties redeliveries to their originals, and to the calls that made them. Part of `store`'s transaction."""

from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import OUTSIDE, Outcome
from dashboard.core.database import changed_rows, db, table, unindexed
from dashboard.ledger import actions as ledger
from dashboard.ledger import messages
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State
from dashboard.mirror.deliveries import chains
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

_NEARBY = sa.select(*table(Delivery).c["provider_id", "root_id"]).where(
    unindexed(Delivery.connection_id) == sa.bindparam("connection"),
    Delivery.provider_id.in_(sa.bindparam("parents", expanding=True))
    | Delivery.root_id.in_(sa.bindparam("ids", expanding=True)),
)


def link(endpoint: Endpoint, rows: Sequence[RemoteDelivery]) -> dict[str, str]:
    """The root of each redelivery among the rows.

    Lists come in any order, so a row may turn out to be the missing middle of a chain. What hung from it
    then moves to its root.
    """
    parents = {row.id: row.redelivered_from for row in rows if row.redelivered_from}
    if not parents:
        return {}
    connection_id = endpoint.connection_id
    nearby = db.session.execute(
        _NEARBY, {"connection": connection_id, "parents": list(parents.values()), "ids": list(parents)}
    )
    stored = {row.provider_id: row.root_id for row in nearby if row.root_id}
    ancestors = stored | parents
    roots = {key: _root(key, ancestors) for key in parents}
    for false_root in {key for key in stored.values() if roots.get(key, key) != key}:
        hanging = sa.update(Delivery).filter_by(connection_id=connection_id, root_id=false_root)
        changed_rows(hanging.values(root_id=roots[false_root]))
        chains.dissolve(endpoint, false_root)
    return roots


def settle(endpoint: Endpoint, rows: Sequence[RemoteDelivery], new: Collection[str]) -> None:
    """Match each new redelivery to a call of ours whose reply is missing, or record it as someone else's."""
    redeliveries = [row for row in rows if row.redelivered_from and row.digest]
    if not redeliveries:
        return
    found = db.session.scalars(
        sa.select(Operation)
        .where(Operation.target.in_({row.redelivered_from for row in redeliveries}))
        .order_by(Operation.is_active.desc(), Operation.id)
    )
    calls = [
        each for each in found if (each.connection_id, each.kind) == (endpoint.connection_id, Kind.REDELIVER)
    ]
    made = {call.result: call for call in calls if call.state is State.SUCCEEDED}
    for row in redeliveries:
        call = made.get(row.id)
        if call is None and row.id in new:
            call = _account_for(endpoint, row, calls)
        if call and row.status is DeliveryStatus.CANCELLED:
            ledger.note_cancelled_result(call)


def _account_for(endpoint: Endpoint, row: RemoteDelivery, calls: list[Operation]) -> Operation | None:
    for call in calls:
        if call.target == row.redelivered_from and call.state in UNSETTLED:
            ledger.succeed(call, row.id, by_looking=True)
            return call
    if endpoint.counted_until:  # The redeliveries of a first import are history, not news.
        audit.record(
            OUTSIDE,
            Kind.REDELIVER,
            row.redelivered_from or "",
            outcome=Outcome.OBSERVED,
            detail=messages.made(row.id),
            connection_id=endpoint.connection_id,
        )
    return None


def _root(key: str, ancestors: Mapping[str, str]) -> str:
    path = [key]
    while (key := ancestors.get(key, "")) and key not in path:
        path.append(key)
    return path[-1]
