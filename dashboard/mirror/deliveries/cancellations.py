"""Counts a cancelled delivery's event as recovered once it has arrived by a replay, or at another endpoint.

Such a delivery has no chain to do that for it.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import batches, db, unindexed
from dashboard.mirror.deliveries import outcome_tallies
from dashboard.mirror.deliveries.models import ArrivalElsewhere, Chain, Delivery, ReplayProgress
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

WITHOUT_A_CHAIN = sa.and_(
    Delivery.status == DeliveryStatus.CANCELLED,
    Delivery.root_id.is_(None),
    ~sa.exists().where(
        Chain.provider_id == Delivery.provider_id, unindexed(Chain.connection_id) == Delivery.connection_id
    ),
)
_ARRIVED_AT = sa.func.coalesce(ArrivalElsewhere.at, ReplayProgress.arrived_at)
_RECOVERED = (
    sa.select(Delivery.created_at, _ARRIVED_AT)
    .outerjoin(ArrivalElsewhere, ArrivalElsewhere.delivery_id == Delivery.id)
    .outerjoin(ReplayProgress, ReplayProgress.delivery_id == Delivery.id)
    .where(
        Delivery.id.in_(sa.bindparam("keys", expanding=True)),
        WITHOUT_A_CHAIN,
        _ARRIVED_AT.is_not(None),
    )
)


@contextmanager
def recounting(endpoint: Endpoint, keys: Collection[int]) -> Iterator[None]:
    """Wraps a change to these deliveries' statuses or arrivals, under the endpoint's lock."""
    before = _recovered(keys)
    yield
    changes = _recovered(keys)
    changes.subtract(before)
    outcome_tallies.recover_cancelled(endpoint.id, changes)


def _recovered(keys: Collection[int]) -> Counter[tuple[datetime, datetime]]:
    return Counter(
        (created_at, arrived_at)
        for batch in batches(keys)
        for created_at, arrived_at in db.session.execute(_RECOVERED, {"keys": batch})
    )
