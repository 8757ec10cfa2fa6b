"""Seeds the demo's past week, by playing each delivery's attempts against what was broken at the time."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from dashboard.simulator.demo.scenarios import SCENARIOS, Scenario
from dashboard.simulator.ishtaran import retries
from dashboard.simulator.ishtaran.deliveries import MAX_ATTEMPTS, Delivery, Endpoint, Status
from dashboard.simulator.ishtaran.service import Ishtaran
from dashboard.simulator.ishtaran.stories import INTENT_LIFETIME, Event
from dashboard.simulator.receivers import FailureMode
from dashboard.simulator.sending import AttemptResult
from dashboard.simulator.signing import SignedRequest, sign_ishtaran

WEEK = timedelta(days=7)
STORIES_AN_HOUR = 2
"""Every event is verified, synced and matched while the demo starts."""
RUSH, RUSH_STORIES_AN_HOUR = timedelta(hours=4), 8
"""The week ends in a rush, so that today's outage has a backlog."""
BUSIEST_HOUR_UTC = 17
BLIP_RATE = 0.008
LEDGER_DEAD_LETTERS = 150
SCRIPTED_REDELIVERIES = 6
LEGACY_DEAD_LETTERS = 30
NOTIFY_STATUS = 502

OK, TIMEOUT, REFUSED = AttemptResult(200), AttemptResult(failure="timeout"), AttemptResult(failure="refused")
BLIPS = (
    TIMEOUT,
    AttemptResult(500),
    AttemptResult(502),
    AttemptResult(503),
    AttemptResult(429),
    AttemptResult(failure="reset"),
)

# How a receiver fails one delivery at one moment, or None if nothing is wrong with it.
Outage = Callable[[Delivery, datetime], AttemptResult | None]


class PastRequest(NamedTuple):
    at: datetime
    message: SignedRequest


