"""What the audit log stores about a cutover."""

from dashboard.core.i18n import _
from dashboard.core.messages import message


@message("rotation.secret_wiped")
def secret_wiped() -> str:
    return _("Hookwatch’s copy was wiped.")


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
