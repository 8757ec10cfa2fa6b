"""Finds endpoints' moves."""

from functools import cache

import sqlalchemy as sa
from sqlalchemy.orm import joinedload

from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.endpoint_moves.models import EndpointMove
from dashboard.operations.recovery.models import Job
from dashboard.operations.rotation import queries as cutovers
from dashboard.operations.rotation.models import Cutover


def get(move_id: int) -> EndpointMove:
    if move := db.session.get(EndpointMove, move_id):
        return move
    raise NotFound(_("There is no such move."))


def open_move(old: Endpoint) -> EndpointMove | None:
    return db.session.scalar(sa.select(EndpointMove).filter_by(old_id=old.id, closed_at=None))


def unfinished(connection: Connection) -> list[EndpointMove]:
    return list(db.session.scalars(_unfinished(), {"connection": connection.id}))


@cache
def _unfinished() -> sa.Select[EndpointMove]:
    its = EndpointMove.old.has(connection_id=sa.bindparam("connection"))
    return sa.select(EndpointMove).where(its, EndpointMove.closed_at.is_(None)).order_by(EndpointMove.id)


def involving(endpoint: Endpoint) -> list[EndpointMove]:
    """The moves from it or to it, newest first."""
    return list(db.session.scalars(_involving(), {"endpoint": endpoint.id}))


@cache
def _involving() -> sa.Select[EndpointMove]:
    key = sa.bindparam("endpoint", type_=sa.Integer)
    either = (
        (EndpointMove.old_id == key)
        | (EndpointMove.chosen_id == key)
        | EndpointMove.registration.has(endpoint_id=key)
    )
    query = sa.select(EndpointMove).options(
        joinedload(EndpointMove.registration).joinedload(Cutover.endpoint)
    )
    return query.where(either).order_by(EndpointMove.id.desc())


def setup_of(move: EndpointMove) -> Cutover | None:
    """The cutover that gets the new endpoint its secret. None if that was issued outside Hookwatch."""
    if not move.has_destination:
        return None
    return cutovers.latest_rotation(move.new) if move.new else move.registration


def set_up_by(cutover: Cutover) -> EndpointMove | None:
    """The unfinished move whose checklist shows this cutover's steps."""
    moves = unfinished(cutover.connection)
    return next((each for each in moves if cutover in (each.registration, setup_of(each))), None)


def replays(old: Endpoint, new: Endpoint) -> list[Job]:
    """The jobs that were started to replay one's events to the other, oldest first."""
    query = sa.select(Job).filter_by(source_id=old.id, target_id=new.id).where(Job.started_at.is_not(None))
    return list(db.session.scalars(query.order_by(Job.id)))


def possible_destinations(move: EndpointMove) -> list[Endpoint]:
    """The app's other active endpoints, less those that are being moved themselves."""
    connection = move.old.connection
    leaving = {move.old_id, *(each.old_id for each in unfinished(connection))}
    in_use = (each for each in endpoints.list_app_endpoints(connection) if not each.out_of_use)
    return [each for each in in_use if each.active and each.id not in leaving]
