"""The notes that Hookwatch writes on a person's behalf."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message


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
