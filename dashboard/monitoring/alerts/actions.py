"""What a person can do with an alert."""

from datetime import timedelta

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _, duration
from dashboard.core.messages import Message
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.monitoring.alerts import action_messages as messages
from dashboard.monitoring.alerts import transitions
from dashboard.monitoring.alerts.models import Alert

LONGEST_MUTE = timedelta(days=7)


@transaction()
def acknowledge(alert: Alert, actor: str, seen: Seen = UNSEEN) -> None:
    """Says that someone is on it, so that it is not repeated. An update still gets through."""
    _lock_open(alert)
    seen.require(_("This alert"), **alert.spell)
    if alert.acknowledged_by is None:
        alert.acknowledged_by = actor
        _record(alert, actor, "alert.acknowledge", messages.acknowledged(actor))
        if alert.rule.spec.ends_when_acknowledged:
            transitions.close_as_meant(alert)


@transaction()
def mute(alert: Alert, minutes: int, actor: str, seen: Seen = UNSEEN) -> None:
    if not 1 <= minutes <= LONGEST_MUTE / timedelta(minutes=1):
        raise BadInput(
            _("A mute must last between 1 minute and %(longest)s.", longest=duration(LONGEST_MUTE))
        )
    _lock_open(alert)
    seen.require(_("This alert"), **alert.spell, **alert.mute)
    alert.muted_at = clock.now()
    alert.muted_until = until = alert.muted_at + timedelta(minutes=minutes)
    _record(alert, actor, "alert.mute", messages.muted(actor, until))


@transaction()
def unmute(alert: Alert, actor: str, seen: Seen = UNSEEN) -> None:
    _lock_open(alert)
    if alert.muted:
        seen.require(_("The mute"), **alert.mute)
        alert.muted_until = None
        _record(alert, actor, "alert.unmute", messages.unmuted(actor))


def _lock_open(alert: Alert) -> None:
    lock(Alert, alert.id)
    if alert.resolved_at:
        raise UserError(_("That alert is already over."))


def _record(alert: Alert, actor: str, action: str, done: Message) -> None:
    transitions.note(alert, done)
    detail = messages.done_to(alert.title, done)
    audit.record(actor, action, detail=detail, connection_id=alert.connection_id, alert_id=alert.id)
