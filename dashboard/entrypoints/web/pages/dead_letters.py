"""The dead-letter queue, and what can be done to one row of it."""

import re
from collections import Counter

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField
from wtforms.validators import Optional

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.paging import PAGE_SIZE
from dashboard.entrypoints.web import bulk_offers, chain_views, forms, htmx, open_alerts, scope, search_notes
from dashboard.entrypoints.web.access import actor, requires
from dashboard.entrypoints.web.replies import go_back
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters, outcome_tallies
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome
from dashboard.mirror.endpoints import suspensions
from dashboard.monitoring.all_clear import is_all_clear
from dashboard.monitoring.health import cause_groups
from dashboard.monitoring.health.situation import Situation
from dashboard.monitoring.incidents import causes
from dashboard.operations.recovery import actions, dismissing, eligibility
from dashboard.providers.values import DeliveryStatus

blueprint = Blueprint("dead_letters", __name__, url_prefix="/dead-letters")


class RedeliverForm(forms.Form):
    """One click sends no field. A decision names the call that it overrides, and accepts the risk."""

    held = IntegerField(validators=[Optional()])
    accept = BooleanField()


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    """The queue. A refresh names the rows on screen, so each stays in its place while its state moves on."""
    filters = scope.filters_in_form(FOR_DEAD_LETTERS, "rows")
    page = dead_letters.page(filters, request.args.get("cursor"))
    on_screen = [int(key) for key in re.findall(r"[0-9]{1,9}", request.args.get("rows", ""))[:PAGE_SIZE]]
    chains = dead_letters.with_keys(on_screen) if on_screen else page.items
    accepting = [each for each in filters.endpoints if eligibility.accepts(each)]
    facets, groups = dead_letters.count(filters), _causes(filters)
    situations = [] if chains or filters.narrowed else [Situation(each) for each in scope.shown_connections()]
    return htmx.render(
        "dead_letters/index.html",
        filters=filters,
        page=page,
        rows=(rows := chain_views.rows(chains)),
        obstacles=chain_views.shared_obstacles(rows),
        outdated=not set(page.items) <= set(chains),
        facets=facets,
        accepting=accepting,
        offers=bulk_offers.list_offers(filters, facets),
        can_replay=any(map(eligibility.can_replay, filters.endpoints)),
        states=list(ChainState),
        causes=_of_dead_letters(groups),
        incident_ids=_incidents_of_retries(groups),
        undelivered=_undelivered(filters),
        all_clear=_is_all_clear(situations),
        dismissed={each: each.dismissed_dead_letters for each in situations},
        unaccounted_for=suspensions.unaccounted_for(filters.endpoints),
        inherited=dead_letters.any_inherited(filters.endpoints),
        any_connection=bool(scope.all_connections()),
        search_notes=search_notes.for_page(filters, page.items),
    )


@blueprint.post("/<id>/redeliver")
@requires(Role.OPERATOR)
def redeliver(id: str) -> ResponseReturnValue:
    form = forms.read(RedeliverForm)
    overriding, held = scope.overriding(), form.held.data
    if (overriding, held) != (None, None) and not form.accept.data:
        raise BadInput(_("Select the checkbox to accept that the event may be processed twice."))
    job = actions.redeliver(scope.delivery(id), actor(), overriding=overriding, held=held)
    return go_back(_("The redelivery is queued on %(connection)s.", connection=job.connection.name))


@blueprint.post("/<id>/dismiss")
@requires(Role.OPERATOR)
def dismiss(id: str) -> ResponseReturnValue:
    chain = scope.dead_letter(id)
    dismissing.dismiss(chain, request.form["reason"], actor(), forms.seen())
    return go_back(_("Dismissed on %(connection)s.", connection=chain.endpoint.connection.name))


@blueprint.post("/<id>/undo-dismiss")
@requires(Role.OPERATOR)
def undo_dismiss(id: str) -> ResponseReturnValue:
    chain = scope.dead_letter(id)
    dismissing.undo(chain, actor(), forms.seen())
    return go_back(_("The dismissal is undone on %(connection)s.", connection=chain.endpoint.connection.name))


def _is_all_clear(situations: list[Situation]) -> bool:
    """A provider with no history gives no evidence for one, and still withholds it if something is wrong."""
    observable = [each for each in situations if each.connection.can("history")]
    proven = bool(observable) and all(is_all_clear(each, open_alerts.in_scope()) for each in observable)
    return proven and all(each.untroubled for each in situations)


def _causes(filters: Filter) -> list[cause_groups.CauseGroup]:
    """Causes cover whole endpoints, so beside a narrower filter their numbers would mislead."""
    narrowed = any(name not in ("connection", "endpoint") for name, _value in filters.given.pairs)
    return [] if narrowed or "cursor" in request.args else causes.by_cause(filters.endpoints)


def _of_dead_letters(groups: list[cause_groups.CauseGroup]) -> list[cause_groups.CauseGroup]:
    """The first is always in view. One that would make a redelivery fail again goes before the largest."""
    dead = [each for each in groups if each.unresolved]
    return sorted(dead, key=lambda each: (not each.still_at_work, -each.unresolved))


def _incidents_of_retries(groups: list[cause_groups.CauseGroup]) -> dict[Connection, set[int]]:
    found: dict[Connection, set[int]] = {}
    for each in groups:
        if each.retrying and each.incident_id:
            found.setdefault(each.endpoint.connection, set()).add(each.incident_id)
    return found


def _undelivered(filters: Filter) -> dict[Connection, Counter[DeliveryStatus]]:
    """By connection: the counts of each status, for the deliveries that are not dead letters but have not arrived."""
    connections = {each.id: each.connection for each in filters.endpoints if each.connection.can("history")}
    counts: dict[Connection, Counter[DeliveryStatus]] = {each: Counter() for each in connections.values()}
    for cell, count in filters.totals.items():
        if cell.endpoint_id in connections and cell.status is not DeliveryStatus.CANCELLED:
            counts[connections[cell.endpoint_id]][cell.status] += count
    for key, tally in outcome_tallies.totals(filters.endpoints).items():  # Less those that came another way.
        if key in connections:
            counts[connections[key]][DeliveryStatus.CANCELLED] += tally.outcomes[DeliveryOutcome.CANCELLED]
    return counts
