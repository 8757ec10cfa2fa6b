"""Turning capture on and off, and the events that it has received."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Self

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.database import batches
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api.lists import Mirrored
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import (
    NUMBER,
    Filtering,
    Listing,
    Paging,
    body,
    named_connection,
    paged,
    paging,
)
from dashboard.entrypoints.api.shapes import Amount, AssetSymbol, ResourceId, Shape, payment_fields
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import PAYLOAD_ROLE, actor
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import queries, reach, searching
from dashboard.mirror.events.models import Capture, CapturePhase, Event, Gone, Standing
from dashboard.mirror.events.reach import ReachStatus
from dashboard.mirror.events.searching import EventFilter
from dashboard.mirror.payments.facts import facts_of
from dashboard.mirror.replays.reach import reach_of
from dashboard.operations.capture import actions
from dashboard.providers.errors import Unanswered
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("captures_api", __name__)


class NewCapture(Shape):
    provider: str = Field(description=f"One of {', '.join(PROVIDERS)}.")
    events: list[str] = Field(
        default=[],
        description="The event types, if the provider lets you choose.",
    )
    connection: str | None = Field(default=None, description="Needed if the provider has several.")


class CaptureRow(Shape):
    id: int
    connection: str
    provider: str
    endpoint_id: str | None
    url: str
    events: list[str] | None
    started_at: datetime
    phase: CapturePhase

    @classmethod
    def from_capture(cls, capture: Capture) -> Self:
        return cls(
            id=capture.id,
            connection=capture.connection.name,
            provider=capture.connection.provider,
            endpoint_id=capture.endpoint.provider_id if capture.endpoint else None,
            url=capture.url,
            events=capture.endpoint.event_types if capture.endpoint else None,
            started_at=capture.started_at,
            phase=capture.phase,
        )


class Captures(Listing[CaptureRow]):
    pass


class EventQuery(Filtering):
    q: str = Field(
        default="",
        description="Any id in a payload, whole or its first 8 characters. The events then come oldest first.",
    )
    # spectree finds a list by the field's name, and not by its alias.
    eventType: list[str] = Field(default=[], description="A type, or a family.")
    start: str = Field(default="", alias="from", description="Occurred at or after this RFC 3339 time.")
    to: str = Field(default="", description="Occurred before this RFC 3339 time.")


class EventRow(Shape):
    id: str = Field(description="The provider's id for the delivery or the event.")
    connection: str
    event_type: str | None = Field(description="Null until the provider has confirmed an unsigned id.")
    standing: Standing
    occurred_at: datetime
    received_at: datetime
    correlation_id: str | None
    body: str = Field(description="The raw text, exactly as sent. Empty if it is gone.")
    resource_id: ResourceId
    amount: Amount
    asset: AssetSymbol
    outcome: ReachStatus = Field(description="The worst among the app's endpoints.")
    gone: Gone | None = Field(description="Why the event has no payload any more, or null.")

    @classmethod
    def from_events(cls, events: Iterable[Event]) -> Iterator["EventRow"]:
        for batch in batches(events):
            searching.load_bodies(batch)
            facts, reaches = facts_of(each.id for each in batch), reach_of(batch)
            for event in batch:
                yield EventRow(
                    id=event.provider_id,
                    connection=event.connection.name,
                    event_type=event.event_type or None,
                    standing=event.standing,
                    occurred_at=event.occurred_at,
                    received_at=event.received_at,
                    correlation_id=event.correlation_id,
                    body=event.text,
                    gone=event.gone,
                    outcome=reach.worst(reaches[event.id]),
                    **payment_fields(facts.get(event.id)),
                )


class Events(Mirrored):
    items: list[EventRow]
    next: str | None


@blueprint.post("/captures")
@operation(Role.ADMIN, CaptureRow, status=201, body=NewCapture)
def turn_on() -> ResponseReturnValue:
    """Turn capture on: register an endpoint of Hookwatch's own at the provider."""
    asked = body(NewCapture)
    capture = actions.turn_on(_connection(asked), asked.events, actor())
    if capture.phase is not CapturePhase.ON:
        raise Unanswered(
            "The reply was lost, so the endpoint may have been registered. See the Capture page."
        )
    return CaptureRow.from_capture(capture).wire(), 201


@blueprint.get("/captures")
@operation(Role.ADMIN, Captures, query=Paging)
def list_captures() -> dict[str, Any]:
    """List the captures that are on, or in doubt."""
    page = paged(filter(None, map(queries.current, scope.shown_connections())), lambda each: each.id)
    return Captures(items=[CaptureRow.from_capture(each) for each in page.items], next=page.next).wire()


@blueprint.post(f"/captures/{NUMBER}/rotate")
@operation(Role.ADMIN, CaptureRow)
def rotate(id: int) -> dict[str, Any]:
    """Rotate capture's secret, which nobody is shown."""
    actions.rotate(capture := queries.get(id), actor())
    return CaptureRow.from_capture(capture).wire()


@blueprint.post(f"/captures/{NUMBER}/off")
@operation(Role.ADMIN, CaptureRow)
def turn_off(id: int) -> dict[str, Any]:
    """Turn capture off. Its events stay until they expire."""
    actions.turn_off(capture := queries.get(id), actor())
    return CaptureRow.from_capture(capture).wire()


@blueprint.get("/events")
@operation(PAYLOAD_ROLE, Events, query=EventQuery)
def list_events() -> dict[str, Any]:
    """List captured events with their payloads, newest first."""
    page = EventFilter(scope.pairs("limit"), reads_payloads=True).page(*paging())
    return Events(items=list(EventRow.from_events(page.items)), next=page.next).wire()


def _connection(asked: NewCapture) -> Connection:
    provider = asked.provider.strip().lower()
    if provider not in PROVIDERS:
        raise BadInput(f"Choose a provider: {', '.join(PROVIDERS)}.")
    named = named_connection(asked.connection)
    found = [each for each in ([named] if named else connections.live()) if each.provider == provider]
    label = PROVIDERS[provider].profile.label
    if not found:
        raise BadInput(
            f"{named.name} is not a connection to {label}." if named else f"{label} is not connected."
        )
    if len(found) > 1:
        raise BadInput(f"Choose the connection: {', '.join(each.name for each in found)}.")
    return found[0]
