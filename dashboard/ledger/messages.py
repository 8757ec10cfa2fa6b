"""What the ledger stores about a call, in its error and in the audit log."""

from dashboard.core.i18n import _
from dashboard.core.messages import message
from dashboard.ledger.models import Kind


@message("call.never_made")
def never_made() -> str:
    return _("Hookwatch was delayed or stopped before it made the call.")


@message("call.interrupted")
def interrupted() -> str:
    return _("Hookwatch stopped while it was waiting for the reply.")


@message("call.made")
def made(result: str) -> str:
    return _("Created %(id)s.", id=result)


@message("call.seen")
def seen(result: str | None) -> str:
    return _("Created %(id)s. Seen at the provider.", id=result) if result else _("Seen at the provider.")


@message("call.overridden")
def overridden(kind: Kind) -> str:
    return _("Accepted that the earlier %(call)s may have been carried out.", call=kind)
