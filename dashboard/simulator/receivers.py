"""Stand-ins for the user's app, which can be broken and mended."""

import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass

from dashboard.simulator.courier import Outcome, post
from dashboard.simulator.signing import DELIVERY_ID, Message, is_signed_with

FailureMode = int | str
NETWORK_FAILURES = ("timeout", "refused", "dns", "tls")


@dataclass(frozen=True, slots=True)
class Received:
    headers: Mapping[str, str]
    body: bytes
    accepted: bool

    @property
    def delivery_id(self) -> str:
        return self.headers.get(DELIVERY_ID) or str(json.loads(self.body)["event_delivery_id"])


class Receiver:
    def __init__(self, name: str, url: str, *, wire: bool, record: bool) -> None:
        self.name = name
        self.url = url
        self.wire = wire
        self.secret: str | None = None
        self.received: list[Received] = []
        self._record = record
        self._mode: FailureMode | None = None
        self._grace = 0
        self._lock = threading.Lock()

    @property
    def failing(self) -> FailureMode | None:
        return None if self._grace else self._mode

    def fail(self, mode: FailureMode = 503, *, error: str | None = None) -> None:
        """Fail with an HTTP status, one of NETWORK_FAILURES, or exactly the text in `error`."""
        self.fail_after(0, mode if error is None else error)

    def fail_after(self, n: int, mode: FailureMode = 503) -> None:
        """Accept `n` more requests, then fail."""
        with self._lock:
            self._mode, self._grace = mode, n

    def mend(self) -> None:
        with self._lock:
            self._mode, self._grace = None, 0

    def deliver(self, message: Message, timeout: float) -> Outcome:
        """The provider's side of one attempt. A network failure is reported at once, with no real wait."""
        mode = self.failing
        if not isinstance(mode, str):
            return post(self.url, message, timeout) if self.wire else Outcome(self.answer(message))
        if mode == "timeout":
            # Unlike the other network failures, a request that times out has arrived.
            self.answer(message)
        return Outcome(failure=mode)

    def answer(self, message: Message) -> int:
        """The app's side: the HTTP status for one request."""
        with self._lock:
            status = self._judge(message)
            accepted = Outcome(status).accepted
            if accepted and self._grace:
                self._grace -= 1
            if self._record:
                self.received.append(Received(message.headers, message.body, accepted))
            return status

    def _judge(self, message: Message) -> int:
        if (mode := self.failing) is not None:
            return mode if isinstance(mode, int) else 503
        return 401 if self.secret and not is_signed_with(self.secret, message) else 200
