"""What a provider tells us, as typed values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

MAX_ERROR = 4000
MAX_EVENT_TYPE = 200
MAX_URL = 2048


class EndpointStatus(StrEnum):
    ACTIVE = "active"
    INACTIVE = "inactive"
    SUSPENDED = "suspended"
    UNKNOWN = "unknown"


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERING = "delivering"
    DELIVERED = "delivered"
    RETRYING = "retrying"
    DEAD_LETTER = "dead_letter"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


UNFINISHED = (DeliveryStatus.PENDING, DeliveryStatus.DELIVERING, DeliveryStatus.RETRYING)


@dataclass(frozen=True)
class RemoteEndpoint:
    id: str
    url: str
    status: EndpointStatus
    created_at: datetime
    event_types: list[str] | None = None
    """None where an endpoint gets every event."""


class RawEndpoints(NamedTuple):
    """A list of endpoints, not yet read."""

    rows: Iterable[Any]
    beside: Sequence[str] | None = None
    """The other fields of an object that wraps the list. None where the list's shape is documented."""


class RemoteDelivery(NamedTuple):
    id: str
    endpoint_id: str
    event_type: str
    """Empty where the provider gives none."""
    status: DeliveryStatus
    attempt_count: int
    max_attempts: int
    created_at: datetime
    last_attempt_at: datetime | None = None
    next_attempt_at: datetime | None = None
    last_error: str | None = None
    redelivered_from: str | None = None
    digest: int = 0
    """Changes whenever anything above does."""


class ListedDelivery(NamedTuple):
    """A row of a list, not yet read. Most are unchanged since the last pass, and never need to be."""

    id: str
    digest: int
    raw: object


@dataclass(frozen=True)
class Unreadable:
    """A row of a list that could not be understood."""

    field_name: str
    """The first that is wrong. Empty if it is the row as a whole."""
    problem: str
    """In the validating library's words."""
    text: str


@dataclass(frozen=True)
class EventLabel:
    """What a received request says about its event."""

    id: str
    """The same in every retry."""
    signed: bool
    """Whether the signature covers the id. If not, the provider must confirm it, and gives the rest then."""
    event_type: str = ""
    created_at: datetime | None = None
    correlation_id: str | None = None


class Resource(NamedTuple):
    """What an event is about, such as a settlement."""

    kind: str
    id: str
    label: str
    """Its kind, in the reader's language."""


class PayloadFacts(NamedTuple):
    """What a payload or a resource says about a payment. Each part is None unless it says so itself."""

    resource_id: str | None = None
    """The business id: that of the withdrawal, settlement or transfer which it is about."""
    amount: Decimal | None = None
    asset_reference: str | None = None
    """The provider's id of the asset. Without `Capability.ASSETS`, this is the symbol itself."""
    reason: str | None = None


@dataclass(frozen=True)
class ResourceState:
    status: str | None
    """None if it is not one that we know."""
    label: str | None
    """The status, in the reader's language."""
    body: bytes
    facts: PayloadFacts
    related: Sequence[Resource]
    """The other resources of the same payment that it names."""


@dataclass(frozen=True)
class IssuedSecret:
    endpoint_id: str
    secret: str = field(repr=False)
    issued_at: datetime | None
    """By the provider's clock, rounded down to a second."""


@dataclass(frozen=True)
class Credentials:
    base_url: str
    account: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    refresh: str | None = field(repr=False)
    lifetime: timedelta | None
