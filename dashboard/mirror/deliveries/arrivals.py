"""Records that an undelivered event arrived at another of the app's endpoints, under an id of its own."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import changed_rows, db, unindexed, upsert
from dashboard.mirror.deliveries import cancellations, chains, changed
from dashboard.mirror.deliveries.models import ArrivalElsewhere, Delivery, ReplayProgress, ReplayState
from dashboard.mirror.endpoints.models import Endpoint

ARRIVED_ELSEWHERE = sa.exists().where(ArrivalElsewhere.delivery_id == Delivery.id)
ARRIVED_BY_REPLAY = sa.exists().where(
    ReplayProgress.delivery_id == Delivery.id, ReplayProgress.state == ReplayState.ARRIVED
)


def record(endpoint: Endpoint, arrived_at: Mapping[Delivery, datetime], other: Endpoint, actor: str) -> None:
    """The caller holds the lock of `endpoint`, whose deliveries these are."""
    facts = {"endpoint_id": other.id, "actor": actor}
    if rows := [{"delivery_id": each.id, "at": at, **facts} for each, at in arrived_at.items()]:
        with cancellations.recounting(endpoint, [each.id for each in arrived_at]):
            db.session.execute(upsert(ArrivalElsewhere).on_conflict_do_nothing(), rows)
        _refresh_chains(endpoint, arrived_at)


def withdraw(endpoint: Endpoint, deliveries: Sequence[Delivery]) -> None:
    """The caller holds the lock of `endpoint`, whose deliveries these are."""
    keys = [each.id for each in deliveries]
    with cancellations.recounting(endpoint, keys):
        changed_rows(sa.delete(ArrivalElsewhere).where(ArrivalElsewhere.delivery_id.in_(keys)))
    _refresh_chains(endpoint, deliveries)


def between(endpoint: Endpoint, other: Endpoint) -> sa.Select[Delivery]:
    """The deliveries to one endpoint whose events are recorded as having arrived at the other."""
    query = sa.select(Delivery).join(ArrivalElsewhere).where(ArrivalElsewhere.endpoint_id == other.id)
    return query.where(unindexed(Delivery.endpoint_id) == endpoint.id)


def count(endpoint: Endpoint, other: Endpoint) -> int:
    return db.session.scalar(between(endpoint, other).with_only_columns(sa.func.count(Delivery.id))) or 0


def find(delivery: Delivery) -> ArrivalElsewhere | None:
    return db.session.get(ArrivalElsewhere, delivery.id)


def _refresh_chains(endpoint: Endpoint, deliveries: Collection[Delivery]) -> None:
    chains.refresh(endpoint, chains.rooted_at(endpoint, [each.provider_id for each in deliveries]))
    changed.mark(endpoint.id, (each.created_at for each in deliveries))  # A cancelled one has no chain.
