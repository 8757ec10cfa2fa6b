"""What Ishtaran does: keeps endpoints, turns events into deliveries and attempts them."""

from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from dashboard.simulator.formats import new_hex, new_uuid
from dashboard.simulator.ishtaran import retries
from dashboard.simulator.ishtaran.books import Books
from dashboard.simulator.ishtaran.deliveries import (
    INACTIVE,
    MAX_ATTEMPTS,
    UNFINISHED,
    WAITING,
    Delivery,
    DeliveryLog,
    Endpoint,
    Status,
)
from dashboard.simulator.ishtaran.member import Member
from dashboard.simulator.ishtaran.stories import Event
from dashboard.simulator.receivers import Receiver
from dashboard.simulator.sending import AttemptResult
from dashboard.simulator.signing import SignedRequest, sign_ishtaran
from dashboard.simulator.web import ApiError
from dashboard.simulator.world import World, send

USUAL_ATTEMPTS: dict[int, int] = {Status.DELIVERED: 1, Status.RETRYING: 1, Status.DEAD_LETTER: MAX_ATTEMPTS}
USUAL_ERROR = retries.error_text(AttemptResult(503), "")
DEAD_LETTER_AGE = timedelta(hours=5)


class Ishtaran(Member):
    def __init__(self, world: World) -> None:
        super().__init__(world.clock)
        self.world = world
        self.books = Books(world.rng)
        self.organization_id = self.books.organization_id
        self.created_at = world.clock.now() - timedelta(days=400)
        self.newest_first = False
        self.gzip = False
        self.list_delay: float = 0
        """Seconds from a delivery's creation until lists hold it. It can be read by id at once."""
        self.broken_filters: dict[str, Literal["ignored", "empty"]] = {}
        """What becomes of the `status` or `eventType` parameter of a list."""
        self._cap = slice(None)
        self.fan_out_micros = (1000, 4000)
        """The least and the most time between one endpoint's delivery of an event and the next one's."""
        self._endpoints: dict[str, Endpoint] = {}
        self._deliveries: dict[str, Delivery] = {}

    def endpoints(self) -> list[Endpoint]:
        return list(self._endpoints.values())

    def endpoint(self, endpoint_id: str) -> Endpoint:
        if endpoint := self._endpoints.get(endpoint_id.lower()):
            return endpoint
        raise ApiError(404, "NOT_FOUND", "WebhookEndpoint não encontrado.")

    def deliveries(self, endpoint: Endpoint | None = None) -> list[Delivery]:
        return list(endpoint.log.rows if endpoint else self._deliveries.values())

    def cap_list(self, rows: int | None, keep: Literal["newest", "oldest"] = "newest") -> None:
        """Every list of deliveries holds at most `rows` of those that match its filters. None lifts the cap."""
        self._cap = slice(-rows, None) if rows and keep == "newest" else slice(rows)

    def listed(self, endpoint: Endpoint, status: Status | None, event_type: str | None) -> list[Delivery]:
        candidates = endpoint.log.rows if status is None else endpoint.log.with_status(status)
        rows = [row for row in candidates if not row.hidden and event_type in (None, row.event_type)]
        if self.list_delay:
            latest = self.world.clock.now() - timedelta(seconds=self.list_delay)
            rows = [row for row in rows if row.created_at <= latest]
        rows = rows[self._cap]
        return rows[::-1] if self.newest_first else rows

    def delivery(self, delivery_id: str) -> Delivery:
        delivery = self._deliveries.get(delivery_id.lower())
        if delivery is None or delivery.hidden:
            raise ApiError(404, "NOT_FOUND", "WebhookDelivery não encontrada.")
        return delivery

    def add_endpoint(
        self, url: str = "https://shop.example.com/hooks", receiver: Receiver | None = None
    ) -> Endpoint:
        world = self.world
        with world.lock:
            secret = new_hex(world.rng, 64)
            receiver = world.route(url, receiver, secret)
            log = DeliveryLog(world.lock, self._schedule)
            endpoint = Endpoint(new_uuid(world.rng), url, secret, world.clock.now(), receiver, log)
            self._endpoints[endpoint.id] = endpoint
            return endpoint

    def rotate(self, endpoint: Endpoint) -> str:
        endpoint.secret = secret = new_hex(self.world.rng, 64)
        return secret

    def deactivate(self, endpoint: Endpoint) -> None:
        with self.world.lock:
            endpoint.status = INACTIVE
            for delivery in endpoint.log.with_status(*UNFINISHED):
                delivery.status, delivery.next_attempt_at = Status.CANCELLED, None

    def emit(self, event_type: str = "settlement.executed", **payload_overrides: object) -> list[Delivery]:
        with self.world.lock:
            return self.publish(self.books.record(event_type, self.world.clock.now(), payload_overrides))

    def publish(self, event: Event) -> list[Delivery]:
        """One pending delivery for each active endpoint."""
        deliveries = []
        created_at = event.at
        with self.world.lock:
            for endpoint in self.endpoints():
                if endpoint.active:
                    delivery = self.draft(endpoint, event.type, created_at)
                    delivery.event, delivery.next_attempt_at = event, event.at
                    deliveries.append(self.file(delivery))
                    created_at += timedelta(microseconds=self.world.rng.randint(*self.fan_out_micros))
        return deliveries

    def redeliver(self, delivery_id: str) -> Delivery:
        with self.world.lock:
            original = self.delivery(delivery_id)
            if original.status != Status.DEAD_LETTER:
                raise ApiError(409, "INVALID_STATE", "Somente entregas em DeadLetter podem ser reenviadas.")
            if not original.endpoint.active:
                raise ApiError(409, "WEBHOOK_ENDPOINT_INACTIVE", "O WebhookEndpoint está inativo.")
            delivery = self.draft(original.endpoint, original.event_type, self.world.clock.now())
            delivery.redelivered_from_id, delivery.next_attempt_at = original.id, delivery.created_at
            return self.file(delivery)

    def add_delivery(
        self,
        endpoint: Endpoint,
        event_type: str | None = "settlement.executed",
        status: int = Status.DEAD_LETTER,
        attempt_count: int | None = None,
        last_error: str | None = None,
        created_at: datetime | None = None,
        redelivered_from: Delivery | str | None = None,
    ) -> Delivery:
        """Plant history. Whatever is not given is made to fit the status."""
        now = self.world.clock.now()
        attempts = USUAL_ATTEMPTS.get(status, 0) if attempt_count is None else attempt_count
        age = retries.nominal_age(attempts)
        created_at = created_at or now - (DEAD_LETTER_AGE if status == Status.DEAD_LETTER else age)
        delivery = self.draft(endpoint, event_type, created_at)
        delivery.status, delivery.attempt_count, delivery.last_error = status, attempts, last_error
        if attempts:
            delivery.last_attempt_at = max(created_at, min(created_at + age, now))
            if last_error is None and status != Status.DELIVERED:
                delivery.last_error = USUAL_ERROR
        if status in WAITING:
            last = delivery.last_attempt_at
            delivery.next_attempt_at = last + retries.nominal_wait(attempts) if last else created_at
        delivery.redelivered_from_id = (
            redelivered_from.id if isinstance(redelivered_from, Delivery) else redelivered_from
        )
        return self.file(delivery)

    def draft(self, endpoint: Endpoint, event_type: str | None, created_at: datetime) -> Delivery:
        """A pending delivery that is neither listed nor attempted until it is filed."""
        return Delivery(new_uuid(self.world.rng), endpoint, event_type, created_at)

    def file(self, delivery: Delivery) -> Delivery:
        self._deliveries[delivery.id] = delivery
        delivery.endpoint.log.add(delivery)
        return delivery

    def retry_now(self) -> None:
        with self.world.lock:
            for endpoint in self.endpoints():
                for delivery in endpoint.log.with_status(Status.RETRYING):
                    delivery.next_attempt_at = self.world.clock.now()

    def exhaust(self, endpoint: Endpoint) -> None:
        """Make the remaining attempts of every waiting delivery, without the waits."""
        for delivery in endpoint.log.with_status(*WAITING):
            while delivery.status in WAITING:
                self._attempt(delivery, early=True)

    def _schedule(self, delivery: Delivery) -> None:
        if due_at := delivery.due_at:
            self.world.dispatcher.at(due_at, delivery.endpoint.id, partial(self._attempt, delivery))

    def _attempt(self, delivery: Delivery, early: bool = False) -> None:
        world, endpoint = self.world, delivery.endpoint
        with world.lock:
            now = world.clock.now()
            if delivery.due_at is None or (delivery.due_at > now and not early):
                return
            delivery.status = Status.DELIVERING
            message = self._sign(delivery, now)
        outcome = send(
            endpoint.url, endpoint.receiver, message, delivery.event_type or "", retries.TIMEOUT_SECONDS
        )
        with world.lock:
            retries.record_attempt(delivery, outcome, max(now, delivery.created_at), world.rng)

    def _sign(self, delivery: Delivery, now: datetime) -> SignedRequest:
        body = self._event_of(delivery).body
        return sign_ishtaran(delivery.endpoint.secret, int(now.timestamp()), body, delivery.id)

    def _event_of(self, delivery: Delivery) -> Event:
        """A planted row gets its payload when first sent, and a redelivery shares its original's."""
        if delivery.event is not None:
            return delivery.event
        if original := self._deliveries.get(delivery.redelivered_from_id or ""):
            event = self._event_of(original)
        else:
            event = self.books.record(delivery.event_type or "", delivery.created_at, {})
        delivery.event = event
        return event
