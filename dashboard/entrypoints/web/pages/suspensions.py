"""What a suspended endpoint missed."""

from flask import Blueprint, request

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, listed
from dashboard.entrypoints.web import access, htmx
from dashboard.entrypoints.web.access import requires
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.events import missed, searching
from dashboard.mirror.events.missed import BlindSpotKind

blueprint = Blueprint("suspensions", __name__, url_prefix="/suspensions")


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    suspension = suspensions.get(id)
    page = missed.page(suspension, request.args.get("cursor"))
    if access.may(Role.OPERATOR):
        searching.load_bodies(page.items)
    return htmx.render(
        "endpoints/suspension.html",
        suspension=suspension,
        endpoint=suspension.endpoint,
        connection=suspension.endpoint.connection,
        page=page,
        total=missed.count(suspension),
        certainties={event: missed.certainty(suspension, event) for event in page.items},
        blind_spots=[describe_blind_spot(each) for each in missed.blind_spots(suspension)],
        lead_in=missed.lead_in(suspension),
        lead_in_count=missed.count_lead_in(suspension),
    )


def describe_blind_spot(blind_spot: missed.BlindSpot) -> str:
    return {
        BlindSpotKind.CAPTURE_OFF: _(
            "Capture was off during this suspension, so Hookwatch cannot tell what was thrown away."
        ),
        BlindSpotKind.PARTLY_COVERED: _(
            "Capture was on for only part of this suspension. Hookwatch cannot tell what came while it was off."
        ),
        BlindSpotKind.NOT_SUBSCRIBED: _(
            "Capture did not subscribe to %(event_types)s.", event_types=listed(list(blind_spot.event_types))
        ),
        BlindSpotKind.CAPTURE_SUSPENDED: _("Capture’s own endpoint was suspended for part of this time."),
        BlindSpotKind.REQUESTS_REFUSED: _(
            "Capture has refused requests since this suspension began. Some may have been real events."
        ),
        BlindSpotKind.EXPIRED: _("Part of this suspension is so old that its payloads have been deleted."),
    }[blind_spot.kind]
