"""An incident's events as CSV, for finance."""

from collections.abc import Iterator
from datetime import datetime

from flask import Blueprint, Response

from dashboard.entrypoints.api.exports import for_viewers
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.api.spreadsheet import download
from dashboard.entrypoints.web import access, incident_views
from dashboard.mirror.payments.money import decimal_string
from dashboard.mirror.sync import freshness
from dashboard.monitoring.incidents import affected, queries
from dashboard.monitoring.incidents.affected import AffectedEvent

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
    resource_id: str | None = None
    amount: str | None = None
    asset: str | None = None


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
            yield _with_payment(row, event) if with_payments else row

    shape = AffectedPaymentRow if with_payments else AffectedRow
    return download(f"incident-{incident.id}", shape, rows, freshness.warnings(connection))


def _with_payment(row: AffectedRow, event: AffectedEvent) -> AffectedPaymentRow:
    if (facts := event.facts) is None:
        return AffectedPaymentRow(**dict(row), identified=False)
    return AffectedPaymentRow(
        **dict(row),
        identified=True,
        resource_id=facts.resource_id,
        amount=None if facts.amount is None else decimal_string(facts.amount),
        asset=facts.asset.symbol,
    )
