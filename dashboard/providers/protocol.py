"""What every provider offers, and what it is handed to do so."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Protocol

import requests

from dashboard.providers import messages
from dashboard.providers.errors import NotDone
from dashboard.providers.failures import Fields
from dashboard.providers.payloads import PayloadField
from dashboard.providers.profile import Capability, Profile
from dashboard.providers.signatures import Scheme, signature_of
from dashboard.providers.transport import Headers, RateLimiter, Transport
from dashboard.providers.values import (
    Credentials,
    DeliveryStatus,
    EventLabel,
    IssuedSecret,
    ListedDelivery,
    PayloadFacts,
    RawEndpoints,
    RemoteDelivery,
    RemoteEndpoint,
    Resource,
    ResourceState,
    Tokens,
    Unreadable,
)
from dashboard.providers.wire import ANYTHING


class TokenKeeper(Protocol):
    def access_token(self, renew: Callable[[str | None], Tokens], rejected: str | None) -> str:
        """A token other than `rejected`. If none is kept, `renew` is given the refresh token."""

    def trying_password(self) -> AbstractContextManager[None]:
        """Surrounds a call that sends the password or key. Once that is refused, no other such call starts."""


@dataclass(frozen=True)
class Schema:
    """The fields that a provider documents in its rows."""

    endpoint_fields: frozenset[str]
    delivery_fields: frozenset[str] = frozenset()
    status_field: str = "status"
    sequence_field: str | None = None
    """Numbers an endpoint's deliveries."""


class Provider:
    """One account at a provider. A call that its profile does not declare is refused."""

    profile: ClassVar[Profile]
    scheme: ClassVar[Scheme]
    schema: ClassVar[Schema]

    def __init__(self, credentials: Credentials, rate_limiter: RateLimiter, tokens: TokenKeeper) -> None:
        self.credentials = credentials
        self.tokens = tokens
        self.http = Transport(self.profile.label, credentials.base_url, rate_limiter, self.is_own_error)

    @staticmethod
    def read_account(text: str, field: str) -> str:
        """The account's id in its one spelling. Raises a ValueError that says what `field` must hold."""
        return text.strip()

    @staticmethod
    def is_own_error(status: int, fields: Fields) -> bool:
        """Whether a 4xx with a body is the provider's, and not a gateway's. `fields` is empty unless it is JSON."""
        raise NotImplementedError

    @staticmethod
    def read_label(headers: Headers, body: bytes) -> EventLabel:
        """Of a request whose signature has been verified. `headers` answers to names in lower case."""
        raise NotImplementedError

    @staticmethod
    def label_headers(delivery_id: str, correlation_id: str | None) -> dict[str, str]:
        """The headers of a request to a receiver, other than the signature's: those that `read_label` reads."""
        return {"Content-Type": "application/json"}

    @classmethod
    def sign(
        cls, body: bytes, secret: str, now: datetime, *, delivery_id: str, correlation_id: str | None
    ) -> dict[str, str]:
        """The headers with which the provider would send this body now. Each provider uses the ids that it sends."""
        timestamp = str(int(now.timestamp()))
        signature = cls.scheme.headers(timestamp, signature_of(secret, timestamp, body))
        return cls.label_headers(delivery_id, correlation_id) | signature

    @staticmethod
    def resources_in(fields: Sequence[PayloadField]) -> list[Resource]:
        """Those that a payload names. Events that share one belong to the same story."""
        return []

    @staticmethod
    def possible_resources(resource_id: str) -> list[Resource]:
        """What an id of an unknown kind could name."""
        return []

    @staticmethod
    def read_facts(event_type: str, fields: Sequence[PayloadField]) -> PayloadFacts:
        """What an event says about its payment. `event_type` is empty until it is known."""
        return PayloadFacts()

    @staticmethod
    def status_filter(status: DeliveryStatus) -> str:
        """What is sent to list only the deliveries with this status, for reports."""
        return f"status={status}"

    def check(self) -> list[RemoteEndpoint | Unreadable]:
        """Prove that the credentials work by listing the endpoints, or say which part is wrong."""
        raise NotImplementedError

    def list_endpoints(self) -> Iterator[RemoteEndpoint | Unreadable]:
        return map(self.read_endpoint, self.raw_endpoints().rows)

    def raw_endpoints(self) -> RawEndpoints:
        raise NotImplementedError

    def read_endpoint(self, raw: Any) -> RemoteEndpoint | Unreadable:
        raise NotImplementedError

    def register(self, url: str, event_types: Sequence[str], idempotency_key: str) -> IssuedSecret:
        raise NotImplementedError

    def rotate_secret(self, endpoint_id: str) -> IssuedSecret:
        raise NotImplementedError

    def deactivate(self, endpoint_id: str) -> None:
        raise self._cannot(Capability.DEACTIVATE)

    def reactivate(self, endpoint_id: str) -> None:
        raise self._cannot(Capability.REACTIVATE)

    def list_deliveries(
        self, endpoint_id: str, *, event_type: str | None = None, status: DeliveryStatus | None = None
    ) -> Iterator[ListedDelivery]:
        """Streams the list, and raises if it is cut off. Only a one-word `status` is known to filter."""
        raise self._cannot(Capability.HISTORY)

    def read_delivery(self, listed: ListedDelivery) -> RemoteDelivery | Unreadable:
        raise self._cannot(Capability.HISTORY)

    def get_delivery(self, delivery_id: str) -> RemoteDelivery | Unreadable:
        raise self._cannot(Capability.HISTORY)

    def redeliver(self, delivery_id: str) -> str:
        """Returns the new delivery's id."""
        raise self._cannot(Capability.REDELIVER)

    def get_resource(self, resource: Resource) -> ResourceState:
        raise self._cannot(Capability.RESOURCES)

    def find_asset(self, named: Sequence[Resource]) -> str | None:
        """The reference of the asset of the payment that these resources belong to, in as few calls as it can."""
        raise self._cannot(Capability.ASSETS)

    def asset_symbols(self) -> dict[str, str]:
        """Each asset's symbol, by its reference."""
        raise self._cannot(Capability.ASSETS)

    def _require_json_or_nothing(self, response: requests.Response) -> None:
        """A proxy's page with status 200 is no proof that a call was carried out."""
        if response.content.strip():
            self.http.parse(response, ANYTHING)

    def _cannot(self, capability: Capability) -> NotDone:
        return NotDone(messages.cannot(self.profile.label, capability))
