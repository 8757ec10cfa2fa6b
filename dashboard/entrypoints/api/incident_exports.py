"""An incident's events as CSV, for finance."""

from collections.abc import Iterator
from datetime import datetime

from flask import Blueprint, Response

from dashboard.entrypoints.api.exports import for_viewers
from dashboard.entrypoints.api.shapes import Shape, payment_fields
from dashboard.entrypoints.api.spreadsheet import download
from dashboard.entrypoints.web import access, incident_views
from dashboard.mirror.sync import freshness
from dashboard.monitoring.incidents import affected, queries

blueprint = Blueprint("incident_exports", __name__)


class AffectedRow(Shape):
    connection: str
    endpoint_id: str
    delivery_id: str | None
    event_type: str | None
    created_at: datetime | None
    outcome: str


class AffectedPaymentRow(AffectedRow):
    identified: bool
    resource_id: str | None
    amount: str | None
    asset: str | None


@blueprint.get("/incidents/<key:id>.csv")
@for_viewers
def events_csv(id: int) -> Response:
    """A role that may not read payloads gets the deliveries, without the columns that come from them."""
    incident, with_payments = incident_views.current(id), access.reads_payloads()
    connection = incident.endpoint.connection
    same = {"connection": connection.name, "endpoint_id": incident.endpoint.provider_id}

    def rows() -> Iterator[AffectedRow]:
        for event in (affected.events if with_payments else affected.deliveries)(queries.get(id)):
            row = AffectedRow(
                **same,
                delivery_id=event.delivery_id,
                event_type=event.event_type or None,
                created_at=event.created_at,
                outcome=event.outcome,
            )
            if with_payments:
                row = AffectedPaymentRow(
                    **dict(row), identified=bool(event.facts), **payment_fields(event.facts)
                )
            yield row

    shape = AffectedPaymentRow if with_payments else AffectedRow
    return download(f"incident-{incident.id}", shape, rows, freshness.warnings(connection))
