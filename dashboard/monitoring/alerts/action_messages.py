"""What an alert's history and the audit log store of a person's actions."""

from datetime import datetime

from dashboard.core.i18n import _
from dashboard.core.messages import Message, message
from dashboard.monitoring.alerts.notices import moment


@message("alert_action.acknowledged")
def acknowledged(actor: str) -> str:
    return _("Acknowledged by %(actor)s.", actor=actor)


@message("alert_action.muted")
def muted(actor: str, until: datetime) -> str:
    return _("Muted until %(time)s by %(actor)s.", time=moment(until), actor=actor)


@message("alert_action.unmuted")
def unmuted(actor: str) -> str:
    return _("Unmuted by %(actor)s.", actor=actor)


@message("alert_action.done_to")
def done_to(title: Message, done: Message) -> str:
    return _("%(title)s: %(done)s", title=title, done=done)
