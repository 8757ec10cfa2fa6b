"""The side navigation, for a refresh: a role or a connection may change while a page is open."""

from flask import Blueprint, render_template, request

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import layout
from dashboard.entrypoints.web.access import requires

blueprint = Blueprint("navigation", __name__)


@blueprint.get("/navigation")
@requires(Role.VIEWER)
def menu() -> str:
    """`view` is that of the page which the reader is on."""
    return render_template("layout/menu.html", menu=layout.menu(request.args.get("view", "")))
