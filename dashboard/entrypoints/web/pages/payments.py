"""Payments by any business id. All of it comes from payloads, so all of it needs the role that reads those."""

import re

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.entrypoints.web import htmx, payload_audit, payment_grids, scope
from dashboard.entrypoints.web.access import PAYLOAD_ROLE, requires
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import queries as captures
from dashboard.mirror.events.searching import MOST_COMPLETIONS, SHORTEST_START, EventFilter
from dashboard.mirror.payments import queries, state
from dashboard.mirror.payments.facts import facts_of
from dashboard.mirror.payments.queries import KnownId
from dashboard.providers.pasted import ids_within
from dashboard.providers.payloads import MAX_ID
from dashboard.providers.profile import Capability

blueprint = Blueprint("payments", __name__, url_prefix="/payments")


@blueprint.get("")
@requires(PAYLOAD_ROLE)
def index() -> ResponseReturnValue:
    """The box that takes an id, and the payments of the latest events."""
    if typed := _as_id(request.args.get("q", "")):
        return go_to(link("payments.show", id=typed))
    latest = EventFilter(scope.pairs("q"), reads_payloads=True).page()
    return htmx.render(
        "payments/index.html",
        grids=payment_grids.grids(queries.payments_of(latest.items)),
        capture_off=without_capture(scope.shown_connections()),
    )


@blueprint.get("/<id>")
@requires(PAYLOAD_ROLE)
def show(id: str) -> str:
    found = known_ids(id)
    if not found:
        return _uncaptured(id.strip())
    if len(found) > 1:
        facts = facts_of(each.newest_event_id for each in found)
        maybe_more = len(found) >= MOST_COMPLETIONS
        return render_template(
            "payments/choose.html", id=id, choices=found, facts=facts, maybe_more=maybe_more
        )
    [known] = found
    connection = known.connection
    context = {"id": known.value, "connection": connection, "capture_off": without_capture([connection])}
    if known.names_a_payment:
        payment = queries.payment_with(known)
        payload_audit.name_by(payment.events[0].event)
        [grid] = payment_grids.grids([payment])
        askable = [connection] if connection.can(Capability.RESOURCES) and not connection.archived else []
        return htmx.render("payments/show.html", grid=grid, askable=askable, **context)
    page = queries.payments_with(known, request.args.get("cursor"))
    return htmx.render("payments/account.html", page=page, grids=payment_grids.grids(page.items), **context)


@blueprint.get("/<id>/state")
@requires(PAYLOAD_ROLE)
def current_state(id: str) -> str:
    """It calls the provider, so a payment's page loads it apart."""
    template = "payments/states.html" if htmx.is_htmx() else "payments/state.html"
    return render_template(template, id=id, states=states_of(id))


def states_of(id: str) -> list[state.PaymentState]:
    found = [each for each in known_ids(id) if each.names_a_payment]
    if len(found) == 1:
        return [state.of_payment(found[0].connection, queries.payment_with(found[0]))]
    return [state.of_uncaptured(each, id.strip()) for each in _askable(id.strip())]


def _uncaptured(id: str) -> str:
    shown = scope.shown_connections()
    return render_template(
        "payments/uncaptured.html",
        capture_off=without_capture(shown),
        id=id,
        too_short=len(id) < SHORTEST_START,
        askable=_askable(id),
        captures={each: captures.current(each) for each in shown},
    )


def known_ids(id: str) -> list[KnownId]:
    if len(id) > MAX_ID:
        raise BadInput(_("That is too long to be an id."))
    return scope.nearest(queries.known_ids(id), lambda each: each.connection)


def _askable(id: str) -> list[Connection]:
    return [each for each in scope.shown_connections() if state.possible_resources(each, id)]


def without_capture(connections: list[Connection]) -> list[Connection]:
    return [each for each in connections if not each.archived and not captures.current(each)]


def _as_id(text: str) -> str:
    """The id in a paste, without its label, quotes or URL."""
    words = ids_within(text) or re.findall(r"[\w-]+", text)
    return words[-1] if words else ""
