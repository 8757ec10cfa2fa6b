"""Carries over the lost events, redeliveries and dismissals since a backup. Rows are matched by the provider's ids."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core.database import Model, batches, db, table
from dashboard.ledger.carry_over import carry_sent
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries import arrivals, cancellations, chains, store
from dashboard.mirror.deliveries.models import ArrivalElsewhere, Chain, Delivery, Dismissal, ErrorText
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import RemoteDelivery

_ACTED_ON = (
    sa.select(Chain.connection_id, Chain.provider_id, Chain.redeliveries, Dismissal.at, Dismissal.reason)
    .outerjoin(Dismissal)
    .where((Chain.redeliveries > 0) | Dismissal.id.is_not(None))
)


def carry_chains(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    """The calls go first, or their redeliveries would be taken for someone else's."""
    _carry_lost_events(replaced, endpoint_ids)
    differing = set(replaced.execute(_ACTED_ON)) ^ set(db.session.execute(_ACTED_ON))
    changed = {(row.connection_id, row.provider_id) for row in differing}
    changed |= {(call.connection_id, call.target) for call in carry_sent(replaced, Kind.REDELIVER)}
    roots: defaultdict[int, set[str]] = defaultdict(set)
    for connection_id, provider_id in changed:
        named = sa.select(Delivery).filter_by(connection_id=connection_id, provider_id=provider_id)
        if delivery := replaced.scalar(named):
            roots[delivery.endpoint_id].add(delivery.chain_id)
    dismissals: dict[Dismissal, Dismissal] = {}
    for endpoint_id, root_ids in roots.items():
        endpoint = db.session.get_one(Endpoint, endpoint_ids[endpoint_id])
        for batch in batches(root_ids):
            carry_deliveries(replaced, endpoint, batch)
            _carry_dismissals(replaced, endpoint, batch, dismissals)
    _carry_arrivals(replaced, endpoint_ids)


def _carry_lost_events(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    """No provider lists them, so the next sync could not bring them back."""
    lost = sa.select(Delivery.lost_event_id, Delivery.event_type, Delivery.created_at, Delivery.suspension_id)
    lost_with_cause = (
        lost.add_columns(ErrorText.cause).join(Delivery.error).where(Delivery.lost_event_id.is_not(None))
    )
    for theirs, ours in endpoint_ids.items():
        for batch in batches(replaced.execute(lost_with_cause.where(Delivery.endpoint_id == theirs))):
            store.store_lost(db.session.get_one(Endpoint, ours), list(map(store.LostEvent._make, batch)))


def _carry_arrivals(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    """Theirs replace ours, since one may have been undone."""
    arrived = sa.select(Delivery).join(ArrivalElsewhere)
    for their_id, our_id in endpoint_ids.items():
        endpoint = db.session.get_one(Endpoint, our_id)
        for ours in batches(db.session.scalars(arrived.where(Delivery.endpoint_id == our_id)).all()):
            arrivals.withdraw(endpoint, ours)
        theirs = sa.select(Delivery.provider_id, ArrivalElsewhere).join(ArrivalElsewhere)
        for batch in batches(replaced.execute(theirs.where(Delivery.endpoint_id == their_id))):
            by_id = dict(batch)
            carry_deliveries(replaced, endpoint, list(by_id))
            keys = sa.select(Delivery.provider_id, Delivery.id).filter_by(
                connection_id=endpoint.connection_id
            )
            rows = [
                {
                    **_values(by_id[name]),
                    "delivery_id": key,
                    "endpoint_id": endpoint_ids[by_id[name].endpoint_id],
                }
                for name, key in db.session.execute(keys.where(Delivery.provider_id.in_(by_id)))
            ]
            with cancellations.recounting(endpoint, [row["delivery_id"] for row in rows]):
                db.session.execute(table(ArrivalElsewhere).insert(), rows)
            chains.refresh(endpoint, chains.rooted_at(endpoint, by_id))


def carry_deliveries(replaced: Session, endpoint: Endpoint, root_ids: list[str]) -> None:
    members = sa.select(Delivery).where(Delivery.provider_id.in_(root_ids) | Delivery.root_id.in_(root_ids))
    theirs = [each for each in replaced.scalars(members) if each.connection_id == endpoint.connection_id]
    store.store(endpoint, [_as_listed(each) for each in theirs if not each.lost])


def _carry_dismissals(
    replaced: Session, endpoint: Endpoint, root_ids: list[str], copies: dict[Dismissal, Dismissal]
) -> None:
    these = sa.select(Chain).filter_by(connection_id=endpoint.connection_id)
    these = these.where(Chain.provider_id.in_(root_ids))
    theirs = {chain.provider_id: chain.dismissal for chain in replaced.scalars(these)}
    for chain in db.session.scalars(these).all():
        if (dismissal := theirs.get(chain.provider_id)) and dismissal not in copies:
            copies[dismissal] = Dismissal(**_values(dismissal))
        chain.dismissal = copies[dismissal] if dismissal else None
    chains.refresh(endpoint, root_ids)


def _as_listed(delivery: Delivery) -> RemoteDelivery:
    return RemoteDelivery(
        id=delivery.provider_id,
        endpoint_id=delivery.endpoint.provider_id,
        event_type=delivery.event_type,
        status=delivery.status,
        attempt_count=delivery.attempt_count,
        max_attempts=delivery.max_attempts,
        created_at=delivery.created_at,
        last_attempt_at=delivery.last_attempt_at,
        next_attempt_at=delivery.next_attempt_at,
        last_error=delivery.error.text if delivery.error else None,
        redelivered_from=delivery.redelivered_from,
        digest=delivery.digest,
    )


def _values(row: Model) -> dict[str, Any]:
    """All but its key, which may be another row's here."""
    return {column.name: getattr(row, column.name) for column in row.__table__.c if column.name != "id"}
