"""Signs webhook requests in each provider's format, and checks them."""

import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

SIGNATURE = "X-Webhook-Signature"
TIMESTAMP = "X-Webhook-Timestamp"
DELIVERY_ID = "X-Webhook-Delivery-Id"
CORRELATION_ID = "X-Correlation-Id"
TOLERANCE_SECONDS = 300
ARI_AHEAD_SECONDS = 60


@dataclass(frozen=True, slots=True)
class SignedRequest:
    headers: Mapping[str, str]
    body: bytes

    def envelope(self, name: str) -> str:
        """A field at the top of the body, or nothing."""
        try:
            return str(json.loads(self.body)[name])
        except (ValueError, LookupError, TypeError):
            return ""

    @property
    def dedupe_key(self) -> str:
        """What each provider tells receivers to dedupe on: Ishtaran's delivery id, or ARi's `event_id`."""
        return self.headers.get(DELIVERY_ID) or self.envelope("event_id") or digest("", "", self.body)


def digest(secret: str, timestamp: int | str, body: bytes) -> str:
    return hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def sign_ishtaran(secret: str, timestamp: int, body: bytes, delivery_id: str) -> SignedRequest:
    headers = {
        "Content-Type": "application/json; charset=utf-8",
        SIGNATURE: digest(secret, timestamp, body),
        TIMESTAMP: str(timestamp),
        DELIVERY_ID: delivery_id,
    }
    return SignedRequest(headers, body)


def sign_ari(secret: str, timestamp: int, body: bytes, correlation_id: str) -> SignedRequest:
    headers = {
        "Content-Type": "application/json",
        SIGNATURE: f"t={timestamp},v1={digest(secret, timestamp, body)}",
        CORRELATION_ID: correlation_id,
    }
    return SignedRequest(headers, body)


def is_signed_with(secret: str, message: SignedRequest) -> bool:
    timestamp, signature = _claim(message)
    return hmac.compare_digest(signature.encode(), digest(secret, timestamp, message.body).encode())


def is_timely(message: SignedRequest, now: datetime) -> bool:
    timestamp, _ = _claim(message)
    ahead = TOLERANCE_SECONDS if TIMESTAMP in message.headers else ARI_AHEAD_SECONDS
    return timestamp.isdecimal() and -ahead <= int(now.timestamp()) - int(timestamp) <= TOLERANCE_SECONDS


def _claim(message: SignedRequest) -> tuple[str, str]:
    timestamp, signature = message.headers.get(TIMESTAMP, ""), message.headers.get(SIGNATURE, "")
    if signature.startswith("t="):
        timestamp, _, signature = signature.removeprefix("t=").partition(",v1=")
    return timestamp, signature
