"""What the audit log stores about an endpoint's move."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message


@message("endpoint_move.to")
def to(endpoint: str) -> str:
    return _("To %(endpoint)s.", endpoint=endpoint)


@message("endpoint_move.arrived")
def arrived(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s event had arrived at %(endpoint)s.",
        "%(num)s events had arrived at %(endpoint)s.",
        count,
        endpoint=endpoint,
    )


@message("endpoint_move.reopened")
def reopened(count: int) -> str:
    return ngettext(
        "%(num)s event is in the backlog again.", "%(num)s events are in the backlog again.", count
    )


@message("endpoint_move.left_behind")
def left_behind(count: int, reason: str) -> str:
    return ngettext(
        "%(num)s cancelled delivery was left behind: %(reason)s",
        "%(num)s cancelled deliveries were left behind: %(reason)s",
        count,
        reason=reason,
    )
