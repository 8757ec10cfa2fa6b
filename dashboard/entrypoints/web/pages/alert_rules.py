"""The alert rules and their thresholds, for admins."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import forms
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_to
from dashboard.monitoring.alerts import policy

blueprint = Blueprint("alert_rules", __name__, url_prefix="/alerts/rules")

FORM = "alerts/rules.html"


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    if request.method != "POST":
        current = policy.current()
        return render_template(FORM, policy=current, fields=policy.fields(current))
    policy.save(policy.read(request.form), actor(), forms.seen())
    return go_to(url_for(".index"), "The rules are saved.")


@blueprint.post("/reset")
@requires(Role.ADMIN)
def reset() -> ResponseReturnValue:
    policy.reset(actor(), forms.seen())
    return go_to(url_for(".index"), "Every rule is on, with its defaults.")
