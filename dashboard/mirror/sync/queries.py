"""Reads the record of passes, and what they have to cover."""

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync.models import Pass, PassKind, SyncTask
from dashboard.providers.values import UNFINISHED, DeliveryStatus, EndpointStatus

_TASKS = (
    sa.select(SyncTask)
    .filter_by(connection_id=sa.bindparam("connection"))
    .order_by(SyncTask.endpoint_id.nulls_first(), SyncTask.kind.desc())
)


def tasks(connection: Connection, kind: PassKind | None = None) -> list[SyncTask]:
    query = _TASKS.filter_by(kind=kind) if kind else _TASKS
    return list(db.session.scalars(query, {"connection": connection.id}))


def full_task(endpoint: Endpoint) -> SyncTask | None:
    return db.session.scalar(sa.select(SyncTask).filter_by(endpoint_id=endpoint.id, kind=PassKind.FULL))


def count_endpoints(connection_id: int, *, only_active: bool = False) -> int:
    query = sa.select(sa.func.count(Endpoint.id)).filter_by(connection_id=connection_id)
    return db.session.scalar(query.filter_by(status=EndpointStatus.ACTIVE) if only_active else query) or 0


def unfinished(endpoint: Endpoint) -> dict[str, DeliveryStatus]:
    """By provider id."""
    rows = sa.select(Delivery.provider_id, Delivery.status).filter_by(endpoint_id=endpoint.id, gone=False)
    return dict(db.session.execute(rows.where(Delivery.status.in_(UNFINISHED))).all())


def latest_passes(connection: Connection) -> dict[int, Pass]:
    """The newest pass of each task, by the task's id."""
    newest = sa.select(sa.func.max(Pass.id)).join(SyncTask).where(SyncTask.connection_id == connection.id)
    found = db.session.scalars(sa.select(Pass).where(Pass.id.in_(newest.group_by(Pass.task_id))))
    return {each.task_id: each for each in found}


def failed_passes(connection: Connection, limit: int = 10) -> list[Pass]:
    query = (
        sa.select(Pass).join(SyncTask).where(SyncTask.connection_id == connection.id, Pass.error.is_not(None))
    )
    return list(db.session.scalars(query.order_by(Pass.id.desc()).limit(limit)))
