"""The front page of Settings, which lists the pages under it."""

from flask import Blueprint, render_template

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import menus
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.guidance import unfinished_guide

blueprint = Blueprint("settings", __name__)


@blueprint.get("/settings")
@requires(Role.VIEWER)
def index() -> str:
    return render_template("settings.html", groups=menus.settings_groups(), guide=unfinished_guide())
