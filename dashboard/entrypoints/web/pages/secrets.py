"""Every signing secret, with its age and its due date."""

from flask import Blueprint, render_template

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import requires
from dashboard.monitoring.health.secret_ages import secret_ages

blueprint = Blueprint("secrets", __name__)


@blueprint.get("/secrets")
@requires(Role.VIEWER)
def index() -> str:
    return render_template("secrets.html", tables=[secret_ages(each) for each in scope.shown_connections()])
