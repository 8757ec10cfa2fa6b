"""What the audit log stores about capture."""

from dashboard.core.i18n import _
from dashboard.core.messages import message


@message("capture.endpoint_inactive")
def endpoint_inactive() -> str:
    return _("Its endpoint is inactive.")
