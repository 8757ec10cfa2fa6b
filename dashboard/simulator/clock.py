"""A clock that can be frozen, sped up and moved forward."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta


class SimClock:
    """Runs at `speed` simulated seconds a real second; 0 freezes it."""

    def __init__(self, start: datetime | None = None, speed: float = 1.0) -> None:
        self._start = (start or datetime.now(UTC)).astimezone(UTC)
        self._started = time.monotonic()
        self._speed = speed
        self._lock = threading.Lock()
        self._watchers: list[Callable[[], None]] = []

    @property
    def speed(self) -> float:
        return self._speed

    def now(self) -> datetime:
        return self._start + timedelta(seconds=(time.monotonic() - self._started) * self._speed)

    def advance(self, seconds: float) -> None:
        with self._lock:
            self._start += timedelta(seconds=seconds)
        for watcher in self._watchers:
            watcher()

    def on_advance(self, watcher: Callable[[], None]) -> None:
        self._watchers.append(watcher)
