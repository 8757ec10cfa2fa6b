"""Why capture refused a request."""

from dashboard.core.i18n import _, number
from dashboard.core.messages import message


@message("capture.body_too_large")
def body_too_large(limit_bytes: int) -> str:
    return _("The body is over the limit of %(megabytes)s MB.", megabytes=number(limit_bytes / 1e6))


@message("capture.no_secret_yet")
def no_secret_yet() -> str:
    return _("Hookwatch may not have the current secret. Send it again.")
