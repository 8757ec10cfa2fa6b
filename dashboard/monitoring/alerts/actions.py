"""What a person can do with an alert."""

from datetime import timedelta

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.monitoring.alerts import notices, transitions
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.verdicts import Clear

LONGEST_MUTE = timedelta(days=7)


def acknowledge(alert: Alert, actor: str, seen: Seen = UNSEEN) -> None:
    """Someone is on it, so it is not repeated. News still gets through."""
    _hold_open(alert)
    seen.require("This alert", **alert.spell)
    if alert.acknowledged_by is None:
        alert.acknowledged_by = actor
        _record(alert, actor, "alert.acknowledge", "Acknowledged")
        if alert.rule.spec.ends_when_acknowledged:
            transitions.resolve(
                alert, Clear("An operator confirmed that the change was meant.", recovered=False)
            )
    db.session.commit()


def mute(alert: Alert, minutes: int, actor: str, seen: Seen = UNSEEN) -> None:
    if not 1 <= minutes <= LONGEST_MUTE / timedelta(minutes=1):
        raise BadInput(f"Mute an alert for between a minute and {LONGEST_MUTE.days} days.")
    _hold_open(alert)
    seen.require("This alert", **alert.spell, **alert.mute)
    alert.muted_at = clock.now()
    alert.muted_until = until = alert.muted_at + timedelta(minutes=minutes)
    _record(alert, actor, "alert.mute", f"Muted until {notices.moment(until)}")
    db.session.commit()


def unmute(alert: Alert, actor: str, seen: Seen = UNSEEN) -> None:
    _hold_open(alert)
    if alert.muted:
        seen.require("The mute", **alert.mute)
        alert.muted_until = None
        _record(alert, actor, "alert.unmute", "Unmuted")
    db.session.commit()


def _hold_open(alert: Alert) -> None:
    lock(Alert, alert.id)
    if alert.resolved_at:
        raise UserError("That alert is already over.")


def _record(alert: Alert, actor: str, action: str, done: str) -> None:
    transitions.note(alert, f"{done} by {actor}.")
    detail = f"{done}: {alert.title}"
    audit.record(actor, action, f"Alert {alert.id}", detail=detail, connection_id=alert.connection_id)
