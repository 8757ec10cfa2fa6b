"""What ARi does: keeps webhooks, delivers the events they subscribe to, and suspends those that fail."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from dashboard.simulator.ari.events import EVENT_TYPES, Event, new_event
from dashboard.simulator.formats import new_hex
from dashboard.simulator.receivers import Receiver
from dashboard.simulator.web import ApiError
from dashboard.simulator.world import World, send

ACTIVE, SUSPENDED = "active", "suspended"
TIMEOUT_SECONDS = 35
MAX_ATTEMPTS = 10
FIRST_WAIT = timedelta(seconds=30)


def wait_after(failures: int) -> timedelta:
    return FIRST_WAIT * (1 << (failures - 1))


@dataclass(eq=False)
class Webhook:
    id: str
    url: str
    events: list[str]
    secret: str = field(repr=False)
    created_at: datetime
    receiver: Receiver | None
    status: str = ACTIVE
    consecutive_failures: int = 0
    overrides: dict[str, object] = field(default_factory=dict)
    """Merged over its JSON."""

    @property
    def active(self) -> bool:
        return self.status == ACTIVE


@dataclass(eq=False)
class Delivery:
    webhook: Webhook
    event: Event
    attempt_count: int = 0
    delivered: bool = False


class Ari:
    def __init__(self, world: World) -> None:
        self.world = world
        self.subscription_key = new_hex(world.rng, 32)
        self.can_manage = True
        self.list_under: str | None = None
        """Wraps the list of webhooks in an object, under this name."""
        self.beside_list: dict[str, object] = {}
        """The other fields of that object."""
        self.suspend_after = 10
        self.event_types = list(EVENT_TYPES)
        self._webhooks: dict[str, Webhook] = {}
        self._due: dict[Delivery, datetime] = {}

    def webhooks(self) -> list[Webhook]:
        return list(self._webhooks.values())

    def webhook(self, webhook_id: str) -> Webhook:
        if webhook := self._webhooks.get(webhook_id):
            return webhook
        raise ApiError(404, "NOT_FOUND", "Webhook not found.")

    def add_webhook(
        self,
        url: str = "https://treasury.example.com/hooks/ari",
        events: Iterable[str] = EVENT_TYPES,
        receiver: Receiver | None = None,
    ) -> Webhook:
        world = self.world
        with world.lock:
            webhook_id, secret = f"wh_{new_hex(world.rng, 32)}", self._new_secret()
            receiver = world.route(url, receiver, secret)
            webhook = Webhook(webhook_id, url, list(events), secret, world.clock.now(), receiver)
            self._webhooks[webhook_id] = webhook
            return webhook

    def remove(self, webhook: Webhook) -> None:
        del self._webhooks[webhook.id]

    def rotate(self, webhook: Webhook) -> str:
        webhook.secret = secret = self._new_secret()
        return secret

    def suspend(self, webhook: Webhook) -> None:
        """Its waiting retries are thrown away, as new events will be."""
        with self.world.lock:
            webhook.status = SUSPENDED
            for delivery in self._waiting_for(webhook):
                del self._due[delivery]

    def reactivate(self, webhook: Webhook) -> None:
        with self.world.lock:
            if webhook.status != SUSPENDED:
                raise ApiError(409, "INVALID_STATE", "Only a suspended webhook can be reactivated.")
            webhook.status, webhook.consecutive_failures = ACTIVE, 0

    def emit(self, event_type: str = "transfer.completed", **object_overrides: object) -> list[Delivery]:
        """One delivery for each active webhook that subscribes to the type."""
        with self.world.lock:
            event = new_event(event_type, self.world.clock.now(), self.world.rng, **object_overrides)
            subscribed = [hook for hook in self.webhooks() if hook.active and event_type in hook.events]
            deliveries = [Delivery(webhook, event) for webhook in subscribed]
            for delivery in deliveries:
                self._schedule(delivery, event.at)
            return deliveries

    def retry_now(self) -> None:
        with self.world.lock:
            for delivery in list(self._due):
                self._schedule(delivery, self.world.clock.now())

    def exhaust(self, webhook: Webhook) -> None:
        """Make the remaining attempts of every waiting delivery, without the waits."""
        for delivery in self._waiting_for(webhook):
            while delivery in self._due:
                self._attempt(delivery, early=True)

    def _new_secret(self) -> str:
        return f"whsec_{new_hex(self.world.rng, 48)}"

    def _waiting_for(self, webhook: Webhook) -> list[Delivery]:
        with self.world.lock:
            return [delivery for delivery in self._due if delivery.webhook is webhook]

    def _schedule(self, delivery: Delivery, due: datetime) -> None:
        self._due[delivery] = due
        self.world.dispatcher.at(due, delivery.webhook.id, partial(self._attempt, delivery))

    def _attempt(self, delivery: Delivery, early: bool = False) -> None:
        world, webhook = self.world, delivery.webhook
        with world.lock:
            now = world.clock.now()
            if delivery not in self._due or (self._due[delivery] > now and not early):
                return
            del self._due[delivery]
            message = delivery.event.message(webhook.secret, int(now.timestamp()), world.rng)
        outcome = send(webhook.url, webhook.receiver, message, delivery.event.type, TIMEOUT_SECONDS)
        with world.lock:
            self._record(delivery, outcome.accepted, now)

    def _record(self, delivery: Delivery, accepted: bool, at: datetime) -> None:
        webhook = delivery.webhook
        delivery.attempt_count += 1
        delivery.delivered = accepted
        webhook.consecutive_failures = 0 if accepted else webhook.consecutive_failures + 1
        if webhook.consecutive_failures >= self.suspend_after:
            self.suspend(webhook)
        if not accepted and webhook.active and delivery.attempt_count < MAX_ATTEMPTS:
            self._schedule(delivery, at + wait_after(delivery.attempt_count))
