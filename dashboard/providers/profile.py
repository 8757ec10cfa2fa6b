"""A provider's rules, as plain values. The rest of Hookwatch reads these, and never asks for a provider's name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Literal

from dashboard.providers.delivery_errors import DeliveryFailure
from dashboard.providers.ids import IdFormat
from dashboard.providers.retry_schedule import RetrySchedule

CredentialPart = Literal["base_url", "account", "username", "password"]


class Capability(StrEnum):
    HISTORY = "history"
    """Its deliveries can be listed."""
    REDELIVER = "redeliver"
    DEACTIVATE = "deactivate"
    REACTIVATE = "reactivate"
    SUBSCRIBE = "subscribe"
    """An endpoint is registered for chosen event types."""
    RESOURCES = "resources"
    """What an event is about can be fetched."""
    ASSETS = "assets"
    """Payloads name an asset by an id, and its symbol can be fetched."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    label: str
    capabilities: frozenset[Capability]
    ids: IdFormat
    retries: RetrySchedule
    longest_attempt: timedelta
    """A request may have been signed this long before its attempt ended."""
    read_error: Callable[[str], DeliveryFailure | None] = lambda text: None
    """What a delivery's error text means, or None if it is not recognised."""
    variables: Mapping[CredentialPart, str]
    """The settings that describe one connection. It needs all of them."""
    sandbox_url: str
    account_label: str | None = None
    username_label: str | None = None
    password_label: str
    advice: str
    """Shown on the form that adds a connection."""
    event_types: Sequence[str] = ()
    """Those to offer when an endpoint is registered."""
    advises_two_secrets: bool = False
    """A receiver should accept the old secret and the new one for the length of a rotation."""
    shows_secret_again: bool = False
    """The provider can show an endpoint's current secret again, so a lost reply need not mean another rotation."""
