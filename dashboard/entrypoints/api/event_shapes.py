"""What the API and `hookwatch replay` share: an event's exact bytes, and the events as they arrive."""

from datetime import datetime
from typing import Self

from pydantic import AwareDatetime, ConfigDict, Field

from dashboard.core.errors import NotFound
from dashboard.entrypoints.api.reading import Paging
from dashboard.entrypoints.api.shapes import Shape
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events import feed, queries


class ClientShape(Shape):
    """A laptop reads these too, and its Hookwatch may be older than the server's."""

    model_config = ConfigDict(extra="ignore", ser_json_bytes="base64", val_json_bytes="base64")


class RawEvent(ClientShape):
    id: str
    connection: str
    provider: str
    event_type: str | None
    correlation_id: str | None
    body: bytes = Field(description="The bytes that were sent, in URL-safe base64.")

    @classmethod
    def find(cls, id: str, connection: str | None) -> Self:
        event, *rivals = queries.events_with_id(id, connections.chosen(connection))
        if rivals:
            raise NotFound("Several payloads arrived under that id. Compare them on the event’s page.")
        return cls(
            id=event.provider_id,
            connection=event.connection.name,
            provider=event.connection.provider,
            event_type=event.event_type or None,
            correlation_id=event.correlation_id,
            body=queries.require_payload(event).body,
        )


class FeedQuery(Paging):
    since: AwareDatetime | None = Field(default=None, description="The last `resumeFrom`. By default, now.")


class FeedItem(ClientShape):
    id: str
    key: str = Field(description="The same for every copy of one event.")
    received_at: datetime


class FeedPage(ClientShape):
    connection: str
    items: list[FeedItem]
    next: str | None
    resume_from: datetime = Field(
        description="After the last page, ask again from the first page's value, and skip the keys that you have had."
    )

    @classmethod
    def find(cls, query: FeedQuery) -> Self:
        found = feed.read(query.connection, query.since, query.cursor, query.limit)
        items = [
            FeedItem(id=each.provider_id, key=each.origin_id, received_at=each.received_at)
            for each in found.page.items
        ]
        return cls(
            connection=found.connection.name, items=items, next=found.page.next, resume_from=found.resume_from
        )
