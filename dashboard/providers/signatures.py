"""How the providers sign a request: HMAC-SHA256 over the timestamp, a dot and the raw body."""

import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from dashboard.core.errors import UserError
from dashboard.providers import messages

SIGNATURE = "X-Webhook-Signature"
TIMESTAMP = "X-Webhook-Timestamp"


class Unverified(UserError):
    """The message is one of a fixed few, and quotes nothing from the request."""


class WrongSignature(Unverified):
    pass


def signature_of(secret: str, timestamp: str, body: bytes) -> str:
    return hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()


class SignatureClaim(NamedTuple):
    """What a request's headers say. Either part may be empty."""

    timestamp: str
    signatures: list[str]


@dataclass(frozen=True)
class Scheme:
    oldest: int
    """How many seconds old a timestamp may be."""
    newest: int
    """How many seconds ahead it may be."""

    def claim(self, headers: Mapping[str, str]) -> SignatureClaim:
        """`headers` answers to names in lower case."""
        raise NotImplementedError

    def headers(self, timestamp: str, signature: str) -> dict[str, str]:
        """Writes what `claim` reads."""
        raise NotImplementedError

    def is_timely(self, timestamp: int, now: datetime) -> bool:
        return -self.newest <= int(now.timestamp()) - timestamp <= self.oldest

    def verify(
        self, secrets: Iterable[str], headers: Mapping[str, str], body: bytes, now: datetime
    ) -> datetime:
        """When the request was signed, by the provider's clock. Raises `Unverified`."""
        timestamp, signatures = self.claim(headers)
        if not (signatures and re.fullmatch(r"[0-9]{1,18}", timestamp)):
            raise Unverified(messages.signature_missing())
        expected = [signature_of(secret, timestamp, body).encode() for secret in secrets]
        given = [signature.lower().encode(errors="replace") for signature in signatures]
        if not any(hmac.compare_digest(ours, theirs) for ours in expected for theirs in given):
            raise WrongSignature(messages.signature_wrong())
        if not self.is_timely(int(timestamp), now):
            raise Unverified(messages.timestamp_too_far())
        return datetime.fromtimestamp(int(timestamp), UTC)


class TwoHeaders(Scheme):
    """The signature and the timestamp each have a header."""

    def claim(self, headers: Mapping[str, str]) -> SignatureClaim:
        signature = headers.get(SIGNATURE.lower(), "").strip()
        return SignatureClaim(headers.get(TIMESTAMP.lower(), "").strip(), [signature] if signature else [])

    def headers(self, timestamp: str, signature: str) -> dict[str, str]:
        return {SIGNATURE: signature, TIMESTAMP: timestamp}


class OneHeader(Scheme):
    """`t=<timestamp>,v1=<signature>`."""

    def claim(self, headers: Mapping[str, str]) -> SignatureClaim:
        parts = [part.strip().partition("=") for part in headers.get(SIGNATURE.lower(), "").split(",")]
        timestamp = next((value for name, _, value in parts if name == "t"), "")
        return SignatureClaim(timestamp, [value for name, _, value in parts if name == "v1" and value])

    def headers(self, timestamp: str, signature: str) -> dict[str, str]:
        return {SIGNATURE: f"t={timestamp},v1={signature}"}
