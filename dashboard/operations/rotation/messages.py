"""What is stored about a cutover, in its row and in the audit log."""

from datetime import timedelta

from dashboard.core.i18n import _, duration, number
from dashboard.core.messages import message


@message("rotation.secret_wiped")
def secret_wiped() -> str:
    return _("Hookwatch’s copy was deleted.")


@message("rotation.secret_expired")
def secret_expired() -> str:
    return _("Nobody confirmed that it was stored.")


@message("rotation.verified")
def verified(delivery_id: str) -> str:
    return _("Verified by delivery %(id)s.", id=delivery_id)


@message("rotation.unverified")
def unverified() -> str:
    return _("Closed without evidence.")


@message("rotation.attested")
def attested() -> str:
    return _("The operator confirmed it from the receiver’s logs. The provider gives no evidence.")


@message("rotation.abandoned")
def abandoned() -> str:
    return _("Nothing was changed.")


@message("rotation.closed_in_doubt")
def closed_in_doubt() -> str:
    return _("Closed although the call’s outcome is unknown.")


@message("rotation.endpoint_deactivated")
def endpoint_deactivated() -> str:
    return _("The endpoint was deactivated.")


@message("rotation.doubt_cleared")
def doubt_cleared() -> str:
    return _("The operator confirmed that the receiver’s logs show a verified delivery since the lost reply.")


@message("rotation.command_exited")
def command_exited(status: int) -> str:
    return _("It ended with exit status %(status)s.", status=status)


@message("rotation.command_timed_out")
def command_timed_out(limit: timedelta) -> str:
    return _("It did not finish within %(duration)s, so it was stopped.", duration=duration(limit))


@message("rotation.command_interrupted")
def command_interrupted() -> str:
    return _("It was interrupted.")


@message("rotation.command_read_nothing")
def command_read_nothing() -> str:
    return _("It ended without reading the secret from its standard input.")


@message("rotation.command_not_started")
def command_not_started() -> str:
    return _("Its program was not found, or could not be started.")


@message("rotation.log_reviewed")
def log_reviewed(issued: int, never_issued: int) -> str:
    return _(
        "Delivery ids in the log that were issued: %(issued)s. Never issued: %(never_issued)s.",
        issued=number(issued),
        never_issued=number(never_issued),
    )
