"""Reads and changes the thresholds that differ on one connection."""

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core.database import db
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts import messages
from dashboard.monitoring.alerts.locking import lock_settings
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.rule_settings import ConnectionThresholds

Fields = dict[str, int | None]
"""Under `<rule>.<threshold>`. None where the connection follows the rule."""


def fields(connection: Connection) -> Fields:
    rows = db.session.scalars(sa.select(ConnectionThresholds).filter_by(connection_id=connection.id))
    own = {row.rule: row.thresholds for row in rows}
    return {
        f"{rule}.{each.name}": own.get(rule, {}).get(each.name)
        for rule in Rule
        for each in rule.spec.thresholds
    }


def counts() -> dict[int, int]:
    """How many thresholds of its own each connection has."""
    found: dict[int, int] = {}
    for row in db.session.scalars(sa.select(ConnectionThresholds)):
        found[row.connection_id] = found.get(row.connection_id, 0) + len(row.thresholds)
    return found


@transaction()
def save(connection: Connection, typed: Fields, actor: str, seen: Seen = UNSEEN) -> None:
    """Writes only what this person changed."""
    lock_settings()
    stored = fields(connection)
    changes = seen.changes(_("A threshold"), typed, stored)
    merged = stored | changes
    for rule in sorted({Rule(name.partition(".")[0]) for name in changes}):
        own = {
            each.name: value
            for each in rule.spec.thresholds
            if (value := merged[f"{rule}.{each.name}"]) is not None
        }
        db.session.merge(ConnectionThresholds(connection_id=connection.id, rule=rule, thresholds=own))
        detail = messages.own_thresholds_set(rule, own)
        audit.record(actor, "alert_rule.change", rule, detail=detail, connection_id=connection.id)
