"""What a job needs from one way of getting a dead letter to the app. `senders` has one for each purpose.

The runner keeps the lease, the canaries, the pace and the brake, and takes each call through the ledger. A sender
does the rest: it says what the calls are, reads what it must, makes each call, and finds out what became of it.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from dashboard.core.leases import Lease
from dashboard.core.messages import Message
from dashboard.ledger.policies import Postponed
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.operations.recovery.brake import FirstOutcome
from dashboard.operations.recovery.models import Item, Job, PauseReason, Stage
from dashboard.providers.profile import Capability

Reply = TypeVar("Reply")


class Objection(NamedTuple):
    """Why an item is not sent, and the stage in which that leaves it."""

    stage: Stage
    reason: Message


class Halt(Postponed):
    """Pauses the job. If it ends a call, that call was not carried out, and goes back into the queue."""

    def __init__(self, why: PauseReason, note: Message) -> None:
        super().__init__(note)
        self.why = why


@dataclass(frozen=True)
class PreparedCall(Generic[Reply]):
    make: Callable[[], Reply]
    """Makes the call, with no transaction open. It raises `NotDone` or `Unanswered`."""
    keep: Callable[[Reply], str | None]
    """Stores the reply, in the transaction that records the success. Returns the id of any delivery that it stored."""
    note: Callable[[], None] = lambda: None
    """Runs in the transaction that records the outcome, whatever that is."""


class Observation(NamedTuple):
    outcome: FirstOutcome
    problem: Message | None = None


class Sender(Protocol):
    capability: ClassVar[Capability | None]
    """What the provider must be able to do."""

    @staticmethod
    def obstacle(endpoint: Endpoint) -> Message | None:
        """Why it cannot send to this endpoint."""

    @classmethod
    def intend(cls, job: Job, endpoint: Endpoint, items: Sequence[Item]) -> None:
        """Queue each item with an intent in the ledger, or skip it. This runs under the endpoints' locks."""

    @staticmethod
    def follow(job: Job, endpoint: Endpoint, items: Sequence[Item]) -> None:
        """Bring the chains up to date with these items' calls, under the endpoints' locks."""

    @classmethod
    def open(cls, job: Job, lease: Lease) -> AbstractContextManager["Sender"]:
        """A sender for one stretch of a job. A resumed job gets a new one."""

    def prepare(self, item: Item) -> bool:
        """Read whatever the item depends on. False means "not yet", and a `UserError` pauses the job."""

    def call_for(self, item: Item) -> PreparedCall[Any] | Objection:
        """The call for the item that was just prepared. This runs under the endpoints' locks, before the claim."""

    def observe(self) -> dict[int, Observation]:
        """Follow the job's watched items whose calls succeeded. Returns the first outcomes seen, by item."""
