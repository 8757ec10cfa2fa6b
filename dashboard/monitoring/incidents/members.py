"""Which deliveries belong to an incident, and what has become of each.

No list of them is stored. An outage's are known by their time of creation, and a suspension's by its id.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import MICROSECOND, db, unindexed
from dashboard.mirror.deliveries import changed
from dashboard.mirror.deliveries.arrivals import ARRIVED_ELSEWHERE
from dashboard.mirror.deliveries.models import Attempt, Chain, Delivery, DeliveryDismissal, ErrorText
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.replays.queries import unreplayed_cancelled
from dashboard.monitoring.incidents.figures import Figures, IncidentOutcome
from dashboard.monitoring.incidents.models import Incident
from dashboard.providers.values import UNFINISHED, DeliveryStatus

FAILED_ATTEMPTS = sa.case(
    (
        Delivery.attempt_count > 1,
        Delivery.attempt_count - sa.case((Delivery.failed_at.is_(None), 1), else_=0),
    ),
    (Delivery.failed_at.is_not(None), 1),
    else_=0,
)
_FAILED_FIRST = (FAILED_ATTEMPTS > 0) & Delivery.root_id.is_(None)
_ITS_CHAIN = (Chain.provider_id == Delivery.provider_id) & (Chain.connection_id == Delivery.connection_id)
_STATUS = unindexed(Delivery.status)
_AFFECTED = _FAILED_FIRST | (Delivery.root_id.is_(None) & (_STATUS == DeliveryStatus.CANCELLED))
_OUTCOME = sa.case(
    (_STATUS == DeliveryStatus.DELIVERED, IncidentOutcome.LATE.value),
    (_STATUS.in_(UNFINISHED) & ~Delivery.gone, IncidentOutcome.RETRYING.value),
    (Chain.id.is_not(None), sa.type_coerce(Chain.state, sa.Text)),
    (ARRIVED_ELSEWHERE, IncidentOutcome.RECOVERED.value),
    (unreplayed_cancelled(), IncidentOutcome.CANCELLED.value),
    (_STATUS == DeliveryStatus.CANCELLED, IncidentOutcome.RECOVERED.value),
    (sa.exists().where(DeliveryDismissal.delivery_id == Delivery.id), IncidentOutcome.DISMISSED.value),
    else_=IncidentOutcome.UNKNOWN.value,
)
_earlier = aliased(ErrorText)
_CAUSE = sa.func.coalesce(
    ErrorText.cause,
    sa.select(_earlier.cause)
    .join(Attempt, Attempt.error_id == _earlier.id)
    .where(Attempt.delivery_id == Delivery.id)
    .order_by(Attempt.number.desc())
    .limit(1)
    .scalar_subquery(),
)


class Member(NamedTuple):
    key: int
    public_id: str
    event_type: str
    created_at: datetime
    outcome: IncidentOutcome


class Period(NamedTuple):
    """From `start` up to but not at `end`."""

    start: datetime
    end: datetime


def period_in(incident: Incident, slot: int) -> Period | None:
    """The part of a slot in which the incident can have deliveries."""
    start, end = changed.start_of(slot), changed.start_of(slot + 1)
    if not incident.suspension_id:
        start, end = max(start, incident.started_at), min(end, incident.last_failure_at + MICROSECOND)
    return Period(start, end) if start < end and not incident.withdrawn else None


def count(incident: Incident, period: Period) -> Figures:
    """With nothing from a payload."""
    found = Figures()
    rows = db.session.connection().execute(_counting(bool(incident.suspension_id)), _values(incident, period))
    for outcome, event_type, cause, size in rows:
        found.outcomes[IncidentOutcome(outcome)] += size
        found.event_types[event_type] += size
        if cause:
            found.causes[cause] += size
    return found


def listed(incident: Incident, period: Period) -> Iterator[Member]:
    """Oldest first."""
    rows = db.session.execute(_listing(bool(incident.suspension_id)), _values(incident, period))
    for key, name, event_type, at, outcome in rows:
        yield Member(key, name, event_type, at, IncidentOutcome(outcome))


def created_since(endpoint: Endpoint, start: datetime) -> list[sa.ColumnElement[bool]]:
    """For the index by time. The endpoint's own would walk its whole history."""
    return [
        Delivery.connection_id == endpoint.connection_id,
        Delivery.created_at >= start,
        unindexed(Delivery.endpoint_id) == endpoint.id,
    ]


def last_failure_since(endpoint: Endpoint, start: datetime) -> datetime | None:
    query = sa.select(Delivery.created_at).where(*created_since(endpoint, start), _FAILED_FIRST)
    return db.session.scalar(query.order_by(Delivery.created_at.desc()).limit(1))


@cache
def _counting(suspended: bool) -> sa.Select[*tuple[Any, ...]]:
    """A first sync asks for each slot of each incident, and this takes longer to build than to run."""
    rows = _select(
        suspended, _OUTCOME.label("outcome"), Delivery.event_type, _CAUSE.label("cause")
    ).subquery()
    return sa.select(rows, sa.func.count()).group_by(*rows.c)


@cache
def _listing(suspended: bool) -> sa.Select[*tuple[Any, ...]]:
    public_id = sa.func.coalesce(Delivery.lost_event_id, Delivery.provider_id)
    query = _select(suspended, Delivery.id, public_id, Delivery.event_type, Delivery.created_at, _OUTCOME)
    return query.order_by(Delivery.created_at, Delivery.id)


def _select(suspended: bool, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """It takes `_values`."""
    query: sa.Select[*tuple[Any, ...]] = sa.select(*columns).select_from(Delivery)
    joined = query.outerjoin(Chain, _ITS_CHAIN).outerjoin(ErrorText, ErrorText.id == Delivery.error_id)
    return joined.where(
        Delivery.connection_id == sa.bindparam("connection"),
        Delivery.created_at >= sa.bindparam("start"),
        Delivery.created_at < sa.bindparam("end"),
        unindexed(Delivery.endpoint_id) == sa.bindparam("endpoint"),
        Delivery.suspension_id == sa.bindparam("suspension") if suspended else _AFFECTED,
    )


def _values(incident: Incident, period: Period) -> dict[str, object]:
    return {
        "connection": incident.endpoint.connection_id,
        "endpoint": incident.endpoint_id,
        "suspension": incident.suspension_id,
        **period._asdict(),
    }
