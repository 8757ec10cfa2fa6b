"""What the deliveries say about a cutover. Every time compared here is by the provider's clock."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.core.clock import rfc3339
from dashboard.core.database import db
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries import retrying, tallies
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, ChainState, Delivery, ErrorText
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.rotation import queries
from dashboard.operations.rotation.models import Cutover
from dashboard.providers.values import DeliveryStatus

DATE_PRECISION = timedelta(seconds=1)
"""The reply's `Date` is rounded down, so the rotation may have come up to this much later."""


@dataclass(frozen=True)
class RotationFailures:
    """The deliveries that have failed since the first call, and where they stand."""

    since: datetime
    retrying: int
    countdown: Countdown | None
    delivered_late: int
    chains: Counter[ChainState]
    latest_error: str | None

    @property
    def counts(self) -> dict[str, int]:
        """The figures that are stored with a closed rotation. Their names must never change."""
        return {
            "retrying": self.retrying,
            "delivered_late": self.delivered_late,
            "dead": self.chains.total(),
            "recovered": self.chains[ChainState.RECOVERED],
            "dismissed": self.chains[ChainState.DISMISSED],
            "unresolved": sum(self.chains[state] for state in UNRESOLVED),
        }


def proof(cutover: Cutover) -> Delivery | None:
    """A success that must have been signed with the new secret."""
    if cutover.endpoint is None or cutover.provider_rotated_at is None or not cutover.answered:
        return None
    profile = cutover.connection.profile
    rotated_at = cutover.provider_rotated_at + DATE_PRECISION
    delivered = sa.select(Delivery).where(*_with_status(cutover.endpoint, DeliveryStatus.DELIVERED)).limit(1)
    if cutover.registering:  # It has never had another secret.
        return db.session.scalar(delivered.order_by(Delivery.created_at))
    created_after = delivered.where(Delivery.created_at >= rotated_at).order_by(Delivery.created_at)
    attempted_after = delivered.where(
        Delivery.created_at >= rotated_at - profile.retries.span,
        Delivery.last_attempt_at >= rotated_at + profile.longest_attempt,
    )
    return db.session.scalar(created_after) or db.session.scalar(attempted_after)


def failures(cutover: Cutover) -> RotationFailures | None:
    endpoint, since = cutover.endpoint, _first_call_at(cutover)
    if endpoint is None or since is None:
        return None
    failed = (Delivery.endpoint_id == endpoint.id, Delivery.failed_at >= since)
    latest_error = db.session.scalar(
        sa.select(ErrorText.text)
        .select_from(Delivery)
        .outerjoin(ErrorText)
        .where(*failed)
        .order_by(Delivery.failed_at.desc())
        .limit(1)
    )
    retries = retrying.failed_since(endpoint, since)
    countdown = retries.countdown if retries else None
    died = (Chain.endpoint_id == endpoint.id, Chain.state.in_(list(ChainState)), Chain.failed_at >= since)
    by_state = sa.select(Chain.state, sa.func.count()).where(*died).group_by(Chain.state)
    since_then = [
        ("connection", endpoint.connection.name),
        ("endpoint", endpoint.provider_id),
        ("failedSince", rfc3339(since)),
    ]
    return RotationFailures(
        since=since,
        retrying=countdown.size if countdown else 0,
        countdown=countdown,
        delivered_late=deliveries.count(Filter(since_then)).statuses[DeliveryStatus.DELIVERED],
        chains=Counter(dict(db.session.execute(by_state).all())),
        latest_error=latest_error,
    )


def _first_call_at(cutover: Cutover) -> datetime | None:
    """When the first call was made. A lost reply brings no time, so that is counted back from a later reply."""
    calls = queries.calls(cutover)
    if not calls:
        return None
    if cutover.provider_rotated_at and cutover.rotated_at:
        return cutover.provider_rotated_at - (cutover.rotated_at - calls[0].created_at)
    return calls[0].created_at


def _with_status(endpoint: Endpoint, status: DeliveryStatus) -> list[sa.ColumnElement[bool]]:
    """Select an endpoint's deliveries. Naming the event types lets the index by facets go straight to a time."""
    event_types = {cell.event_type for cell in tallies.totals([endpoint])}
    return [
        Delivery.endpoint_id == endpoint.id,
        Delivery.status == status,
        Delivery.event_type.in_(event_types),
    ]
