"""What a suspended endpoint missed."""

from flask import Blueprint, request

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, listed
from dashboard.entrypoints.web import chain_views, htmx
from dashboard.entrypoints.web.access import requires
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import BlindSpot
from dashboard.mirror.events import lost_events

blueprint = Blueprint("suspensions", __name__, url_prefix="/suspensions")


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    suspension = suspensions.get(id)
    page = lost_events.page(suspension, request.args.get("cursor"))
    return htmx.render(
        "endpoints/suspension.html",
        suspension=suspension,
        endpoint=suspension.endpoint,
        connection=suspension.endpoint.connection,
        page=page,
        rows=chain_views.rows(page.items),
        total=lost_events.count(suspension).total,
        blind_spots=[
            describe_blind_spot(BlindSpot(spot), types) for spot, types in suspension.blind_spots.items()
        ],
    )


def describe_blind_spot(blind_spot: BlindSpot, event_types: list[str]) -> str:
    return {
        BlindSpot.CAPTURE_OFF: _(
            "Capture was off during this suspension, so Hookwatch cannot tell what was thrown away."
        ),
        BlindSpot.PARTLY_COVERED: _(
            "Capture was on for only part of this suspension. Hookwatch cannot tell what came while it was off."
        ),
        BlindSpot.NOT_SUBSCRIBED: _(
            "Capture did not subscribe to %(event_types)s.", event_types=listed(event_types)
        ),
        BlindSpot.CAPTURE_SUSPENDED: _("Capture’s own endpoint was suspended for part of this time."),
        BlindSpot.REQUESTS_REFUSED: _(
            "Capture has refused requests since this suspension began. Some may have been real events."
        ),
        BlindSpot.EXPIRED: _("Part of this suspension is so old that its payloads have been deleted."),
        BlindSpot.RESTORED: _(
            "The database was restored from a backup. What capture received after that backup is gone."
        ),
    }[blind_spot]
