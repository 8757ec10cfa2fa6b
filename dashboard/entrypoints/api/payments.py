"""Payments by any business id: their events, what each endpoint got, and how they stand at the provider."""

from datetime import datetime
from typing import Any

from flask import Blueprint, request
from pydantic import Field

from dashboard.core.errors import BadInput, NotFound
from dashboard.core.paging import Page
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import InConnection
from dashboard.entrypoints.api.shapes import Amount, AssetSymbol, ResourceId, Shape, payment_fields
from dashboard.entrypoints.web import payment_grids, scope
from dashboard.entrypoints.web.access import PAYLOAD_ROLE
from dashboard.entrypoints.web.pages import payments
from dashboard.entrypoints.web.payment_grids import Grid, GridCell, GridRow
from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.events.reach import ReachStatus
from dashboard.mirror.payments import queries
from dashboard.mirror.sync import freshness

blueprint = Blueprint("api_payments", __name__)


class PaymentQuery(InConnection):
    cursor: str = Field(default="", description="The `next` of the page before.")


class ArrivalRow(Shape):
    endpoint_id: str
    outcome: ReachStatus | ChainState
    dead_letter: str | None = Field(description="Its id, if it is known to be this event's own.")

    @classmethod
    def from_cell(cls, cell: GridCell) -> "ArrivalRow":
        dead_letter = cell.chain.public_id if cell.chain else None
        return ArrivalRow(
            endpoint_id=cell.reach.endpoint.provider_id, outcome=cell.status, dead_letter=dead_letter
        )


class PaymentEventRow(Shape):
    id: str
    event_type: str | None
    occurred_at: datetime
    resource_id: ResourceId
    amount: Amount
    asset: AssetSymbol
    endpoints: list[ArrivalRow]

    @classmethod
    def from_row(cls, row: GridRow) -> "PaymentEventRow":
        return PaymentEventRow(
            id=row.event.provider_id,
            event_type=row.event.event_type or None,
            occurred_at=row.event.occurred_at,
            endpoints=list(map(ArrivalRow.from_cell, row.cells)),
            **payment_fields(row.facts),
        )


class PaymentRow(Shape):
    connection: str
    resource_id: ResourceId
    amount: Amount
    asset: AssetSymbol
    outcome: ReachStatus = Field(description="The worst among its events and the app's endpoints.")
    events: list[PaymentEventRow]

    @classmethod
    def from_grid(cls, grid: Grid) -> "PaymentRow":
        fields = payment_fields(grid.payment.amount)
        fields["resource_id"] = grid.payment.resource_id
        events = list(map(PaymentEventRow.from_row, grid.rows))
        return PaymentRow(connection=grid.connection.name, outcome=grid.status, events=events, **fields)


class Payments(Mirrored):
    items: list[PaymentRow]
    next: str | None


class ResourceRow(Shape):
    connection: str
    kind: str
    id: str
    status: str | None
    problem: str | None = Field(description="Why the provider did not show it.")


class Resources(Mirrored):
    items: list[ResourceRow]
    next: str | None


@blueprint.get("/payments/<id>")
@operation(PAYLOAD_ROLE, Payments, query=PaymentQuery)
def show(id: str) -> dict[str, Any]:
    """List the payment that a business id names, or the payments of an account's id, newest first."""
    found = payments.known_ids(id)
    if not found:
        raise NotFound("No captured event holds that id. The provider may still know it: ask for its /state.")
    if len(found) > 1:
        raise BadInput("That matches several ids. Give the whole id, and its connection.")
    [known] = found
    if scope.connection() not in (None, known.connection):
        raise NotFound(f"That id is on {known.connection.name}.")
    if known.names_a_payment:
        page = Page([queries.payment_with(known)], None)
    else:
        page = queries.payments_with(known, request.args.get("cursor"))
    off = [f"{each.name}: capture is off." for each in payments.without_capture([known.connection])]
    items = list(map(PaymentRow.from_grid, payment_grids.grids(page.items)))
    return Payments(
        items=items, next=page.next, warnings=[*freshness.warnings(known.connection), *off]
    ).wire()


@blueprint.get("/payments/<id>/state")
@operation(PAYLOAD_ROLE, Resources, query=InConnection)
def current_state(id: str) -> dict[str, Any]:
    """Ask the provider how a payment stands now. `warnings` names each that could not be asked."""
    states = payments.states_of(id)
    items = [
        ResourceRow(
            connection=state.connection.name,
            kind=lookup.resource.kind,
            id=lookup.resource.id,
            status=lookup.state.status if lookup.state else None,
            problem=lookup.problem,
        )
        for state in states
        for lookup in state.lookups
    ]
    warnings = [f"{each.connection.name}: {each.problem}" for each in states if each.problem]
    return Resources(items=items, next=None, warnings=warnings).wire()
