"""The words of the findings about secrets."""

from datetime import timedelta

from dashboard.core.i18n import _, duration
from dashboard.core.messages import message
from dashboard.operations.rotation.models import CutoverStep


@message("finding.cutover")
def cutover(endpoint: str, registering: bool) -> str:
    if registering:
        return _("Registration of %(endpoint)s", endpoint=endpoint)
    return _("Rotation of %(endpoint)s", endpoint=endpoint)


@message("finding.cutover_detail")
def cutover_detail(step: CutoverStep, actor: str, age: timedelta) -> str:
    states = {
        CutoverStep.CALLING: _("The reply has not come yet."),
        CutoverStep.IN_DOUBT: _("The reply was lost, so nobody has the new secret."),
        CutoverStep.STORE: _("Nobody has confirmed that the new secret is stored."),
    }
    call = _("%(actor)s made the call %(time)s ago.", actor=actor, time=duration(age))
    return " ".join([call, states.get(step) or _("The checklist is still open.")])


@message("finding.open_the_checklist")
def open_the_checklist() -> str:
    return _("Finish it on its checklist.")


@message("finding.unproven_secret")
def unproven_secret(endpoint: str) -> str:
    return _("The new secret of %(endpoint)s is unverified, and deliveries fail", endpoint=endpoint)


@message("finding.unproven_secret_detail")
def unproven_secret_detail() -> str:
    return _("No delivery has proved that the receiver has the new secret.")


@message("finding.unproven_secret_advice")
def unproven_secret_advice() -> str:
    return _("Deploy the new secret to every receiver. If nobody has it, rotate again.")


@message("finding.doubted_secret")
def doubted_secret(endpoint: str) -> str:
    return _("The secret of %(endpoint)s may no longer work", endpoint=endpoint)


@message("finding.doubted_secret_detail")
def doubted_secret_detail(actor: str) -> str:
    return _("%(actor)s closed a rotation whose reply was lost.", actor=actor)


@message("finding.doubted_secret_advice")
def doubted_secret_advice(has_history: bool) -> str:
    if has_history:
        return _("No delivery has succeeded since. Trigger an event to test it.")
    return _("Check the receiver’s logs, then confirm what they show.")


@message("finding.old_secret")
def old_secret(endpoint: str) -> str:
    return _("The secret of %(endpoint)s is due for rotation", endpoint=endpoint)


@message("finding.old_secret_detail")
def old_secret_detail(age: timedelta, issued_here: bool) -> str:
    if issued_here:
        return _("It was issued %(time)s ago.", time=duration(age))
    return _("Hookwatch has watched it for %(time)s, and knows of no rotation.", time=duration(age))


@message("finding.old_secret_advice")
def old_secret_advice() -> str:
    return _("Rotate it from the endpoint’s page, at a time when you can deploy.")


@message("finding.old_capture_secret_advice")
def old_capture_secret_advice() -> str:
    return _("An admin can rotate it on the Capture page. There is nothing to deploy.")
