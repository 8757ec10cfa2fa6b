"""Why capture refused a request."""

from dashboard.core.i18n import _, ngettext, number
from dashboard.core.messages import message
from dashboard.mirror.events.models import Gone


@message("capture.body_too_large")
def body_too_large(limit_bytes: int) -> str:
    return _("The body is over the limit of %(megabytes)s MB.", megabytes=number(limit_bytes / 1e6))


@message("capture.no_secret_yet")
def no_secret_yet() -> str:
    return _("Hookwatch may not have the current secret. Send it again.")


@message("payloads.many_reads")
def many_reads(count: int) -> str:
    return _("More than %(count)s in an hour. The rest of that hour’s reads are not listed.", count=count)


@message("payloads.exported")
def exported(filtered: bool) -> str:
    return _("The rows that matched a filter") if filtered else _("Every row")


@message("payloads.erased")
def erased(count: int) -> str:
    return ngettext("%(num)s payload that held one id", "%(num)s payloads that held one id", count)


@message("payloads.gone")
def gone(why: Gone) -> str:
    return {
        Gone.ERASED: _("An admin erased this payload."),
        Gone.LOST: _("This payload was lost with Hookwatch’s key."),
    }[why]
