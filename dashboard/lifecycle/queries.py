"""Finds cutovers."""

import sqlalchemy as sa

from dashboard.connections.models import Connection
from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.endpoints.models import Endpoint
from dashboard.lifecycle.models import Cutover, Ending
from dashboard.providers.values import EndpointStatus


def get(cutover_id: int) -> Cutover:
    if cutover := db.session.get(Cutover, cutover_id):
        return cutover
    raise NotFound("There is no such rotation.")


def open_cutover(endpoint: Endpoint) -> Cutover | None:
    return db.session.scalar(sa.select(Cutover).filter_by(endpoint_id=endpoint.id, closed_at=None))


def unfinished(connection: Connection) -> list[Cutover]:
    query = sa.select(Cutover).filter_by(connection_id=connection.id, closed_at=None)
    return list(db.session.scalars(query.order_by(Cutover.id)))


def history(endpoint: Endpoint, limit: int = 10) -> list[Cutover]:
    query = sa.select(Cutover).filter_by(endpoint_id=endpoint.id).where(Cutover.tries > 0)
    return list(db.session.scalars(query.order_by(Cutover.id.desc()).limit(limit)))


def left_in_doubt(connection: Connection) -> list[Cutover]:
    """Closed after a lost reply, on an endpoint that has had neither a success nor a new secret since."""
    query = sa.select(Cutover).join(Cutover.endpoint).where(Cutover.connection_id == connection.id)
    unproven = query.where(
        Cutover.ending == Ending.UNVERIFIED,
        Cutover.stored_at.is_(None),
        Endpoint.status == EndpointStatus.ACTIVE,
        Endpoint.secret_set_at.is_(None),
        sa.func.coalesce(Endpoint.last_success_at, 0) < Cutover.closed_at,
    )
    return list(db.session.scalars(unproven))
