"""Dismisses a delivery whose outcome is in doubt. The forms are on the delivery's page."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.core.i18n import _
from dashboard.entrypoints.web import forms, scope
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_back
from dashboard.operations.recovery import dismissing_deliveries

blueprint = Blueprint("dismissals", __name__, url_prefix="/deliveries")


@blueprint.post("/<id>/dismiss")
@requires(Role.OPERATOR)
def dismiss(id: str) -> ResponseReturnValue:
    delivery = scope.delivery(id)
    dismissing_deliveries.dismiss(delivery, request.form.get("reason", ""), actor(), forms.seen())
    name = delivery.endpoint.connection.name
    return go_back(_("The delivery is dismissed on %(connection)s.", connection=name))


@blueprint.post("/<id>/undo-dismiss")
@requires(Role.OPERATOR)
def undo_dismiss(id: str) -> ResponseReturnValue:
    delivery = scope.delivery(id)
    dismissing_deliveries.undo(delivery, actor(), forms.seen())
    name = delivery.endpoint.connection.name
    return go_back(_("The delivery is no longer dismissed on %(connection)s.", connection=name))
