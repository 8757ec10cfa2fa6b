"""Every filtered list as CSV."""

from collections.abc import Iterator
from functools import partial

from flask import Blueprint, Response

from dashboard.accounts.models import Role
from dashboard.core.paging import every_row
from dashboard.core.parameters import Parameters
from dashboard.entrypoints.api.audit import AuditRow
from dashboard.entrypoints.api.list_warnings import freshness_warnings, suspension_warnings
from dashboard.entrypoints.api.shapes import DeadLetterRow, DeliveryRow, EndpointRow, Fields, Shape
from dashboard.entrypoints.api.spreadsheet import download
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import AuthMethod, requires
from dashboard.entrypoints.web.pages import audit
from dashboard.mirror.deliveries import chain_rows, queries
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, FOR_DELIVERIES
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.operations.recovery import outcomes
from dashboard.operations.recovery import queries as jobs

blueprint = Blueprint("exports", __name__)

for_viewers = requires(Role.VIEWER, AuthMethod.SESSION | AuthMethod.TOKEN)


class JobRow(Shape):
    id: str
    fate: str
    reason: str | None
    status: int | None = None
    """Of the receiver's answer to a replay."""
    took_ms: int | None = None


@blueprint.get("/deliveries.csv")
@for_viewers
def deliveries_csv() -> Response:
    def rows() -> Iterator[DeliveryRow]:
        return map(DeliveryRow.from_delivery, every_row(partial(queries.page, scope.filters(FOR_DELIVERIES))))

    return download("deliveries", DeliveryRow, rows, freshness_warnings(scope.filters(FOR_DELIVERIES)))


@blueprint.get("/dead-letters.csv")
@for_viewers
def dead_letters_csv() -> Response:
    def rows() -> Iterator[Fields]:
        filters = scope.filters(FOR_DEAD_LETTERS)
        return DeadLetterRow.fields_of(chain_rows.keys(filters), reads_payloads=filters.reads_payloads)

    filters = scope.filters(FOR_DEAD_LETTERS)
    warnings = freshness_warnings(filters) + suspension_warnings(filters)
    return download("dead-letters", DeadLetterRow, rows, warnings)


@blueprint.get("/endpoints.csv")
@for_viewers
def endpoints_csv() -> Response:
    def rows() -> Iterator[EndpointRow]:
        return (
            EndpointRow.from_endpoint(each)
            for shown in scope.shown_connections()
            for each in endpoints.list_endpoints(shown)
        )

    Parameters(scope.pairs(), ["connection"]).one("connection")  # It refuses any other filter.
    return download("endpoints", EndpointRow, rows)


@blueprint.get("/audit.csv")
@for_viewers
def audit_csv() -> Response:
    row = partial(AuditRow.from_entry, names=audit.connection_names())
    return download("audit", AuditRow, lambda: map(row, every_row(audit.filters().page)))


@blueprint.get("/jobs/<key:id>.csv")
@for_viewers
def job_csv(id: int) -> Response:
    """Every dead letter or event of a job or a preview, and everything that was left out of it."""
    jobs.get(id)

    def rows() -> Iterator[JobRow]:
        job = jobs.get(id)
        for item, fate in outcomes.items(job, list(outcomes.ItemOutcome)):
            yield JobRow(
                id=item.public_id,
                fate=fate,
                reason=item.reason,
                status=item.replay and item.replay.status,
                took_ms=item.replay and item.replay.took_ms,
            )
        for omission in jobs.omissions(job):
            yield JobRow(id=str(omission.subject), fate="left_out", reason=str(omission.reason))

    return download(f"job-{id}", JobRow, rows)
