"""Dismisses a delivery whose outcome is in doubt. The forms are on the delivery's page."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.sync import dismissing
from dashboard.web import forms, scope
from dashboard.web.access import actor, requires
from dashboard.web.replies import go_back

blueprint = Blueprint("dismissals", __name__, url_prefix="/deliveries")


@blueprint.post("/<id>/dismiss")
@requires(Role.OPERATOR)
def dismiss(id: str) -> ResponseReturnValue:
    delivery = scope.delivery(id)
    dismissing.dismiss(delivery, request.form.get("reason", ""), actor(), forms.seen())
    return go_back(f"The delivery is dismissed on {delivery.endpoint.connection.name}.")


@blueprint.post("/<id>/undo-dismiss")
@requires(Role.OPERATOR)
def undo_dismiss(id: str) -> ResponseReturnValue:
    delivery = scope.delivery(id)
    dismissing.undo(delivery, actor(), forms.seen())
    return go_back(f"The delivery is no longer dismissed on {delivery.endpoint.connection.name}.")
