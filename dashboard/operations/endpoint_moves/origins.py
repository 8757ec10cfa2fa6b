"""Which endpoints each one has taken over from, or is taking over from."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core.database import db
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.endpoint_moves.models import EndpointMove, MoveEnding
from dashboard.operations.rotation.models import Cutover

Origins = Mapping[Endpoint, Collection[Endpoint]]


def find_origins() -> Origins:
    """An endpoint that has moved twice leads back to both of its earlier ones."""
    moves = (
        sa.select(EndpointMove)
        .options(joinedload(EndpointMove.registration).joinedload(Cutover.endpoint))
        .where(EndpointMove.ending.is_distinct_from(MoveEnding.ABANDONED))
    )
    origins: dict[Endpoint, set[Endpoint]] = {}
    for move in db.session.scalars(moves.order_by(EndpointMove.id)):
        if move.new:
            origins.setdefault(move.new, set()).update({move.old}, origins.get(move.old, ()))
    return origins
