"""The manual, from the files that ship with Hookwatch, so that it needs no network and matches this version."""

from flask import Blueprint, Response, abort, render_template, send_from_directory

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import manual
from dashboard.entrypoints.web.access import requires

blueprint = Blueprint("manual", __name__, url_prefix="/manual")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    return render_template("manual.html", page=manual.page(manual.CONTENTS))


@blueprint.get("/<name>")
@requires(Role.VIEWER)
def page(name: str) -> str:
    return render_template("manual.html", page=manual.page(manual.files().get(name) or abort(404)))


@blueprint.get("/images/<name>")
@requires(Role.VIEWER)
def image(name: str) -> Response:
    return send_from_directory(manual.IMAGES, name)
