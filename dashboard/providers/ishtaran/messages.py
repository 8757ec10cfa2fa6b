"""What can go wrong in a call to Ishtaran, and to no other provider."""

from dashboard.core.i18n import _
from dashboard.core.messages import message


@message("ishtaran.password_refused")
def password_refused(email: str) -> str:
    return _("Ishtaran refused the email and password for %(email)s.", email=email)


@message("ishtaran.no_access")
def no_access(organization: str) -> str:
    return _(
        "Signed in, but the Member has no access to the organization %(id)s. Check the organization id.",
        id=organization,
    )


@message("ishtaran.cannot_manage_endpoints")
def cannot_manage_endpoints() -> str:
    return _(
        "Signed in, but the Member’s role lacks the permission WebhookEndpointManage."
        " In Ishtaran, give the Member the role Admin, or Owner if Admin is not enough."
    )


@message("ishtaran.forbidden")
def forbidden() -> str:
    return _(
        "Ishtaran refused the call (403): the Member’s role lacks the permission."
        " In Ishtaran, give the Member the role Admin, or Owner if Admin is not enough."
    )
