"""Signs webhook requests in each provider's format, and checks them."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass

SIGNATURE = "X-Webhook-Signature"
TIMESTAMP = "X-Webhook-Timestamp"
DELIVERY_ID = "X-Webhook-Delivery-Id"
CORRELATION_ID = "X-Correlation-Id"


@dataclass(frozen=True, slots=True)
class SignedRequest:
    headers: Mapping[str, str]
    body: bytes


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
    timestamp, signature = message.headers.get(TIMESTAMP, ""), message.headers.get(SIGNATURE, "")
    if signature.startswith("t="):
        timestamp, _, signature = signature.removeprefix("t=").partition(",v1=")
    return hmac.compare_digest(signature.encode(), digest(secret, timestamp, message.body).encode())
