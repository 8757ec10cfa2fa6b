"""What a suspended endpoint missed."""

from functools import partial

from flask import Blueprint, request

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import htmx
from dashboard.entrypoints.web.access import requires
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.events import missed

blueprint = Blueprint("suspensions", __name__, url_prefix="/suspensions")


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    suspension = suspensions.get(id)
    return htmx.render(
        "endpoints/suspension.html",
        suspension=suspension,
        endpoint=suspension.endpoint,
        connection=suspension.endpoint.connection,
        page=missed.page(suspension, request.args.get("cursor")),
        total=missed.count(suspension),
        certainty=partial(missed.certainty, suspension),
        blind_spots=list(missed.blind_spots(suspension)),
        lead_in=missed.LEAD_IN,
        before=missed.count_lead_in(suspension),
    )
