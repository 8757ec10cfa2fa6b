"""Deliveries and dead letters."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.errors import NotFound
from dashboard.entrypoints.api.list_warnings import freshness_warnings, suspension_warnings
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import Filtering, InConnection, paging
from dashboard.entrypoints.api.shapes import (
    DeadLetterRow,
    DeliveryDetail,
    DeliveryRow,
    Shape,
    TimelineStep,
)
from dashboard.entrypoints.web import scope, search_notes
from dashboard.mirror.deliveries import dead_letters, queries
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, FOR_DELIVERIES, Filter
from dashboard.mirror.sync import freshness

blueprint = Blueprint("api", __name__)


class Filters(Filtering):
    endpoint: list[str] = Field(default=[], description="An endpoint's id.")
    # spectree takes a parameter for a list only if the field has its very name.
    eventType: list[str] = Field(default=[], description="A type, or a family: `withdrawal.*`.")
    cause: list[str] = Field(default=[], description="Such as `http-503` or `timeout`.")
    q: str = Field(default="", description="A delivery's id, or words of an error or its cause.")
    start: str = Field(default="", alias="from", description="Created at or after this RFC 3339 time.")
    to: str = Field(default="", description="Created before this RFC 3339 time.")
    failed_since: str = Field(
        default="", alias="failedSince", description="Last failed at or after this time."
    )


class DeliveryQuery(Filters):
    status: list[str] = Field(default=[], description="Such as `retrying` or `dead_letter`.")


class DeadLetterQuery(Filters):
    q: str = Field(
        default="",
        description="A delivery's id, words of an error or its cause, or for an operator, a business id.",
    )
    state: list[str] = Field(default=[], description="By default, the three that are unresolved.")
    incident: str = Field(default="", description="Only the dead letters of the incident with this id.")
    suspension: str = Field(
        default="", description="Only the events lost in the suspension with this number."
    )


class Mirrored(Shape):
    warnings: list[str] = Field(
        default_factory=lambda: freshness.warnings(scope.connection()),
        exclude_if=lambda warnings: not warnings,
        description="Present only when rows may be missing or out of date, or a searched id is not listed.",
    )


class Deliveries(Mirrored):
    items: list[DeliveryRow]
    next: str | None


class DeadLetters(Mirrored):
    items: list[DeadLetterRow]
    next: str | None


@blueprint.get("/deliveries")
@operation(Role.VIEWER, Deliveries, query=DeliveryQuery)
def list_deliveries() -> dict[str, Any]:
    """List deliveries, newest first."""
    filters = scope.filters(FOR_DELIVERIES, "limit")
    page = queries.page(filters, *paging())
    items = [DeliveryRow.from_delivery(each) for each in page.items]
    return Deliveries(items=items, next=page.next, warnings=_warnings(filters, items)).wire()


@blueprint.get("/deliveries/<id>")
@operation(Role.VIEWER, DeliveryDetail, query=InConnection)
def get_delivery(id: str) -> dict[str, Any]:
    """Show a delivery, with its timeline."""
    delivery = scope.delivery(id)
    if delivery.lost:
        raise NotFound("That is a lost event, and not a delivery. It is listed under /dead-letters.")
    steps = [TimelineStep.from_step(step) for step in queries.timeline_of(delivery)]
    connection = delivery.endpoint.connection
    warnings = freshness.warnings(connection) if connection.archived else []
    return DeliveryDetail(
        **dict(DeliveryRow.from_delivery(delivery)), timeline=steps, warnings=warnings
    ).wire()


@blueprint.get("/dead-letters")
@operation(Role.VIEWER, DeadLetters, query=DeadLetterQuery)
def list_dead_letters() -> dict[str, Any]:
    """List the dead letters that are unresolved, one for each chain, newest first."""
    filters = scope.filters(FOR_DEAD_LETTERS, "limit")
    page = dead_letters.page(filters, *paging())
    items = list(DeadLetterRow.from_chains(page.items, reads_payloads=filters.reads_payloads))
    return DeadLetters(items=items, next=page.next, warnings=_warnings(filters, items)).wire()


def _warnings(filters: Filter, items: Sequence[Shape]) -> list[str]:
    return [
        *freshness_warnings(filters),
        *suspension_warnings(filters),
        *search_notes.as_warnings(filters, items),
    ]
