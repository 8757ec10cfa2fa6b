"""Tells capture's own endpoints from the app's."""

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.ledger.models import Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.models import Capture


def mark_endpoints(connection: Connection) -> None:
    """Mark the endpoints that capture registered without getting a reply.

    Sync calls this in the transaction that stores them, so that they never pass for the app's.
    """
    waiting = (
        sa.select(Operation.result).join_from(Capture, Capture.last_try).where(Capture.endpoint_id.is_(None))
    )
    found = sa.select(Endpoint).filter_by(connection_id=connection.id, is_capture=False)
    ours = Endpoint.provider_id.in_(waiting.where(Capture.connection_id == connection.id))
    for endpoint in db.session.scalars(found.where(ours)).all():
        endpoint.is_capture = True
