"""What can go wrong in a call to ARi, and to no other provider."""

from dashboard.core.i18n import _
from dashboard.core.messages import message


@message("ari.key_refused")
def key_refused() -> str:
    return _("ARi refused the subscription key.")


@message("ari.key_lacks_scope")
def key_lacks_scope() -> str:
    return _("The subscription key lacks the scope webhooks.manage.")


@message("ari.key_malformed")
def key_malformed() -> str:
    return _("The subscription key holds a space, or a character that no key has.")


@message("ari.list_is_object")
def list_is_object(fields: str) -> str:
    return _(
        "ARi listed its webhooks as an object with the fields %(fields)s, and not as one array.",
        fields=fields or _("(none)"),
    )


@message("ari.list_is_single_value")
def list_is_single_value() -> str:
    return _("ARi listed its webhooks as a single value, and not as one array.")
