"""Sample events in either provider's format, and the requests that put a receiver to the test."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from random import Random
from typing import NamedTuple

from dashboard.simulator.ari import service as ari
from dashboard.simulator.ari.events import EVENT_TYPES, new_event
from dashboard.simulator.formats import new_uuid
from dashboard.simulator.ishtaran import retries
from dashboard.simulator.ishtaran.books import Books
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS
from dashboard.simulator.ishtaran.deliveries import MAX_ATTEMPTS
from dashboard.simulator.signing import SignedRequest, sign_ishtaran

STALE_SECONDS = 600

# One event, ready to be signed for each attempt with a secret and a Unix time.
Sample = Callable[[str, int], SignedRequest]


@dataclass(frozen=True)
class SampleFormat:
    sample: Callable[[str], Sample]
    event_types: Collection[str]
    usual_type: str
    timeout: float
    max_attempts: int
    wait_after: Callable[[int], timedelta]


def _ishtaran_sample(event_type: str) -> Sample:
    # Unseeded, or a receiver that dedupes would ignore every run after the first.
    rng = Random()
    body, delivery_id = Books(rng).record(event_type, datetime.now(UTC), {}).body, new_uuid(rng)
    return lambda secret, timestamp: sign_ishtaran(secret, timestamp, body, delivery_id)


def _ari_sample(event_type: str) -> Sample:
    rng = Random()
    event = new_event(event_type, datetime.now(UTC), rng)
    return lambda secret, timestamp: event.message(secret, timestamp, rng)


FORMATS = {
    "ishtaran": SampleFormat(
        sample=_ishtaran_sample,
        event_types=EVENT_FIELDS,
        usual_type="settlement.executed",
        timeout=retries.TIMEOUT_SECONDS,
        max_attempts=MAX_ATTEMPTS,
        wait_after=lambda failures: retries.jittered_wait(failures, Random()),
    ),
    "ari": SampleFormat(
        sample=_ari_sample,
        event_types=EVENT_TYPES,
        usual_type="transfer.completed",
        timeout=ari.TIMEOUT_SECONDS,
        max_attempts=ari.MAX_ATTEMPTS,
        wait_after=ari.wait_after,
    ),
}


class ReceiverCheck(NamedTuple):
    name: str
    message: SignedRequest
    should_accept: bool


def checks(new_sample: Callable[[], Sample], secret: str) -> Iterator[ReceiverCheck]:
    """Each bad request is a new event, so that a receiver cannot answer it as a duplicate."""
    now = int(time.time())
    good = new_sample()
    yield ReceiverCheck("a good request", good(secret, now), True)
    yield ReceiverCheck("a duplicate", good(secret, now), True)
    yield ReceiverCheck("a wrong signature", new_sample()(f"{secret}-wrong", now), False)
    other_body = new_sample()(secret, now).body
    yield ReceiverCheck("a changed body", replace(new_sample()(secret, now), body=other_body), False)
    yield ReceiverCheck("a stale timestamp", new_sample()(secret, now - STALE_SECONDS), False)
