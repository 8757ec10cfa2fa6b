"""Reads chains as plain rows, for lists that are too long for the ORM."""

from array import array
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dashboard.core.database import BATCH, batches, db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Chain, ChainState, Delivery, ErrorText
from dashboard.mirror.endpoints.models import Endpoint


class ChainRow(NamedTuple):
    key: int
    public_id: str
    connection: str
    endpoint: str
    """The provider's id for it."""
    event_type: str
    state: ChainState
    error: str | None
    cause: str | None
    occurred_at: datetime
    redeliveries: int
    latest_id: int


_LOST_ID = sa.select(sa.func.coalesce(Delivery.lost_event_id, Delivery.provider_id)).where(
    Delivery.id == Chain.latest_id
)
_ROWS = (
    sa.select(
        Chain.id,
        sa.case((Chain.suspension_id.is_(None), Chain.provider_id), else_=_LOST_ID.scalar_subquery()),
        Connection.name,
        Endpoint.provider_id,
        Chain.event_type,
        Chain.state,
        ErrorText.text,
        ErrorText.cause,
        Chain.occurred_at,
        Chain.redeliveries,
        Chain.latest_id,
    )
    .join(Endpoint, Endpoint.id == Chain.endpoint_id)
    .join(Connection, Connection.id == Chain.connection_id)
    .outerjoin(ErrorText, ErrorText.id == Chain.error_id)
    .where(Chain.id.in_(sa.bindparam("keys", expanding=True)))
)


def keys(filters: Filter) -> Iterator[int]:
    """Newest first. They are sorted once, and not again for each page, and each takes 8 bytes."""
    query = sa.select(Chain.id).where(*dead_letters.conditions(filters))
    newest_first = query.order_by(Chain.occurred_at.desc(), Chain.id.desc())
    yield from array("q", db.session.connection().scalars(newest_first.execution_options(yield_per=BATCH)))


def in_batches(chain_keys: Iterable[int]) -> Iterator[list[ChainRow]]:
    """In the order given, each as it stands when its batch is read. One that has gone is left out."""
    for batch in batches(chain_keys):
        rows = db.session.connection().execute(_ROWS, {"keys": batch}).all()
        found = {row.key: row for row in map(ChainRow._make, rows)}
        yield [found[key] for key in batch if key in found]
