"""Reads an endpoint's history for the rule in `outages`."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dashboard.core.database import BATCH, db, from_micros, micros, unindexed
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.incidents import members
from dashboard.monitoring.incidents.outages import NEVER, Trace
from dashboard.providers.values import UNFINISHED, DeliveryStatus

_DELIVERED = unindexed(Delivery.status) == DeliveryStatus.DELIVERED
_RETRIED_AT = sa.case((Delivery.attempt_count > 1, sa.type_coerce(Delivery.last_attempt_at, sa.BigInteger)))
_FINISHED_AT = sa.case(
    (unindexed(Delivery.status).in_(UNFINISHED) & ~Delivery.gone, sa.null()),
    (micros(Delivery.created_at) < _RETRIED_AT, _RETRIED_AT),
    else_=micros(Delivery.created_at),
)


def since(endpoint: Endpoint, start: datetime) -> Iterator[Trace]:
    """A redelivery, or a delivery from before the start, counts only for its success."""
    counts = Delivery.root_id.is_(None) & (Delivery.created_at >= start)
    failures = sa.case((counts, members.FAILED_ATTEMPTS), else_=0)
    delivered = sa.case((_DELIVERED, 1), else_=0)
    query = (
        sa.select(micros(Delivery.created_at), Delivery.event_type, failures, _FINISHED_AT, delivered)
        .where(*members.created_since(endpoint, start - endpoint.connection.profile.retries.span))
        .where((Delivery.created_at >= start) | (_DELIVERED & (Delivery.last_attempt_at >= start)))
        .order_by(Delivery.created_at)
    )
    rows = db.session.connection().execute(query.execution_options(yield_per=BATCH))
    for created_at, event_type, failed_attempts, finished_at, succeeded in _telling(rows):
        finished = NEVER if finished_at is None else from_micros(finished_at)
        yield Trace(from_micros(created_at), event_type, failed_attempts, finished, bool(succeeded))


def _telling(rows: Iterable[Any]) -> Iterator[Any]:
    """Leaves out most of a history: a success at the first attempt, when it has no failure to end.

    It can end the endpoint's failures, or those of its own event type, if it is the first since then.
    """
    last_failure: dict[str | None, int] = {}
    """By event type, and under None for the endpoint. A later success removes it."""
    for row in rows:
        created_at, event_type, failed_attempts, finished_at, delivered = row
        if failed_attempts:
            last_failure[None] = last_failure[event_type] = created_at
        elif finished_at == created_at:
            if not (delivered and (None in last_failure or event_type in last_failure)):
                continue
            for key in (None, event_type):
                if last_failure.get(key, created_at) < created_at:
                    del last_failure[key]
        yield row
