"""Records that a change made outside Hookwatch was meant, which only a person can say."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core import clock
from dashboard.core.database import Model, db, upsert
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.health.kinds import FindingKind


class Confirmation(Model):
    __tablename__ = "confirmations"

    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    kind: Mapped[FindingKind] = mapped_column(primary_key=True)
    until: Mapped[datetime]
    """It covers the findings that began up to this time, and no later one."""


def confirmed_until(connection: Connection) -> dict[tuple[int, FindingKind], datetime]:
    """By endpoint and kind."""
    query = sa.select(Confirmation.endpoint_id, Confirmation.kind, Confirmation.until).join(Endpoint)
    rows = db.session.execute(query.where(Endpoint.connection_id == connection.id))
    return {(endpoint_id, kind): until for endpoint_id, kind, until in rows}


def record(kind: FindingKind, endpoint: Endpoint, since: datetime | None) -> None:
    """Confirm the finding that began then, even if a fast clock dated it in the future."""
    until = {"until": max(clock.now(), since or clock.now())}
    insert = upsert(Confirmation).values(endpoint_id=endpoint.id, kind=kind, **until)
    db.session.execute(insert.on_conflict_do_update(index_elements=["endpoint_id", "kind"], set_=until))
