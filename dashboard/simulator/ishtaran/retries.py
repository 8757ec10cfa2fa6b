"""The retry schedule, and what one attempt does to a delivery."""

from datetime import datetime, timedelta
from http.client import responses
from random import Random
from urllib.parse import urlsplit

from dashboard.simulator.ishtaran.deliveries import MAX_ATTEMPTS, Delivery, Status
from dashboard.simulator.sending import AttemptResult, host_of

FIRST_WAIT = timedelta(seconds=30)
LONGEST_WAIT = timedelta(hours=24)
JITTER = 0.2
TIMEOUT_SECONDS = 10

NETWORK_ERRORS = {
    "timeout": (
        "The request was canceled due to the configured HttpClient.Timeout of {seconds} seconds elapsing."
    ),
    "refused": "Connection refused ({address})",
    "dns": "Name or service not known ({address})",
    "tls": "The SSL connection could not be established, see inner exception.",
    "reset": "An error occurred while sending the request. The response ended prematurely.",
}


def nominal_wait(failures: int) -> timedelta:
    return min(FIRST_WAIT * (1 << max(failures - 1, 0)), LONGEST_WAIT)


def nominal_age(attempts: int) -> timedelta:
    """From the first attempt to attempt number `attempts`, without jitter."""
    return sum(map(nominal_wait, range(1, attempts)), timedelta(0))


def jittered_wait(failures: int, rng: Random) -> timedelta:
    return min(nominal_wait(failures) * rng.uniform(1 - JITTER, 1 + JITTER), LONGEST_WAIT)


def record_attempt(delivery: Delivery, outcome: AttemptResult, at: datetime, rng: Random) -> None:
    delivery.attempt_count += 1
    delivery.last_attempt_at = at
    delivery.last_error = None if outcome.accepted else error_text(outcome, delivery.endpoint.url)
    delivery.next_attempt_at = None
    if outcome.accepted:
        delivery.status = Status.DELIVERED
    elif delivery.attempt_count >= MAX_ATTEMPTS:
        delivery.status = Status.DEAD_LETTER
    elif delivery.status != Status.CANCELLED:
        delivery.next_attempt_at = at + jittered_wait(delivery.attempt_count, rng)
        delivery.status = Status.RETRYING


def error_text(outcome: AttemptResult, url: str) -> str:
    if outcome.status is None:
        return _network_error(outcome.failure or "", url)
    status = f"{outcome.status} ({responses.get(outcome.status, 'Unknown')})"
    if outcome.status >= 500:
        return f"Response status code does not indicate success: {status}."
    return f"O endpoint respondeu com HTTP {status}. {outcome.reply[:200]}".strip()


def _network_error(failure: str, url: str) -> str:
    if failure not in NETWORK_ERRORS:
        return failure
    host = host_of(url)
    port = (host and urlsplit(url).port) or (80 if url.startswith("http:") else 443)
    return NETWORK_ERRORS[failure].format(address=f"{host}:{port}", seconds=TIMEOUT_SECONDS)
