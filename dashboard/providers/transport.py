"""HTTP to a provider. A read is retried; a call that changes something only if it provably did not."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, TypeVar

import requests
import tenacity
from pydantic import TypeAdapter, ValidationError

from dashboard.core.addresses import is_loopback
from dashboard.providers import messages
from dashboard.providers.arrays import JsonArray, repair_json
from dashboard.providers.errors import ProviderError, RateLimited, Rejected, Unanswered, Unreachable
from dashboard.providers.failures import Classifier, Fields
from dashboard.providers.metering import Meter, MeteredAdapter

T = TypeVar("T")
Headers = Mapping[str, str]

CONNECT_SECONDS = 5.0
REPLY_SECONDS = 30.0
LATEST_START_SECONDS = 45.0
"""With REPLY_SECONDS, it ends a change before the ledger gives it up as unknown."""
TRIES = 4
BACKOFF_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 10.0
"""A call that is asked to wait for longer fails, and its caller comes back later."""


class RateLimiter(Protocol):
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
    """Of replies as they arrive: with their headers, and before decompression."""
    waited: float = 0
    """Seconds, for the request budget."""

    def add_bytes(self, count: int) -> None:
        self.bytes += count


class Transport:
    def __init__(
        self,
        label: str,
        base_url: str,
        rate_limiter: RateLimiter,
        is_own_error: Callable[[int, Fields], bool],
    ) -> None:
        self.label = label
        self.base_url = base_url
        self.rate_limiter = rate_limiter
        self.cost = Cost()
        self.on_outcome: Callable[[CallOutcome], None] = lambda outcome: None
        """Told once of each request. A list counts when it has been read to its end."""
        self.session = requests.Session()
        self.session.trust_env = not is_loopback(base_url)
        self.session.auth = lambda request: request  # Or a .netrc entry would replace our Authorization.
        self.session.headers.update({"Accept": "application/json", "User-Agent": "hookwatch"})
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, MeteredAdapter())
        self._classifier = Classifier(label, base_url, is_own_error)
        self._latest_start = math.inf

    def get(self, path: str, headers: Headers, params: Headers | None = None) -> requests.Response:
        """Fetch one thing."""
        return _retry(_worth_reading_again)(self._exchange, "GET", path, headers, params=params)

    def rows(self, path: str, headers: Headers, params: Headers | None = None) -> Iterator[Any]:
        """Open a JSON array, to be streamed."""
        opened = _retry(_worth_reading_again)(self._send, "GET", path, headers, params=params, stream=True)
        return self._stream(*opened)

    def post(
        self, path: str, headers: Headers, body: object = None, *, changes: bool = True
    ) -> requests.Response:
        """`changes` is false for a sign-in, which does no harm if it is carried out twice."""
        with self.one_change():
            return _retry(_worth_sending_again)(self._exchange, "POST", path, headers, changes, json=body)

    @contextmanager
    def one_change(self) -> Iterator[None]:
        """Puts one deadline on a change and all that it needs: sign-ins, pauses and second tries."""
        outer = self._latest_start
        self._latest_start = min(outer, time.monotonic() + LATEST_START_SECONDS)
        try:
            yield
        finally:
            self._latest_start = outer

    def parse(self, response: requests.Response, shape: TypeAdapter[T]) -> T:
        try:
            return shape.validate_json(repair_json(response.content))
        except ValidationError:  # Its text quotes the body, which may hold a secret.
            raise Unanswered(messages.unreadable_reply(self.label)) from None

    def _exchange(
        self, method: str, path: str, headers: Headers, changes: bool = False, **options: Any
    ) -> requests.Response:
        response, _ = self._send(method, path, headers, changes, **options)
        self.on_outcome(CallOutcome.OK)
        return response

    def _send(
        self, method: str, path: str, headers: Headers, changes: bool = False, **options: Any
    ) -> tuple[requests.Response, Meter]:
        asked_at = time.monotonic()
        try:
            self.rate_limiter.wait()
        finally:
            self.cost.waited += time.monotonic() - asked_at
        if time.monotonic() > self._latest_start:
            raise Unreachable(messages.waited_too_long(self.label))
        self.cost.requests += 1
        meter = Meter(REPLY_SECONDS, self.cost.add_bytes)
        try:
            with meter.watching():
                response = self.session.request(
                    method,
                    self.base_url + path,
                    headers=headers,
                    timeout=(CONNECT_SECONDS, REPLY_SECONDS),
                    allow_redirects=False,
                    **options,
                )
            if response.status_code < 300:
                return response, meter
            error = self._classifier.status_error(response, changes=changes)
        except requests.RequestException as failure:
            error = self._classifier.network_error(failure, meter)
        if error.seconds:
            self.rate_limiter.pause(error.seconds)
        raise self._counted(error)

    def _counted(self, error: ProviderError) -> ProviderError:
        self.on_outcome(OUTCOMES[type(error)])
        return error

    def _stream(self, response: requests.Response, meter: Meter) -> Iterator[Any]:
        meter.allow_a_long_body()
        try:
            with response:
                if response.status_code != requests.codes.no_content:
                    yield from JsonArray(response, self.label)
        except Unanswered as error:
            too_slow = Unanswered(messages.list_too_slow(self.label))
            raise self._counted(too_slow if meter.timed_out else error) from None
        self.on_outcome(CallOutcome.OK)


def _retry(worthwhile: Callable[[BaseException], bool]) -> tenacity.Retrying:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(worthwhile),
        stop=tenacity.stop_after_attempt(TRIES) | tenacity.stop_after_delay(REPLY_SECONDS),
        wait=tenacity.wait_random_exponential(multiplier=BACKOFF_SECONDS),
        reraise=True,
    )


def _worth_sending_again(error: BaseException) -> bool:
    return isinstance(error, RateLimited) and error.seconds <= LONGEST_PAUSE_SECONDS


def _worth_reading_again(error: BaseException) -> bool:
    not_connected = isinstance(error, Unreachable) and error.status is None
    return not_connected or isinstance(error, Unanswered) or _worth_sending_again(error)
