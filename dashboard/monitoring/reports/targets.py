"""Reads and changes the limits that an admin sets for a connection's endpoints."""

from collections.abc import Mapping
from decimal import Decimal

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core.database import changed_rows, db, lock, table
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.reports import messages
from dashboard.monitoring.reports.goals import Goal, GoalLimits
from dashboard.monitoring.reports.models import ReportTarget


def limits_of(connection: Connection) -> GoalLimits:
    rows = db.session.execute(table(ReportTarget).select().filter_by(connection_id=connection.id))
    stored = {row.goal: Decimal(row.value) for row in rows}
    return {goal: stored[goal] for goal in Goal if goal in stored}


def fields(connection: Connection) -> dict[str, Decimal | None]:
    """Every limit, by the name of its field in the form."""
    limits = limits_of(connection)
    return {goal.value: limits.get(goal) for goal in Goal}


@transaction()
def save(
    connection: Connection, typed: Mapping[str, Decimal | None], actor: str, seen: Seen = UNSEEN
) -> None:
    """Writes only what this person changed. None removes a limit."""
    lock(Connection, connection.id)
    stored = fields(connection)
    if not (changes := seen.changes(_("The target"), typed, stored)):
        return
    limits = {Goal(name): value for name, value in (stored | changes).items() if value is not None}
    changed_rows(sa.delete(ReportTarget).filter_by(connection_id=connection.id))
    db.session.add_all(
        ReportTarget(connection_id=connection.id, goal=goal, value=str(value))
        for goal, value in limits.items()
    )
    detail = messages.target_set(limits)
    audit.record(actor, "report.set_target", connection.name, detail=detail, connection_id=connection.id)
