"""Carries over every incident and note, so that an id keeps its meaning. Their figures are counted afresh."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core.database import EPOCH, changed_rows, db, table
from dashboard.mirror.deliveries import changed
from dashboard.mirror.deliveries.models import Chain
from dashboard.monitoring.incidents.figures import Figures
from dashboard.monitoring.incidents.models import Incident, IncidentNote


def carry_incidents(replaced: Session, endpoint_ids: dict[int, int]) -> None:
    """It follows the suspensions, which incidents point at."""
    db.session.execute(sa.text("PRAGMA defer_foreign_keys=ON"))  # Incidents point at each other too.
    changed_rows(sa.delete(Incident))
    columns = [each for each in table(Incident).c if each.name != "figures"]  # Their key may be lost.
    incidents = [
        {**row, "endpoint_id": endpoint_ids[row["endpoint_id"]], "figures": Figures()}
        for row in replaced.execute(sa.select(*columns)).mappings()
    ]
    notes = [dict(row) for row in replaced.execute(table(IncidentNote).select()).mappings()]
    for model, rows in ((Incident, incidents), (IncidentNote, notes)):
        if rows:
            db.session.execute(table(model).insert(), rows)
    for row in incidents:
        changed.mark_period(row["endpoint_id"], row["started_at"], row["last_failure_at"])
    changed.mark_chains(Chain.suspension_id.is_not(None))
    for endpoint_id in endpoint_ids.values():
        changed.mark_history(endpoint_id, EPOCH)
