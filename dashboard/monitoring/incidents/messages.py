"""What an action on an incident leaves in its notes and in the audit log."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message


@message("incident.named")
def named(number: int) -> str:
    return _("Incident %(number)s", number=number)


@message("incident.dismissed")
def dismissed(count: int, reason: str) -> str:
    return ngettext(
        "Dismissed %(num)s cancelled delivery: %(reason)s",
        "Dismissed %(num)s cancelled deliveries: %(reason)s",
        count,
        reason=reason,
    )


@message("incident.dismissal_undone")
def dismissal_undone() -> str:
    return _("Undid the dismissal of the cancelled deliveries.")
