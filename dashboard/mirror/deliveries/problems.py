"""Groups the retrying deliveries and the owed dead letters by endpoint and cause."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from dashboard.core.database import db, table
from dashboard.mirror.deliveries import causes, dead_letters
from dashboard.mirror.deliveries.models import OWED, Chain, ChainState, ChainTally, Delivery, ErrorText
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

CUTOVER_SPAN = timedelta(hours=24)


@dataclass
class Problem:
    endpoint: Endpoint
    key: str
    example: str
    first_at: datetime
    """When the oldest of the events happened."""
    last_at: datetime
    """When an attempt last failed this way."""
    counts: Counter[str] = field(default_factory=Counter)
    event_types: Counter[str] = field(default_factory=Counter)

    @property
    def cause(self) -> causes.Cause:
        rotated_at = self.endpoint.secret_set_at
        just_rotated = rotated_at is not None and self.first_at - CUTOVER_SPAN <= rotated_at <= self.last_at
        return causes.describe(self.key, self.example, after_rotation=just_rotated)

    @property
    def retrying(self) -> int:
        return self.counts[DeliveryStatus.RETRYING]

    @property
    def owed(self) -> int:
        return sum(self.counts[state] for state in OWED)

    @property
    def open(self) -> int:
        return self.counts[ChainState.OPEN]

    @property
    def succeeded_since(self) -> bool:
        return self.endpoint.last_success_at is not None and self.endpoint.last_success_at > self.last_at


def of(endpoints: Collection[Endpoint]) -> list[Problem]:
    """The largest first."""
    by_id = {endpoint.id: endpoint for endpoint in endpoints}
    retrying = _retrying(by_id)
    found: dict[tuple[int, str], Problem] = {}
    for row in [*_owed_times(by_id), *retrying]:
        last_at = row.last_at or row.first_at
        new = Problem(by_id[row.endpoint_id], row.cause, row.example or "", row.first_at, last_at)
        problem = found.setdefault((row.endpoint_id, row.cause), new)
        problem.first_at, problem.last_at = min(problem.first_at, row.first_at), max(problem.last_at, last_at)
    for endpoint_id, cause, state, event_type, size, *_ in [*_owed_counts(by_id), *retrying]:
        if counted := found.get((endpoint_id, cause)):
            counted.counts[state] += size
            counted.event_types[event_type] += size
    return sorted(found.values(), key=lambda problem: (-problem.counts.total(), problem.key))


def _retrying(endpoint_ids: Collection[int]) -> Sequence[Any]:
    return db.session.execute(
        sa.select(
            Delivery.endpoint_id,
            sa.func.coalesce(ErrorText.cause, causes.NO_ERROR).label("cause"),
            Delivery.status,
            Delivery.event_type,
            sa.func.count(),
            sa.func.min(Delivery.created_at).label("first_at"),
            sa.func.max(Delivery.failed_at).label("last_at"),
            sa.func.min(ErrorText.text).label("example"),
        )
        .outerjoin(ErrorText, ErrorText.id == Delivery.error_id)
        .where(Delivery.endpoint_id.in_(endpoint_ids), Delivery.status == DeliveryStatus.RETRYING)
        .group_by(Delivery.endpoint_id, Delivery.status, Delivery.event_type, ErrorText.cause)
    ).all()


def _owed_counts(endpoint_ids: Collection[int]) -> Sequence[Any]:
    counts = sa.select(*table(ChainTally).c["endpoint_id", "cause", "state", "event_type", "count"])
    return db.session.execute(counts.where(*_owed(endpoint_ids))).all()


def _owed_times(endpoint_ids: Collection[int]) -> Sequence[Any]:
    """Each time is one step into an index, however many are owed."""
    its, group = dead_letters.tallied_in_row(), (ChainTally.endpoint_id, ChainTally.state, ChainTally.cause)
    example = sa.select(ErrorText.text).where(ErrorText.cause == ChainTally.cause).limit(1)
    rows = db.session.execute(
        sa.select(
            *group,
            sa.select(sa.func.min(Chain.occurred_at)).where(its).scalar_subquery().label("first_at"),
            sa.select(sa.func.max(Chain.failed_at)).where(its).scalar_subquery().label("last_at"),
            example.scalar_subquery().label("example"),
        )
        .where(*_owed(endpoint_ids))
        .group_by(*group)
    )
    return rows.all()


def _owed(endpoint_ids: Collection[int]) -> list[sa.ColumnElement[bool]]:
    return [ChainTally.endpoint_id.in_(endpoint_ids), ChainTally.state.in_(OWED), ChainTally.count > 0]


def latest_causes(endpoints: Collection[Endpoint]) -> dict[Endpoint, causes.Cause]:
    """The cause of each endpoint's latest failure. Unlike `of`, it costs the same in any outage."""
    found = {}
    for endpoint in endpoints:
        failures = sa.select(Delivery).where(
            Delivery.endpoint_id == endpoint.id, Delivery.failed_at.is_not(None)
        )
        latest = db.session.scalar(failures.order_by(Delivery.failed_at.desc()).limit(1))
        if latest and latest.failed_at:
            key, text = (latest.error.cause, latest.error.text) if latest.error else (causes.NO_ERROR, "")
            found[endpoint] = Problem(endpoint, key, text, latest.created_at, latest.failed_at).cause
    return found
