"""What the audit log says about the setup guide."""

from dashboard.core.i18n import _
from dashboard.core.messages import message
from dashboard.monitoring.setup.models import SetupStep


@message("setup.step")
def step_name(step: SetupStep) -> str:
    return {
        SetupStep.CONNECTION: _("Connection"),
        SetupStep.CHANNEL: _("Alert channels"),
        SetupStep.CAPTURE: _("Capture"),
    }[step]
