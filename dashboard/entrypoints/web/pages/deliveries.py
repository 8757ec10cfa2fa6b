"""Deliveries: the list, and one delivery with its timeline and chain."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dashboard.accounts.models import Role
from dashboard.entrypoints.web import access, chain_views, htmx, replay_views, scope, search_notes
from dashboard.entrypoints.web.access import requires
from dashboard.entrypoints.web.links import link
from dashboard.entrypoints.web.replies import go_to
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import arrivals, dead_letters, queries
from dashboard.mirror.deliveries.causes import Cause
from dashboard.mirror.deliveries.filters import FOR_DELIVERIES
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.events import lost_events
from dashboard.mirror.events.matching import queries as matches
from dashboard.mirror.payments.facts import facts_of
from dashboard.providers.values import DeliveryStatus

blueprint = Blueprint("deliveries", __name__, url_prefix="/deliveries")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    filters = scope.filters_in_form(FOR_DELIVERIES)
    page = queries.page(filters, request.args.get("cursor"), htmx.page_size())
    return htmx.render(
        "deliveries/index.html",
        filters=filters,
        page=page,
        search_notes=search_notes.for_page(filters, page.items),
        has_connections=bool(scope.all_connections()),
        facets=(facets := queries.count(filters)),
        offers_replay=replay_views.offers_cancelled(filters, facets),
        statuses=list(DeliveryStatus),
    )


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> ResponseReturnValue:
    if archived := _left_behind(id):
        return go_to(link("deliveries.show", id=id, connection=archived.name))
    delivery = scope.delivery(id)
    chain = dead_letters.containing(delivery)
    if chain and chain.lost:
        return _lost_event(chain)
    payload = matches.payload_of(delivery)
    return htmx.render(
        "deliveries/show.html",
        "detail",
        delivery=delivery,
        connection=delivery.endpoint.connection,
        dismissal=delivery.dismissal if delivery.in_doubt or delivery.gone else None,
        arrival=arrivals.find(delivery),
        timeline=queries.timeline_of(delivery),
        payload=payload,
        candidate_facts=facts_of(each.id for each in payload.candidates) if access.reads_payloads() else {},
        chain=chain,
        panel=chain_views.panel(chain) if chain else None,
        replayed=replay_views.for_delivery(delivery),
    )


def _lost_event(chain: Chain) -> str:
    return htmx.render(
        "dead_letters/lost_event.html",
        "detail",
        delivery=chain.latest,
        connection=chain.endpoint.connection,
        chain=chain,
        cause=Cause(chain.cause),
        event=lost_events.copies([chain]).get(chain),
        panel=chain_views.panel(chain),
        replayed=replay_views.for_delivery(chain.latest),
    )


def _left_behind(id: str) -> Connection | None:
    """The archived connection that an old link meant, if a new one has taken the name in that link."""
    holders = [each.endpoint.connection for each in queries.with_id(id, None)]
    moved = len(holders) == 1 and holders[0].archived and scope.connection() not in (None, holders[0])
    return holders[0] if moved else None
