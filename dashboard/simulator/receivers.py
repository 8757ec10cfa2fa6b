"""Stand-ins for the user's app, which verify and dedupe, and can be broken and fixed."""

import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlencode

from dashboard.simulator.clock import SimClock
from dashboard.simulator.sending import AttemptResult, post
from dashboard.simulator.signing import DELIVERY_ID, SignedRequest, is_signed_with, is_timely

FailureMode = int | str
NETWORK_FAILURES = ("timeout", "refused", "dns", "tls", "reset")


@dataclass(frozen=True, slots=True)
class Received:
    headers: Mapping[str, str]
    body: bytes
    accepted: bool

    @property
    def delivery_id(self) -> str:
        return self.headers.get(DELIVERY_ID) or str(json.loads(self.body)["event_delivery_id"])


@dataclass(frozen=True, slots=True)
class Handled:
    """A verified request, which a receiver processed or dropped as a duplicate."""

    key: str
    event_type: str
    body: bytes
    at: datetime
    duplicate: bool
    repeat: bool
    """It had processed the same event before. Unless this is a duplicate, the work was done twice."""

    @property
    def outcome(self) -> str:
        return "duplicate" if self.duplicate else "processed_twice" if self.repeat else "processed"


class Receiver:
    def __init__(self, name: str, url: str, clock: SimClock, *, wire: bool, record: bool) -> None:
        self.name = name
        self.url = url
        self.wire = wire
        self.secret: str | None = None
        self.only: str | None = None
        """The event types that it fails for, as a pattern such as `settlement.*`. None means all."""
        self.received: list[Received] = []
        self.handled: list[Handled] = []
        self.checks_time = True
        """Whether it refuses a timestamp that is too far from the simulator's clock."""
        self._secret_file: Path | None = None
        self._clock = clock
        self._keys: set[str] = set()
        self._events: set[tuple[str, bytes]] = set()
        self._replies_to_lose = 0
        self._record = record
        self._mode: FailureMode | None = None
        self._grace = 0
        self._lock = threading.Lock()

    @property
    def failing(self) -> FailureMode | None:
        return None if self._grace else self._mode

    @property
    def processed(self) -> list[Handled]:
        return [each for each in self.handled if not each.duplicate]

    @property
    def duplicates(self) -> list[Handled]:
        return [each for each in self.handled if each.duplicate]

    def remember(self, key: str, event_type: str, body: bytes) -> None:
        """Count an event as processed, without a line in `handled`."""
        self._keys.add(key)
        self._events.add((event_type, body))

    def reload_from(self, secret_file: Path) -> None:
        """Read the secret from this file before each request. While it is missing or empty, keep the last one."""
        self._secret_file = secret_file

    def lose_replies(self, times: int = 1) -> None:
        """Do the work for the next `times` good requests, and close the connection without an answer."""
        with self._lock:
            self._replies_to_lose = times

    def fail(self, mode: FailureMode = 503, *, error: str | None = None, only: str | None = None) -> None:
        """Fail with an HTTP status, one of NETWORK_FAILURES, or exactly the text in `error`."""
        self.fail_after(0, mode if error is None else error, only=only)

    def fail_after(self, n: int, mode: FailureMode = 503, *, only: str | None = None) -> None:
        """Accept `n` more requests, then fail."""
        with self._lock:
            self._mode, self._grace, self.only = mode, n, only

    def mend(self) -> None:
        with self._lock:
            self._mode, self._grace, self.only = None, 0, None

    def deliver(self, message: SignedRequest, event_type: str, timeout: float) -> AttemptResult:
        """The provider's side of one attempt. A network failure is reported at once, with no real wait."""
        mode = self._mode_for(event_type)
        if not isinstance(mode, str):
            # Ishtaran's request names no event type. A real app looks it up; a stand-in is told.
            url = f"{self.url}?{urlencode({'eventType': event_type})}"
            if self.wire:
                return post(url, message, timeout)
            status = self.answer(message, event_type)
            return AttemptResult(status) if status else AttemptResult(failure="reset")
        if mode in ("timeout", "reset"):
            # Unlike the other network failures, these come after the request has arrived.
            self.answer(message, event_type)
        return AttemptResult(failure=mode)

    def answer(self, message: SignedRequest, event_type: str) -> int | None:
        """The app's side: the HTTP status for one request, or None if the reply is lost."""
        with self._lock:
            status = self._judge(message, event_type)
            accepted = AttemptResult(status).accepted
            if self._record:
                self.received.append(Received(message.headers, message.body, accepted))
            if not accepted:
                return status
            self._grace = max(self._grace - 1, 0)
            self._handle(message.dedupe_key, event_type, message.body, self._clock.now())
            if self._replies_to_lose:
                self._replies_to_lose -= 1
                return None
            return status

    def _handle(self, key: str, event_type: str, body: bytes, at: datetime) -> None:
        duplicate, repeat = key in self._keys, (event_type, body) in self._events
        self.handled.append(Handled(key, event_type, body, at, duplicate, repeat))
        self.remember(key, event_type, body)

    def _mode_for(self, event_type: str) -> FailureMode | None:
        return self.failing if fnmatchcase(event_type, self.only or "*") else None

    def _judge(self, message: SignedRequest, event_type: str) -> int:
        if (mode := self._mode_for(event_type)) is not None:
            return mode if isinstance(mode, int) else 503
        if self._secret_file and self._secret_file.exists():
            self.secret = self._secret_file.read_text().strip() or self.secret
        if not self.secret:
            return 200
        timely = not self.checks_time or is_timely(message, self._clock.now())
        return 200 if timely and is_signed_with(self.secret, message) else 401
