"""ARi's routes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import requests

from dashboard.providers.ari import facts, messages, shapes
from dashboard.providers.ari.profile import PROFILE
from dashboard.providers.errors import NotDone, Rejected, SignInRefused, Unanswered
from dashboard.providers.failures import Fields, provider_time
from dashboard.providers.messages import no_api, with_code
from dashboard.providers.payloads import PayloadField
from dashboard.providers.protocol import Provider, Schema
from dashboard.providers.signatures import OneHeader
from dashboard.providers.transport import Headers
from dashboard.providers.values import (
    EventLabel,
    IssuedSecret,
    PayloadFacts,
    RawEndpoints,
    RemoteEndpoint,
    Unreadable,
)
from dashboard.providers.wire import ANYTHING, read_row

WEBHOOKS = "/api/v1/webhooks"
KEY_PROBLEMS = {
    401: (SignInRefused, messages.key_refused()),
    403: (Rejected, messages.key_lacks_scope()),
}


class Ari(Provider):
    profile = PROFILE
    scheme = OneHeader(oldest=300, newest=60)
    schema = Schema(endpoint_fields=frozenset(shapes.WebhookJson.__annotations__))

    @staticmethod
    def is_own_error(status: int, fields: Fields) -> bool:
        """The key is judged by ARi's gateway, so a 401 counts in any JSON."""
        return "error_code" in fields or "detail" in fields or (status == 401 and bool(fields))

    @staticmethod
    def read_label(headers: Headers, body: bytes) -> EventLabel:
        return shapes.label(body, headers.get("x-correlation-id", ""))

    @staticmethod
    def read_facts(event_type: str, fields: Sequence[PayloadField]) -> PayloadFacts:
        return facts.of_event(event_type, fields)

    @staticmethod
    def label_headers(delivery_id: str, correlation_id: str | None) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        # The stored id was not signed, and may hold what a header cannot.
        if correlation_id and correlation_id.isascii():
            headers["X-Correlation-Id"] = correlation_id
        return headers

    def check(self) -> list[RemoteEndpoint | Unreadable]:
        try:
            return list(self.list_endpoints())
        except Rejected as error:
            if error.status == 403:
                raise
            reason = no_api(self.profile.label, self.credentials.base_url, error.status)
            raise NotDone(with_code(reason, error.code)) from None

    def raw_endpoints(self) -> RawEndpoints:
        response = self._with_key(lambda headers: self.http.get(WEBHOOKS, headers))
        reply = (
            [] if response.status_code == requests.codes.no_content else self.http.parse(response, ANYTHING)
        )
        if (rows := shapes.rows_in(reply)) is None:
            raise Unanswered(shapes.wrong_shape(reply))
        fields = reply if isinstance(reply, dict) else {}
        return RawEndpoints(rows, beside=[name for name, value in fields.items() if value is not rows])

    def read_endpoint(self, raw: Any) -> RemoteEndpoint | Unreadable:
        return read_row(shapes.webhook, raw)

    def register(self, url: str, event_types: Sequence[str], idempotency_key: str) -> IssuedSecret:
        body, once = {"url": url, "events": list(event_types)}, {"Idempotency-Key": idempotency_key}
        response = self._with_key(lambda headers: self.http.post(WEBHOOKS, {**headers, **once}, body))
        reply = self.http.parse(response, shapes.CREATED)
        return IssuedSecret(reply["webhook_id"], reply["signing_secret"], provider_time(response))

    def rotate_secret(self, endpoint_id: str) -> IssuedSecret:
        response = self._act(endpoint_id, "rotate-secret")
        reply = self.http.parse(response, shapes.ROTATED)
        return IssuedSecret(endpoint_id, reply["signing_secret"], provider_time(response))

    def reactivate(self, endpoint_id: str) -> None:
        self._require_json_or_nothing(self._act(endpoint_id, "reactivate"))

    def _act(self, endpoint_id: str, verb: str) -> requests.Response:
        return self._with_key(lambda headers: self.http.post(f"{WEBHOOKS}/{endpoint_id}/{verb}", headers))

    def _with_key(self, call: Callable[[Headers], requests.Response]) -> requests.Response:
        key = self.credentials.password.strip()
        if not re.fullmatch(r"[!-~]+", key):
            raise NotDone(messages.key_malformed())
        with self.tokens.trying_password():
            try:
                return call({"Ocp-Apim-Subscription-Key": key})
            except Rejected as error:
                if error.status not in KEY_PROBLEMS:
                    raise
                kind, message = KEY_PROBLEMS[error.status]
                raise kind(with_code(message, error.code), error.status, code=error.code) from None
