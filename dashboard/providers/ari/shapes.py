"""ARi's JSON, and how it becomes our values. Fields that we do not know are ignored."""

from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from typing import Any, NotRequired

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from dashboard.core.messages import Message
from dashboard.core.text import clip, one_line
from dashboard.providers import payloads
from dashboard.providers.ari import messages
from dashboard.providers.values import MAX_EVENT_TYPE, MAX_URL, EndpointStatus, EventLabel, RemoteEndpoint
from dashboard.providers.wire import MOMENT, Id, Moment, Secret, is_id, safe_name

STATUSES = {"active": EndpointStatus.ACTIVE, "suspended": EndpointStatus.SUSPENDED}


class WebhookJson(TypedDict):
    webhook_id: Id
    url: NotRequired[str | None]
    events: list[str]
    status: Any
    created_at: Moment


class Rotated(TypedDict):
    signing_secret: Secret


class Created(Rotated):
    webhook_id: Id


CREATED = TypeAdapter(Created)
ROTATED = TypeAdapter(Rotated)
_WEBHOOK = TypeAdapter(WebhookJson)


def webhook(raw: Any) -> RemoteEndpoint:
    row = _WEBHOOK.validate_python(raw)
    return RemoteEndpoint(
        id=row["webhook_id"],
        url=clip(row.get("url") or "", MAX_URL),
        status=STATUSES.get(str(row["status"]).lower(), EndpointStatus.UNKNOWN),
        created_at=row["created_at"],
        event_types=[clip(name, MAX_EVENT_TYPE) for name in row["events"]],
    )


def label(body: bytes, correlation_id: str) -> EventLabel:
    """A signed envelope that cannot be read is still an event, so it is named after its bytes."""
    envelope = payloads.top_level(body)
    event_id = envelope.get("event_id", "")
    return EventLabel(
        id=event_id if is_id(event_id) else f"unnamed-{sha256(body).hexdigest()[:32]}",
        signed=True,
        event_type=clip(one_line(envelope.get("event_type", "")), MAX_EVENT_TYPE),
        created_at=_moment(envelope.get("event_created_at")),
        correlation_id=clip(one_line(correlation_id), 200) or None,
    )


def rows_in(reply: Any) -> list[Any] | None:
    """A bare array, or the only one in an object. An error's array must not pass for an empty list."""
    if isinstance(reply, dict) and not reply.get("error_code"):
        arrays = [value for name, value in reply.items() if isinstance(value, list) and name != "errors"]
        return arrays[0] if len(arrays) == 1 else None
    return reply if isinstance(reply, list) else None


def wrong_shape(reply: Any) -> Message:
    if isinstance(reply, dict):
        return messages.list_is_object(clip(", ".join(map(safe_name, reply)), 200))
    return messages.list_is_single_value()


def _moment(text: str | None) -> datetime | None:
    with suppress(ValidationError):
        return MOMENT.validate_python(text)
    return None
