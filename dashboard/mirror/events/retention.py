"""Deletes the payloads that have had their time, and the secret that a rotation replaced."""

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import BATCH, among, db, micros, unindexed
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import stale
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.events import losses, missed, queries
from dashboard.mirror.events.matching.rule import NEAR
from dashboard.mirror.events.models import Capture, Event


def drop_expired() -> None:
    """Delete old events, except the candidates for an unresolved dead letter, capture's own included."""
    losses.record_all()
    cutoff = queries.kept_since()
    for capture in db.session.scalars(sa.select(Capture)).all():
        expired = sa.select(Event.id).filter_by(capture_id=capture.id).where(Event.received_at < cutoff)
        while keys := db.session.scalars(expired.where(~_is_needed(capture)).limit(BATCH)).all():
            with transaction():
                deleted = sa.delete(Event).where(Event.id.in_(keys)).returning(micros(Event.occurred_at))
                stale.mark(capture.connection_id, db.session.scalars(deleted).all())


@transaction()
def wipe_old_secrets() -> None:
    spent = sa.select(Capture).where(Capture.old_secret.is_not(None), Capture.old_secret_until <= clock.now())
    for capture in db.session.scalars(spent.with_for_update()).all():
        capture.old_secret = None


def _is_needed(capture: Capture) -> sa.ColumnElement[bool]:
    at = micros(Event.occurred_at)
    own = sa.exists().where(
        Chain.provider_id == Event.origin_id,
        Chain.connection_id == Event.connection_id,
        Chain.state.in_(UNRESOLVED),
    )
    lost = sa.exists().where(
        missed.ITS_EVENT, Chain.head_id == Delivery.id, unindexed(Chain.state).in_(UNRESOLVED)
    )
    return (
        own
        | lost
        | sa.exists().where(
            among(Chain.endpoint_id, endpoints.list_app_endpoints(capture.connection)),
            Chain.state.in_(UNRESOLVED),
            Chain.occurred_at.between(at - NEAR, at + NEAR),
            Chain.event_type == Event.event_type,
        )
    )
