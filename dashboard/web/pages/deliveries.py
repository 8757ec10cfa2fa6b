"""Deliveries: the list, and one delivery with its timeline and chain."""

from flask import Blueprint, request

from dashboard.accounts.models import Role
from dashboard.capture import matching
from dashboard.deliveries import dead_letters, queries
from dashboard.deliveries.filters import FOR_DELIVERIES
from dashboard.deliveries.models import ChainState, Delivery
from dashboard.operations import queries as operations
from dashboard.operations.models import Kind, Operation, State
from dashboard.providers.values import DeliveryStatus
from dashboard.redelivery import eligibility
from dashboard.redelivery import queries as jobs
from dashboard.web import htmx, scope
from dashboard.web.access import requires

blueprint = Blueprint("deliveries", __name__, url_prefix="/deliveries")


@blueprint.get("")
@requires(Role.VIEWER)
def index() -> str:
    wanted = scope.wanted(FOR_DELIVERIES)
    return htmx.render(
        "deliveries/index.html",
        wanted=wanted,
        page=queries.page(wanted, request.args.get("cursor")),
        facets=queries.count(wanted),
        statuses=list(DeliveryStatus),
    )


@blueprint.get("/<id>")
@requires(Role.VIEWER)
def show(id: str) -> str:
    delivery = scope.delivery(id)
    chain = dead_letters.containing(delivery)
    members = queries.in_chain_with(delivery) if chain else []
    return htmx.render(
        "deliveries/show.html",
        "detail",
        delivery=delivery,
        connection=delivery.endpoint.connection,
        timeline=queries.timeline_of(delivery),
        match=matching.payload_of(delivery),
        chain=chain,
        members=members,
        unconfirmed=_unconfirmed_call(members) if chain and chain.state is ChainState.UNCONFIRMED else None,
        last_tries=jobs.last_tries([chain] if chain else []),
        why_not=eligibility.why_not_redeliver,
    )


def _unconfirmed_call(members: list[Delivery]) -> Operation | None:
    ids = {each.provider_id for each in members}
    calls = operations.unsettled(members[0].connection_id, Kind.REDELIVER)
    return next((call for call in calls if call.target in ids and call.state is State.UNKNOWN), None)
