"""Incidents, with their counts and their money."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.entrypoints.api.list_warnings import freshness_warnings
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Filtering, WithReason, body, paging
from dashboard.entrypoints.api.shapes import AssetSymbol, Shape
from dashboard.entrypoints.web import access, incident_views, scope
from dashboard.mirror.payments.money import decimal_string
from dashboard.mirror.sync import freshness
from dashboard.monitoring.incidents import actions, costs, queries
from dashboard.monitoring.incidents.costs import IncidentAmount
from dashboard.monitoring.incidents.listing import IncidentFilter
from dashboard.monitoring.incidents.models import Ending, Incident, IncidentState

blueprint = Blueprint("api_incidents", __name__)
ONE = f"/incidents/{NUMBER}"


class IncidentQuery(Filtering):
    endpoint: list[str] = Field(default=[], description="An endpoint's id.")
    show: str = Field(default="", description="`open` leaves out the closed ones.")
    start: str = Field(default="", alias="from", description="Began at or after this RFC 3339 time.")
    to: str = Field(default="", description="Began before this RFC 3339 time.")


class CountsRow(Shape):
    retrying: int
    late: int
    recovered: int
    unresolved: int
    dismissed: int


class AmountRow(Shape):
    event_type: str
    asset: AssetSymbol
    count: int
    total: str = Field(description="A decimal. It covers every affected event, whatever became of it.")

    @classmethod
    def from_amount(cls, amount: IncidentAmount) -> Self:
        total = decimal_string(amount.total)
        return cls(event_type=amount.event_type, asset=amount.asset.symbol, count=amount.events, total=total)


class IncidentRow(Shape):
    id: int
    connection: str
    endpoint_id: str
    kind: str = Field(description="`outage` or `suspension`.")
    state: IncidentState
    started_at: datetime
    alerted_at: datetime | None
    ended_at: datetime | None
    ending: Ending | None
    from_history: bool
    counts: CountsRow
    amounts: list[AmountRow] = Field(description="Empty for a role that may not read payloads.")
    unidentified: int = Field(
        description="How many affected events capture cannot name. They are in no total."
    )

    @classmethod
    def from_incident(cls, incident: Incident, amounts: Sequence[IncidentAmount]) -> "IncidentRow":
        return IncidentRow(
            id=incident.id,
            connection=incident.endpoint.connection.name,
            endpoint_id=incident.endpoint.provider_id,
            kind="suspension" if incident.suspension_id else "outage",
            state=incident.state,
            started_at=incident.started_at,
            alerted_at=incident.alerted_at,
            ended_at=incident.ended_at,
            ending=incident.ending,
            from_history=incident.from_history,
            counts=CountsRow.model_validate(incident.counts, from_attributes=True),
            amounts=[AmountRow.from_amount(each) for each in amounts],
            unidentified=incident.figures.unidentified,
        )


class NoteRow(Shape):
    at: datetime
    author: str
    text: str


class IncidentDetail(IncidentRow, Mirrored):
    notes: list[NoteRow]


class NewNote(Shape):
    text: str


class Incidents(Mirrored):
    items: list[IncidentRow]
    next: str | None


@blueprint.get("/incidents")
@operation(Role.VIEWER, Incidents, query=IncidentQuery)
def list_incidents() -> dict[str, Any]:
    """List incidents, newest first."""
    filters = IncidentFilter(scope.pairs("limit"))
    page = filters.page(*paging())
    unread = [f"The history of {each.label} has not been read yet." for each in filters.not_worked_out()]
    return Incidents(
        items=_rows(page.items), next=page.next, warnings=[*freshness_warnings(filters), *unread]
    ).wire()


@blueprint.get(ONE)
@operation(Role.VIEWER, IncidentDetail)
def get_incident(id: int) -> dict[str, Any]:
    """Show an incident, with its notes. The id of one that has become part of another gives that other."""
    return _detail(id)


@blueprint.post(f"{ONE}/notes")
@operation(Role.OPERATOR, IncidentDetail, body=NewNote)
def add_note(id: int) -> dict[str, Any]:
    """Add a note to an incident."""
    actions.add_note(incident_views.current(id), body(NewNote).text, access.actor())
    return _detail(id)


@blueprint.post(f"{ONE}/dismiss-cancelled")
@operation(Role.OPERATOR, IncidentDetail, body=WithReason)
def dismiss_cancelled(id: int) -> dict[str, Any]:
    """Give up an incident's cancelled deliveries."""
    actions.dismiss_cancelled(incident_views.current(id), body(WithReason).reason, access.actor())
    return _detail(id)


@blueprint.post(f"{ONE}/undo-dismiss")
@operation(Role.OPERATOR, IncidentDetail)
def undo_dismiss(id: int) -> dict[str, Any]:
    """Undo the dismissal of an incident's cancelled deliveries."""
    actions.undo_dismissal(incident_views.current(id), access.actor())
    return _detail(id)


def _detail(id: int) -> dict[str, Any]:
    incident = incident_views.current(id)
    notes = [NoteRow(at=each.at, author=each.author, text=str(each.text)) for each in queries.notes(incident)]
    [row] = _rows([incident])
    return IncidentDetail(
        **dict(row), notes=notes, warnings=freshness.warnings(incident.endpoint.connection)
    ).wire()


def _rows(incidents: Sequence[Incident]) -> list[IncidentRow]:
    amounts = costs.amounts(incidents) if access.reads_payloads() else {}
    return [IncidentRow.from_incident(each, amounts.get(each.id, ())) for each in incidents]