class PastWeek:
    def __init__(self, ishtaran: Ishtaran) -> None:
        self._ishtaran = ishtaran
        self._rng = ishtaran.world.rng
        self._now = ishtaran.world.clock.now()
        self.began = self._now - WEEK
        self._events = sorted(self._all_events(), key=attrgetter("at"))

    def seed(self) -> None:
        self._seed_shop()
        self._seed_ledger()
        self._seed_notify()
        self._seed_legacy()

    def backfill(self, endpoint: Endpoint) -> Iterator[PastRequest]:
        """Make a new endpoint a week old, with every event delivered. Yields the requests that it would have got."""
        endpoint.created_at = self.began
        for event in self._events:
            delivery = self._draft(endpoint, event)
            at = delivery.created_at + timedelta(seconds=self._rng.uniform(0.05, 0.9))
            retries.record_attempt(delivery, OK, at, self._rng)
            self._ishtaran.file(delivery)
            yield PastRequest(
                at, sign_ishtaran(endpoint.secret, int(at.timestamp()), event.body, delivery.id)
            )

    def _seed_shop(self) -> None:
        endpoint = self._add_endpoint("shop", "/webhooks/ishtaran", age_days=212)
        self._file(self._deliver(endpoint, self._events, lambda delivery, at: None))

    def _seed_ledger(self) -> None:
        endpoint = self._add_endpoint("ledger", "/hooks/payments", age_days=147)
        began = self._now - timedelta(hours=54)
        doomed = [event for event in self._events if event.at >= began][:LEDGER_DEAD_LETTERS]
        # Only a delivery whose ten attempts all fall inside the outage dies.
        span = retries.nominal_age(MAX_ATTEMPTS)
        refused_from, overloaded_from, ended = (doomed[index].at + span for index in (40, 75, -1))

        def outage(delivery: Delivery, at: datetime) -> AttemptResult | None:
            if not began <= at < ended:
                return None
            return TIMEOUT if at < refused_from else REFUSED if at < overloaded_from else AttemptResult(503)

        deliveries = self._deliver(endpoint, self._events, outage)
        self._file(deliveries + self._redeliver_some(deliveries, ended + timedelta(hours=2)))

    def _redeliver_some(self, deliveries: list[Delivery], at: datetime) -> list[Delivery]:
        dead = [delivery for delivery in deliveries if delivery.status == Status.DEAD_LETTER]
        copies = []
        for index, original in enumerate(self._rng.sample(dead, SCRIPTED_REDELIVERIES)):
            copy = self._ishtaran.draft(original.endpoint, original.event_type, at + timedelta(seconds=index))
            copy.redelivered_from_id, copy.event = original.id, original.event
            copies.append(copy)
        for copy in copies:
            self._play(copy, lambda each, at: AttemptResult(500) if each is copies[-1] else None, self._now)
        return copies

    def _seed_notify(self) -> None:
        endpoint = self._add_endpoint("notify", "/ishtaran", age_days=63, failing=NOTIFY_STATUS)
        began = self._now - timedelta(hours=2.5)
        broken = AttemptResult(NOTIFY_STATUS)
        self._file(
            self._deliver(endpoint, self._events, lambda delivery, at: broken if at >= began else None)
        )

    def _seed_legacy(self) -> None:
        """Its host died, and it was deactivated some hours later: dead letters first, then cancelled deliveries."""
        endpoint = self._add_endpoint("legacy", "/callback.php", age_days=380, failing="refused")
        died = self._now - timedelta(days=5)
        doomed = [event for event in self._events if event.at >= died][:LEGACY_DEAD_LETTERS]
        retired = doomed[-1].at + retries.nominal_age(MAX_ATTEMPTS)
        events = [event for event in self._events if event.at < retired]
        self._file(
            self._deliver(endpoint, events, lambda delivery, at: REFUSED if at >= died else None, retired)
        )
        self._ishtaran.deactivate(endpoint)

    def _add_endpoint(
        self, name: str, path: str, age_days: int, failing: FailureMode | None = None
    ) -> Endpoint:
        receiver, address = self._ishtaran.world.add_host(name)
        if failing:
            receiver.fail(failing)
        endpoint = self._ishtaran.add_endpoint(address + path, receiver)
        endpoint.created_at = self._now - timedelta(days=age_days, hours=self._rng.uniform(0, 12))
        return endpoint

    def _all_events(self) -> Iterator[Event]:
        """The first stories take each course once, so that every event type occurs."""
        at, courses = self.began + timedelta(minutes=1), iter(SCENARIOS)
        while at < self._now:
            yield from self._story_from(at, next(courses, ()))
            daylight = math.cos((at.hour + at.minute / 60 - BUSIEST_HOUR_UTC) / 24 * math.tau)
            rate = RUSH_STORIES_AN_HOUR if self._now - at < RUSH else STORIES_AN_HOUR * (1 + 0.65 * daylight)
            at += timedelta(hours=self._rng.uniform(0, 2) / rate)

    def _story_from(self, at: datetime, course: Sequence[str]) -> Iterator[Event]:
        scenario = Scenario(self._ishtaran.books, at, self._rng, course)
        while scenario.ahead:
            if scenario.ahead[0] == "payment_intent.expired":
                at = scenario.story.began + INTENT_LIFETIME
            if at >= self._now - timedelta(seconds=1):
                return
            yield scenario.next_event(at)
            at += timedelta(seconds=self._rng.uniform(1, 120))

    def _deliver(
        self, endpoint: Endpoint, events: list[Event], outage: Outage, until: datetime | None = None
    ) -> list[Delivery]:
        deliveries = [self._draft(endpoint, event) for event in events]
        for delivery in deliveries:
            self._play(delivery, outage, until or self._now)
        return deliveries

    def _draft(self, endpoint: Endpoint, event: Event) -> Delivery:
        created_at = event.at + timedelta(microseconds=self._rng.randrange(9000))
        delivery = self._ishtaran.draft(endpoint, event.type, created_at)
        delivery.event = event
        return delivery

    def _play(self, delivery: Delivery, outage: Outage, until: datetime) -> None:
        receiver, event = delivery.endpoint.receiver, delivery.event
        while (due := delivery.due_at) and due < until:
            at = min(due + timedelta(seconds=self._rng.uniform(0.05, 0.9)), until)
            result = outage(delivery, at) or self._luck(delivery)
            retries.record_attempt(delivery, result, at, self._rng)
            # The app did the work of a request that timed out, and only answered too late.
            if receiver and event and (result is OK or result is TIMEOUT):
                receiver.remember(delivery.id, event.type, event.body)

    def _luck(self, delivery: Delivery) -> AttemptResult:
        chance = {0: BLIP_RATE, 1: 0.25}.get(delivery.attempt_count, 0)
        return self._rng.choice(BLIPS) if self._rng.random() < chance else OK

    def _file(self, deliveries: list[Delivery]) -> None:
        for delivery in sorted(deliveries, key=attrgetter("created_at")):
            self._ishtaran.file(delivery)
