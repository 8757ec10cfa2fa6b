"""ARi's past week: two webhooks, one of which broke some hours ago and was suspended."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from dashboard.simulator.ari.events import EVENT_TYPES, Event, new_event
from dashboard.simulator.ari.service import Ari, Webhook
from dashboard.simulator.demo.history import PastRequest
from dashboard.simulator.demo.traffic import ARI_WEIGHTS

EVENTS_AN_HOUR = 5
SUSPENDED_FOR = timedelta(hours=11)
FAILED_FOR = timedelta(minutes=40)
"""Before the suspension."""


class AriPastWeek:
    def __init__(self, ari: Ari, began: datetime) -> None:
        self._ari = ari
        self._rng = ari.world.rng
        self._began, self._now = began, ari.world.clock.now()
        self._events = list(self._all_events())
        self.suspended_at = self._now - SUSPENDED_FOR
        broke_at = self.suspended_at - FAILED_FOR
        self._treasury = self._add_webhook(
            "treasury", ("transfer.completed", "transfer.failed"), 104, broke_at
        )
        self._add_webhook("pricing", ("fx.rate_changed", "trading.order_rejected"), 38)

    def suspend(self) -> None:
        """ARi gives no times, so only a watcher that looks before and after knows when this happened."""
        self._ari.suspend(self._treasury)

    def backfill(self, webhook: Webhook) -> Iterator[PastRequest]:
        """Make a new webhook a week old. Yields the requests that it would have got."""
        webhook.created_at = self._began
        for event in self._events:
            if event.type in webhook.events:
                at = event.at + timedelta(seconds=self._rng.uniform(0.05, 0.9))
                yield PastRequest(at, event.message(webhook.secret, int(at.timestamp()), self._rng))

    def _add_webhook(
        self, name: str, event_types: tuple[str, ...], age_days: int, broke_at: datetime | None = None
    ) -> Webhook:
        receiver, address = self._ari.world.add_host(name)
        webhook = self._ari.add_webhook(f"{address}/hooks/ari", event_types, receiver)
        webhook.created_at -= timedelta(days=age_days)
        for event in self._events:
            if event.type in event_types and event.at < (broke_at or self._now):
                receiver.remember(event.id, event.type, b"")
        if broke_at:
            receiver.fail(503)
        return webhook

    def _all_events(self) -> Iterator[Event]:
        at = self._began + timedelta(minutes=1)
        while at < self._now - timedelta(seconds=1):
            yield new_event(self._rng.choices(EVENT_TYPES, ARI_WEIGHTS)[0], at, self._rng)
            at += timedelta(hours=self._rng.expovariate(EVENTS_AN_HOUR))
