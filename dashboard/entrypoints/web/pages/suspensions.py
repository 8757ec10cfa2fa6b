"""A suspension: fix the receiver, reactivate, replay what it missed, and reconcile what capture could not see."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from wtforms import StringField

from dashboard.accounts.models import Role
from dashboard.core.i18n import _, lazy_gettext, listed
from dashboard.entrypoints.web import chain_views, forms, htmx
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.links import page_of
from dashboard.entrypoints.web.replies import go_to
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.causes import Cause, Certainty
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import BlindSpot
from dashboard.mirror.events import lost_events, missed
from dashboard.operations.endpoints import reconciling, switching

blueprint = Blueprint("suspensions", __name__, url_prefix="/suspensions")


class ReconcileForm(forms.Form):
    note = StringField(lazy_gettext("What you checked, and what you found"))


@blueprint.get("/<key:id>")
@requires(Role.VIEWER)
def show(id: int) -> str:
    suspension = suspensions.get(id)
    endpoint, counts = suspension.endpoint, lost_events.count(suspension)
    page = lost_events.page(suspension, request.args.get("cursor"))
    spots = suspension.blind_spots
    return htmx.render(
        "suspensions/show.html",
        suspension=suspension,
        endpoint=endpoint,
        connection=endpoint.connection,
        ongoing=suspensions.ongoing(endpoint),
        unconfirmed=switching.unconfirmed_call(endpoint, Kind.REACTIVATE),
        page=page,
        rows=chain_views.rows(page.items),
        counts=counts,
        causes={Cause(each): size for each in Certainty if (size := counts.certainties[each])},
        from_others=dead_letters.count_unresolved([endpoint]).total() - counts.unresolved,
        blind_spots=[describe_blind_spot(BlindSpot(spot), types) for spot, types in spots.items()],
        to_reconcile=missed.to_reconcile(suspension),
        seen_from=missed.seen_from(suspension),
        form=forms.for_page(ReconcileForm),
    )


@blueprint.post("/<key:id>/reconcile")
@requires(Role.OPERATOR)
def reconcile(id: int) -> ResponseReturnValue:
    form, suspension = forms.read(ReconcileForm), suspensions.get(id)
    reconciling.close(suspension, form.note.data or "", actor(), forms.seen())
    return go_to(page_of(suspension), _("The suspension is marked as reconciled."))


@blueprint.post("/<key:id>/reopen")
@requires(Role.OPERATOR)
def reopen(id: int) -> ResponseReturnValue:
    suspension = suspensions.get(id)
    reconciling.reopen(suspension, actor(), forms.seen())
    return go_to(page_of(suspension), _("The suspension must be reconciled again."))


def describe_blind_spot(blind_spot: BlindSpot, event_types: list[str]) -> str:
    return {
        BlindSpot.CAPTURE_OFF: _(
            "Capture was off during this suspension, so Hookwatch cannot tell what was discarded."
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
