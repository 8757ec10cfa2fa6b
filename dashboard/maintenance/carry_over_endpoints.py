"""Carries over every endpoint, with its status, its changes, its suspensions and people's confirmations."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core.database import changed_rows, db, table, upsert
from dashboard.mirror.endpoints.models import Endpoint, EndpointChange, Suspension
from dashboard.monitoring.health.confirmations import Confirmation
from dashboard.operations.endpoint_moves.models import EndpointMove

_OF_DELIVERIES = ("counted_until", "last_success_at")
"""These describe the deliveries in the mirror, which stay those of the backup."""


def carry_endpoints(replaced: Session) -> dict[int, int]:
    """Returns our id for each of their ids. The two may differ, so endpoints are matched by the provider's."""
    ids = {}
    for row in replaced.execute(table(Endpoint).select().order_by(Endpoint.id)).mappings():
        values = {name: value for name, value in row.items() if name not in ("id", *_OF_DELIVERIES)}
        write = upsert(Endpoint).values(values)
        write = write.on_conflict_do_update(index_elements=["provider_id", "connection_id"], set_=values)
        ids[row["id"]] = db.session.execute(write.returning(Endpoint.id)).scalar_one()
    for model in (EndpointChange, Suspension, Confirmation):
        changed_rows(sa.delete(model))
        for row in replaced.execute(table(model).select()).mappings():
            db.session.execute(table(model).insert(), {**row, "endpoint_id": ids[row["endpoint_id"]]})
    return ids


def carry_endpoint_moves(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    """After the cutovers, which keep their ids."""
    changed_rows(sa.delete(EndpointMove))
    for row in replaced.execute(table(EndpointMove).select()).mappings():
        ours = {name: endpoint_ids[row[name]] for name in ("old_id", "chosen_id") if row[name]}
        db.session.execute(table(EndpointMove).insert(), {**row, **ours})
