"""What the ledger does with each kind of call when it is slow, interrupted or turned away."""

from dataclasses import dataclass
from datetime import timedelta

from dashboard.ledger.models import Kind
from dashboard.providers.errors import NotDone, RateLimited, SignInRefused, Unreachable

DEADLINE = timedelta(seconds=90)
"""Longer than a request to a provider can take."""


class Postponed(NotDone):
    """The call was turned away, and its job will make it again."""


@dataclass(frozen=True)
class Policy:
    pending_for: timedelta | None
    """After this long, an unclaimed call has lost its process, and fails. With None, it outlives any crash."""
    in_flight_for: timedelta
    """After this long, a claimed call has lost its process, and becomes unknown."""
    put_back_on: tuple[type[NotDone], ...]
    """The errors that leave it pending, to be sent later. Any other `NotDone` fails it."""


INTERACTIVE = Policy(pending_for=DEADLINE, in_flight_for=DEADLINE, put_back_on=())
"""A person is waiting for the answer, so the call is made now or never."""
QUEUED = Policy(
    pending_for=None, in_flight_for=DEADLINE, put_back_on=(RateLimited, Unreachable, SignInRefused, Postponed)
)
"""A job holds the call, and sends it when its turn comes."""

POLICIES = {
    Kind.REDELIVER: QUEUED,
    Kind.REPLAY: QUEUED,
    Kind.RESERVE: QUEUED,
    Kind.REGISTER: INTERACTIVE,
    Kind.ROTATE: INTERACTIVE,
    Kind.DEACTIVATE: INTERACTIVE,
    Kind.REACTIVATE: INTERACTIVE,
}
