"""What `hookwatch replay` reads: an event's exact bytes, and the events as they arrive."""

from typing import Any

from flask import Blueprint, request

from dashboard.entrypoints.api.event_shapes import FeedPage, FeedQuery, RawEvent
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import InConnection
from dashboard.entrypoints.web.access import PAYLOAD_ROLE

blueprint = Blueprint("raw_events_api", __name__)


@blueprint.get("/events/<id>/raw")
@operation(PAYLOAD_ROLE, RawEvent, query=InConnection)
def get_raw_event(id: str) -> dict[str, Any]:
    """Show a captured event with its exact bytes, and what is needed to sign it again."""
    return RawEvent.find(id, request.args.get("connection")).wire()


@blueprint.get("/event-feed")
@operation(PAYLOAD_ROLE, FeedPage, query=FeedQuery)
def read_event_feed() -> dict[str, Any]:
    """List one connection's confirmed events in the order of their arrival."""
    return FeedPage.find(FeedQuery.model_validate(request.args.to_dict())).wire()
