"""Finds the deliveries whose outcome is in doubt, and counts what has been dismissed."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from dashboard.core.database import among, db
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.text import one_line
from dashboard.mirror.deliveries.models import (
    Chain,
    ChainState,
    ChainTally,
    Delivery,
    DeliveryDismissal,
    Dismissal,
)
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus

MAX_REASON = 500
DROPPED = Delivery.status.in_(UNFINISHED) & Delivery.gone
UNKNOWN = (Delivery.status == DeliveryStatus.UNKNOWN) & ~Delivery.dismissal.has()


def counts(endpoints: Collection[Endpoint]) -> Counter[int]:
    """By endpoint."""
    dismissed = Delivery.id.in_(sa.select(DeliveryDismissal.delivery_id))
    query = sa.select(Delivery.endpoint_id, sa.func.count()).where(dismissed).group_by(Delivery.endpoint_id)
    wanted = {each.id for each in endpoints}
    return Counter({key: count for key, count in db.session.execute(query) if key in wanted})


def count_dead_letters(endpoints: Collection[Endpoint]) -> int:
    dismissed = sa.select(sa.func.sum(ChainTally.count)).filter_by(state=ChainState.DISMISSED)
    return db.session.scalar(dismissed.where(among(ChainTally.endpoint_id, endpoints))) or 0


def count_dead_letters_since(endpoint: Endpoint, moment: datetime) -> int:
    dismissed = sa.select(sa.func.count(Chain.id)).filter_by(
        endpoint_id=endpoint.id, state=ChainState.DISMISSED
    )
    return db.session.scalar(dismissed.join(Chain.dismissal).where(Dismissal.at >= moment)) or 0


def awaiting(endpoints: Collection[Endpoint], kind: sa.ColumnElement[bool]) -> tuple[Delivery | None, int]:
    """The first of the deliveries that are `DROPPED` or `UNKNOWN`, and how many there are."""
    if not endpoints:
        return None, 0
    query = sa.select(sa.func.min(Delivery.id), sa.func.count())
    first, count = db.session.execute(query.where(among(Delivery.endpoint_id, endpoints), kind)).one()
    return db.session.get(Delivery, first) if count else None, count


def read_reason(typed: str) -> str:
    reason = one_line(typed)
    if not 0 < len(reason) <= MAX_REASON:
        raise BadInput(_("Give a reason, of at most %(limit)s characters.", limit=MAX_REASON))
    return reason
