"""Pigeon, a made-up provider that shares none of Ishtaran's rules. docs/development.md starts from it."""

import re
from datetime import datetime, timedelta
from zlib import crc32

from pydantic import BaseModel, TypeAdapter

from dashboard.core.i18n import _, lazy_gettext
from dashboard.core.messages import message
from dashboard.providers import payloads
from dashboard.providers.delivery_errors import NetworkFailure
from dashboard.providers.errors import Rejected, SignInRefused
from dashboard.providers.failures import provider_time
from dashboard.providers.ids import IdFormat
from dashboard.providers.profile import Capability, Profile
from dashboard.providers.protocol import Provider, Schema
from dashboard.providers.retry_schedule import RetrySchedule
from dashboard.providers.signatures import OneHeader
from dashboard.providers.values import (
    DeliveryStatus,
    EndpointStatus,
    EventLabel,
    IssuedSecret,
    ListedDelivery,
    RawEndpoints,
    RemoteDelivery,
    RemoteEndpoint,
)
from dashboard.providers.wire import ANYTHING, Id, Moment, Secret, read_row

STATUSES = {
    "queued": DeliveryStatus.PENDING,
    "circling": DeliveryStatus.RETRYING,
    "landed": DeliveryStatus.DELIVERED,
    "lost": DeliveryStatus.DEAD_LETTER,
}
STATES = {status: state for state, status in STATUSES.items()}
ERROR_NUMBERS = {"410": NetworkFailure.TIMEOUT, "411": NetworkFailure.DNS}


class PigeonIds(IdFormat):
    whole = r"msg_[A-Za-z0-9]{16}"
    start = r"msg_[A-Za-z0-9]{8,15}"
    short_length = 12


def read_error(text):
    """Its texts start with a number of its own, which is not an HTTP status."""
    if answered := re.fullmatch(r"412 loft said (\d{3})", text):
        return int(answered[1])
    return ERROR_NUMBERS.get(text[:3])


@message("pigeon.token_refused")
def token_refused() -> str:
    return _("Pigeon refused the token.")


class Loft(BaseModel):
    id: Id
    url: str
    created: Moment


class Flight(BaseModel):
    id: Id
    loft: Id
    topic: str
    state: str
    tries: int
    created: Moment
    tried: datetime | None
    due: datetime | None
    error: str | None
    copy_of: Id | None


class Created(BaseModel):
    id: Id


class Issued(Created):
    secret: Secret


class Pigeon(Provider):
    profile = Profile(
        label="Pigeon",
        capabilities=frozenset({Capability.HISTORY, Capability.REDELIVER}),
        ids=PigeonIds(),
        retries=RetrySchedule(
            waits=[timedelta(seconds=20), timedelta(hours=5), timedelta(hours=3)],
            jitter=0,
            max_attempts=4,
            span=timedelta(hours=9),
        ),
        longest_attempt=timedelta(seconds=10),
        read_error=read_error,
        variables={"base_url": "PIGEON_URL", "password": "PIGEON_TOKEN"},
        sandbox_url="https://pigeon.example.com",
        password_label=lazy_gettext("Token"),
        advice=lazy_gettext("Give Hookwatch a token of its own."),
    )
    scheme = OneHeader(oldest=120, newest=30)
    schema = Schema(frozenset(Loft.model_fields), frozenset(Flight.model_fields), status_field="state")

    @staticmethod
    def is_own_error(status, fields):
        return "code" in fields

    @staticmethod
    def read_label(headers, body):
        envelope = payloads.top_level(body)
        return EventLabel(envelope["id"], signed=True, event_type=envelope["topic"])

    def check(self):
        return list(self.list_endpoints())

    def raw_endpoints(self):
        return RawEndpoints(self._call(self.http.rows, "/webhooks"))

    def read_endpoint(self, raw):
        return read_row(_endpoint, raw)

    def register(self, url, event_types, idempotency_key):
        return self._issued(self._call(self.http.post, "/webhooks", {"url": url}))

    def rotate_secret(self, endpoint_id):
        return self._issued(self._call(self.http.post, f"/webhooks/{endpoint_id}/rotate-secret"))

    def list_deliveries(self, endpoint_id, *, event_type=None, status=None):
        wanted = {"topic": event_type, "state": status and STATES.get(status, status)}
        return map(_listed, self._call(self.http.rows, f"/webhooks/{endpoint_id}/flights", wanted))

    def read_delivery(self, listed):
        return read_row(_delivery, listed.raw, listed.digest)

    def get_delivery(self, delivery_id):
        response = self._call(self.http.get, f"/flights/{delivery_id}")
        return self.read_delivery(_listed(self.http.parse(response, ANYTHING)))

    def redeliver(self, delivery_id):
        response = self._call(self.http.post, f"/flights/{delivery_id}/redeliver")
        return self.http.parse(response, TypeAdapter(Created)).id

    def _issued(self, response):
        reply = self.http.parse(response, TypeAdapter(Issued))
        return IssuedSecret(reply.id, reply.secret, provider_time(response))

    def _call(self, send, path, *more):
        with self.tokens.trying_password():
            try:
                return send(path, {"Pigeon-Token": self.credentials.password}, *more)
            except Rejected as error:
                if error.status == 401:
                    raise SignInRefused(token_refused(), 401) from None
                raise


def _endpoint(raw):
    loft = Loft.model_validate(raw)
    return RemoteEndpoint(loft.id, loft.url, EndpointStatus.ACTIVE, loft.created)


def _listed(raw):
    return ListedDelivery(raw["id"], crc32(repr(raw).encode()), raw)


def _delivery(raw, digest):
    flight = Flight.model_validate(raw)
    return RemoteDelivery(
        id=flight.id,
        endpoint_id=flight.loft,
        event_type=flight.topic,
        status=STATUSES.get(flight.state, DeliveryStatus.UNKNOWN),
        attempt_count=flight.tries,
        max_attempts=Pigeon.profile.retries.max_attempts,
        created_at=flight.created,
        last_attempt_at=flight.tried,
        next_attempt_at=flight.due,
        last_error=flight.error,
        redelivered_from=flight.copy_of,
        digest=digest,
    )
