"""Ishtaran's routes. Its own SDK resends a POST after a network error, which is why this client exists."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import Any, TypeVar
from uuid import UUID

import requests
from pydantic import ValidationError

from dashboard.core.i18n import _
from dashboard.providers.errors import (
    NotDone,
    ProviderError,
    RateLimited,
    Rejected,
    SignInRefused,
    Unanswered,
    Unreachable,
)
from dashboard.providers.failures import Fields, error_code, provider_time
from dashboard.providers.ishtaran import facts, messages, resources, shapes
from dashboard.providers.ishtaran.profile import PROFILE
from dashboard.providers.messages import delivery_id_missing, no_api, not_signed_in, with_code
from dashboard.providers.payloads import PayloadField
from dashboard.providers.protocol import Provider, Schema
from dashboard.providers.signatures import TwoHeaders, Unverified
from dashboard.providers.transport import Headers
from dashboard.providers.values import (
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
from dashboard.providers.wire import ANYTHING, MOMENT, is_id, read_row

T = TypeVar("T")

EXAMPLE_ID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"


class Ishtaran(Provider):
    profile = PROFILE
    scheme = TwoHeaders(oldest=300, newest=300)
    schema = Schema(
        endpoint_fields=frozenset({*shapes.EndpointJson.__annotations__, "organizationId"}),
        delivery_fields=frozenset({*shapes.DeliveryJson.__annotations__, "sequenceNumber"}),
        sequence_field="sequenceNumber",
    )

    @staticmethod
    def is_own_error(status: int, fields: Fields) -> bool:
        """Its own 401 and 403 have no body, but a wrong password that is missed could lock the account."""
        if "success" in fields or "errorCode" in fields or fields.get("status") == status == 401:
            return True
        return status not in (401, 403) and bool(fields)

    @staticmethod
    def read_label(headers: Headers, body: bytes) -> EventLabel:
        delivery_id = headers.get("x-webhook-delivery-id", "").strip().lower()
        if not is_id(delivery_id):
            raise Unverified(delivery_id_missing())
        return EventLabel(delivery_id, signed=False)

    @staticmethod
    def label_headers(delivery_id: str, correlation_id: str | None) -> dict[str, str]:
        return {"Content-Type": "application/json; charset=utf-8", "X-Webhook-Delivery-Id": delivery_id}

    @staticmethod
    def resources_in(fields: Sequence[PayloadField]) -> list[Resource]:
        return resources.named_by(fields)

    @staticmethod
    def possible_resources(resource_id: str) -> list[Resource]:
        ids = PROFILE.ids
        return resources.with_id(ids.spell(resource_id)) if ids.is_whole(resource_id) else []

    @staticmethod
    def read_facts(event_type: str, fields: Sequence[PayloadField]) -> PayloadFacts:
        return facts.of_event(event_type, fields)

    @staticmethod
    def read_account(text: str, field: str) -> str:
        try:
            return str(UUID(text.strip()))
        except ValueError:
            reason = _("%(field)s must be a UUID, such as %(example)s.", field=field, example=EXAMPLE_ID)
            raise ValueError(reason) from None

    @staticmethod
    def status_filter(status: DeliveryStatus) -> str:
        return f"status={status.title()}"

    def check(self) -> list[RemoteEndpoint | Unreadable]:
        self._token(rejected=None)
        try:
            return list(self.list_endpoints())
        except Rejected as error:
            if error.status not in (400, 403, 404):
                raise
            if error.status == 403 and self._sees_organization():
                raise NotDone(messages.cannot_manage_endpoints()) from None
            raise NotDone(messages.no_access(self.credentials.account)) from None

    def raw_endpoints(self) -> RawEndpoints:
        return RawEndpoints(self._signed_in(lambda headers: self.http.rows(self._endpoints_path, headers)))

    def read_endpoint(self, raw: Any) -> RemoteEndpoint | Unreadable:
        return read_row(shapes.endpoint, raw)

    def register(self, url: str, event_types: Sequence[str], idempotency_key: str) -> IssuedSecret:
        return self._issued(self._post(self._endpoints_path, {"url": url}))

    def rotate_secret(self, endpoint_id: str) -> IssuedSecret:
        return self._issued(self._post(f"/v1/webhook-endpoints/{endpoint_id}/rotate-secret"))

    def deactivate(self, endpoint_id: str) -> None:
        self._require_json_or_nothing(self._post(f"/v1/webhook-endpoints/{endpoint_id}/deactivate"))

    def list_deliveries(
        self, endpoint_id: str, *, event_type: str | None = None, status: DeliveryStatus | None = None
    ) -> Iterator[ListedDelivery]:
        path = f"/v1/webhook-endpoints/{endpoint_id}/deliveries"
        wanted = {"eventType": event_type, "status": status and status.title()}
        params = {name: value for name, value in wanted.items() if value}
        rows = self._signed_in(lambda headers: self.http.rows(path, headers, params))
        return map(shapes.listed, rows)

    def read_delivery(self, listed: ListedDelivery) -> RemoteDelivery | Unreadable:
        return read_row(shapes.delivery, listed.raw, listed.digest)

    def get_delivery(self, delivery_id: str) -> RemoteDelivery | Unreadable:
        return self.read_delivery(shapes.listed(self._get(f"/v1/webhook-deliveries/{delivery_id}")))

    def redeliver(self, delivery_id: str) -> str:
        response = self._post(f"/v1/webhook-deliveries/{delivery_id}/redeliver")
        return self.http.parse(response, shapes.REDELIVERED)["webhookDeliveryId"]

    def get_resource(self, resource: Resource) -> ResourceState:
        response = self._signed_in(lambda headers: self.http.get(resources.path_of(resource), headers))
        self.http.parse(response, ANYTHING)
        return resources.state_of(resource, response.content)

    def find_asset(self, named: Sequence[Resource]) -> str | None:
        if (resource := resources.nearest_to_asset(named)) is None:
            return None
        state = self.get_resource(resource)
        if state.facts.asset_reference or resource.kind in resources.WITH_ASSET:
            return state.facts.asset_reference
        return self.find_asset([each for each in state.related if each.kind in resources.WITH_ASSET])

    def asset_symbols(self) -> dict[str, str]:
        return shapes.asset_symbols(self._rows("/v1/asset-networks"), self._rows("/v1/assets"))

    @property
    def _endpoints_path(self) -> str:
        return f"/v1/organizations/{self.credentials.account}/webhook-endpoints"

    def _sees_organization(self) -> bool:
        try:
            self._get(f"/v1/organizations/{self.credentials.account}")
        except Rejected:
            return False
        return True

    def _issued(self, response: requests.Response) -> IssuedSecret:
        reply = self.http.parse(response, shapes.ISSUED)
        return IssuedSecret(reply["webhookEndpointId"], reply["secret"], provider_time(response))

    def _get(self, path: str) -> Any:
        return self.http.parse(self._signed_in(lambda headers: self.http.get(path, headers)), ANYTHING)

    def _rows(self, path: str) -> list[Any]:
        return list(self._signed_in(lambda headers: self.http.rows(path, headers)))

    def _post(self, path: str, body: object = None) -> requests.Response:
        with self.http.one_change():
            return self._signed_in(lambda headers: self.http.post(path, headers, body))

    def _signed_in(self, call: Callable[[Headers], T]) -> T:
        """A 401 proves that the call was not carried out, so it is made once more with a new token."""
        token = self._token(rejected=None)
        try:
            return _with_token(call, token)
        except NotDone as error:
            if error.status != 401:
                raise
        return _with_token(call, self._token(rejected=token))

    def _token(self, rejected: str | None) -> str:
        try:
            return self.tokens.access_token(self._renew, rejected)
        except Unanswered as error:  # Whatever became of the sign-in, the call that needed it was not sent.
            raise Unreachable(not_signed_in(error.message), error.status, code=error.code) from None

    def _renew(self, refresh_token: str | None) -> Tokens:
        if refresh_token:
            try:
                return self._exchange("/v1/auth/refresh", {"refreshToken": refresh_token})
            except RateLimited:
                raise
            except ProviderError:
                pass
        login = {"email": self.credentials.username, "password": self.credentials.password}
        return self._exchange("/v1/auth/login", login)

    def _exchange(self, path: str, body: dict[str, str]) -> Tokens:
        try:
            response = self.http.post(path, {}, body, changes=False)
        except Rejected as error:
            if error.status in (400, 401, 403, 423):
                raise self._refused(error.status, error.code) from None
            reason = no_api(self.profile.label, self.credentials.base_url, error.status)
            raise Unreachable(with_code(reason, error.code), error.status, code=error.code) from None
        reply = self.http.parse(response, shapes.SIGN_IN)
        if not reply["success"] or not (access := reply.get("accessToken")):
            raise self._refused(response.status_code, error_code(reply))
        return Tokens(access, reply.get("refreshToken"), _lifetime(reply, response))

    def _refused(self, status: int, code: str | None) -> SignInRefused:
        message = messages.password_refused(self.credentials.username)
        return SignInRefused(with_code(message, code), status, code=code)


def _with_token(call: Callable[[Headers], T], token: str) -> T:
    try:
        return call({"Authorization": f"Bearer {token}"})
    except Rejected as error:
        if error.status != 403:
            raise
        raise Rejected(with_code(messages.forbidden(), error.code), 403, code=error.code) from None


def _lifetime(reply: shapes.SignIn, response: requests.Response) -> timedelta | None:
    """Both ends come from the provider's clock. Without them, the token is used until it gets a 401."""
    issued_at = provider_time(response)
    try:
        return MOMENT.validate_python(reply.get("expiresAt")) - issued_at if issued_at else None
    except ValidationError:
        return None
