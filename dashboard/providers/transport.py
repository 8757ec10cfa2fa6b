"""HTTP to a provider. A read is retried; a call that changes something only if it provably did not."""

import ssl
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol, TypeVar

import requests
import tenacity
import urllib3
from pydantic import TypeAdapter, ValidationError
from werkzeug.http import parse_date

from dashboard.core.addresses import is_loopback
from dashboard.core.text import clip, one_line
from dashboard.providers.arrays import JsonArray, mend
from dashboard.providers.errors import ProviderError, RateLimited, Rejected, Unanswered, Unreachable

T = TypeVar("T")
Headers = Mapping[str, str]

CONNECT_SECONDS = 5.0
REPLY_SECONDS = 30.0
TRIES = 4
BACKOFF_SECONDS = 0.25
MAX_PAUSE_SECONDS = 3600.0


class Gate(Protocol):
    """The connection's request budget."""

    def wait(self) -> None:
        """Returns when one request may be sent."""

    def pause(self, seconds: float) -> None:
        """Let no request through for this long."""


class CallOutcome(StrEnum):
    OK = "ok"
    REJECTED = "rejected"
    RATE_LIMITED = "rate_limited"
    UNREACHABLE = "unreachable"
    UNANSWERED = "unanswered"


OUTCOMES: dict[type[ProviderError], CallOutcome] = {
    Rejected: CallOutcome.REJECTED,
    RateLimited: CallOutcome.RATE_LIMITED,
    Unreachable: CallOutcome.UNREACHABLE,
    Unanswered: CallOutcome.UNANSWERED,
}


@dataclass
class Cost:
    requests: int = 0
    bytes: int = 0

    def add_bytes(self, count: int) -> None:
        self.bytes += count


def provider_time(response: requests.Response) -> datetime | None:
    return parse_date(response.headers.get("Date"))


class Transport:
    def __init__(self, label: str, base_url: str, gate: Gate) -> None:
        self.label = label
        self.base_url = base_url
        self.gate = gate
        self.cost = Cost()
        self.on_outcome: Callable[[CallOutcome], None] = lambda outcome: None
        """Told once of each request. A list counts when it has been read to its end."""
        self.session = requests.Session()
        self.session.trust_env = not is_loopback(base_url)
        self.session.auth = lambda request: request  # Or a .netrc entry would replace our Authorization.
        self.session.headers.update({"Accept": "application/json", "User-Agent": "hookwatch"})

    def get(self, path: str, headers: Headers, params: Headers | None = None) -> requests.Response:
        """Fetch one thing."""
        return self._read(lambda: self._send("GET", path, headers, params=params))

    def rows(self, path: str, headers: Headers, params: Headers | None = None) -> Iterator[Any]:
        """Open a JSON array, to be streamed."""
        return self._stream(self._read(lambda: self._send("GET", path, headers, params=params, stream=True)))

    def post(self, path: str, headers: Headers, body: object = None) -> requests.Response:
        return _retry(RateLimited)(lambda: self._send("POST", path, headers, json=body))

    def parse(self, response: requests.Response, shape: TypeAdapter[T]) -> T:
        try:
            return shape.validate_json(mend(response.content))
        except ValidationError:  # Its text quotes the body, which may hold a secret.
            raise Unanswered(f"{self.label} sent a reply that could not be read.") from None

    def _read(self, send: Callable[[], requests.Response]) -> requests.Response:
        return _retry(RateLimited, Unreachable, Unanswered)(send)

    def _send(self, method: str, path: str, headers: Headers, **options: Any) -> requests.Response:
        self.gate.wait()
        self.cost.requests += 1
        try:
            response = self.session.request(
                method,
                self.base_url + path,
                headers=headers,
                timeout=(CONNECT_SECONDS, REPLY_SECONDS),
                allow_redirects=False,
                **options,
            )
            if response.status_code >= 300 or not options.get("stream"):
                self.cost.bytes += len(response.content)
        except requests.RequestException as error:
            raise self._counted(self._network_error(error)) from None
        if response.status_code >= 300:
            raise self._counted(self._status_error(response))
        if not options.get("stream"):
            self.on_outcome(CallOutcome.OK)
        return response

    def _counted(self, error: ProviderError) -> ProviderError:
        self.on_outcome(OUTCOMES[type(error)])
        return error

    def _stream(self, response: requests.Response) -> Iterator[Any]:
        try:
            yield from JsonArray(response, self.label, self.cost.add_bytes)
        except Unanswered as error:
            raise self._counted(error) from None
        self.on_outcome(CallOutcome.OK)

    def _network_error(self, error: requests.RequestException) -> ProviderError:
        reason = getattr(error.args[0], "reason", None) if error.args else None
        where = f"{self.label} at {self.base_url}"
        if isinstance(reason, urllib3.exceptions.ProxyError):
            # urllib3 also blames the proxy for a reply that was lost after the request had gone through.
            reason = reason.original_error
            if str(reason).startswith("Tunnel connection failed"):
                return Unreachable(f"Could not reach {where}: the proxy refused.")
        if isinstance(reason, urllib3.exceptions.NameResolutionError):
            return Unreachable(f"Could not reach {where}: the address does not resolve.")
        if isinstance(reason, urllib3.exceptions.ConnectTimeoutError):
            return Unreachable(f"Could not reach {where}: nothing answers at that address.")
        if reason and reason.args and isinstance(reason.args[0], ssl.SSLCertVerificationError):
            return Unreachable(f"Could not reach {where}: its TLS certificate is not trusted.")
        if isinstance(error, requests.Timeout):
            return Unanswered(f"{self.label} did not answer within {REPLY_SECONDS:g} s.")
        return Unanswered(f"The connection to {where} broke before its reply was complete.")

    def _status_error(self, response: requests.Response) -> ProviderError:
        status = response.status_code
        if status == 429:
            seconds = _retry_after(response)
            self.gate.pause(seconds)
            return RateLimited(
                f"{self.label} is limiting requests, and asked for a pause of {seconds:g} s.",
                status,
                seconds=seconds,
            )
        if status < 400:
            return Unanswered(f"{self.label} answered with a redirect ({status}). Check the address.", status)
        if status >= 500:
            return Unanswered(f"{self.label} had an error of its own ({status}).", status)
        return Rejected(f"{self.label} refused the call ({status}){_detail(response)}", status)


def _retry(*errors: type[Exception]) -> tenacity.Retrying:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(errors),
        stop=tenacity.stop_after_attempt(TRIES) | tenacity.stop_after_delay(REPLY_SECONDS),
        wait=tenacity.wait_random_exponential(multiplier=BACKOFF_SECONDS),
        reraise=True,
    )


def _retry_after(response: requests.Response) -> float:
    text = response.headers.get("Retry-After", "").strip()
    return min(float(text), MAX_PAUSE_SECONDS) if text.isdecimal() else 1.0


def _detail(response: requests.Response) -> str:
    if response.status_code == 403:
        return ": the account lacks the permission."
    try:
        return f": {clip(one_line(response.json()['detail']), 300)}"
    except (ValueError, KeyError, TypeError):
        return "."
