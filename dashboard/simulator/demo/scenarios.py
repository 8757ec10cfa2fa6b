"""The courses that a payment or withdrawal can take, and how common each is."""

from collections import deque
from collections.abc import Sequence
from datetime import datetime
from random import Random

from dashboard.simulator.formats import new_uuid
from dashboard.simulator.ishtaran.books import Books
from dashboard.simulator.ishtaran.stories import Event

OPENED = ("transaction.created", "payment_intent.created", "deposit.address_generated")
SEEN = (*OPENED, "deposit.detected", "deposit.confirming")
FUNDED = (*SEEN, "deposit.confirmed", "transaction.funded", "transaction.reserved")
SETTLING = ("settlement.fee_applied", "settlement.executed", "transaction.settled")
APPROVED = ("withdrawal.requested", "withdrawal.approved")
SENDING = ("withdrawal.broadcast", "withdrawal.confirmed")

SELLERS = [new_uuid(Random(f"seller {number}")) for number in range(12)]
"""The accounts that withdraw, each of them often."""

SCENARIOS: dict[tuple[str, ...], float] = {
    (*FUNDED, *SETTLING): 60,
    (*FUNDED, *SETTLING, "settlement.split_portion_retained", "settlement.split_portion_released"): 2,
    (*FUNDED, *SETTLING, "refund.rejected"): 1,
    (*FUNDED, "refund.executed", "transaction.refunded"): 3,
    (*FUNDED, "transaction.frozen", "transaction.unfrozen", *SETTLING): 1,
    (*FUNDED, "settlement.failed"): 1,
    (*SEEN, "deposit.confirmed", "deposit.reorg_frozen"): 0.6,
    (*SEEN, "deposit.under_review", "deposit.rejected"): 1,
    (*OPENED, "payment_intent.expired"): 6,
    (*OPENED, "payment_intent.expired", "payment_intent.late_deposit_received"): 1,
    (*OPENED, "payment_intent.cancelled", "transaction.cancelled"): 3,
    (*APPROVED, *SENDING): 12,
    ("withdrawal_destination.registered", *APPROVED, *SENDING): 3,
    (*APPROVED, "withdrawal.broadcast_failed", "withdrawal.failed"): 1,
    (*APPROVED, "withdrawal.broadcast", "withdrawal.requires_reconciliation"): 0.6,
    ("withdrawal.requested", "withdrawal.rejected"): 1,
    ("withdrawal.requested", "withdrawal.cancelled"): 1,
}


class Scenario:
    """A story, and the event types still to come in it."""

    def __init__(self, books: Books, began: datetime, rng: Random, course: Sequence[str] = ()) -> None:
        self._books = books
        self.story = books.begin(began)
        self.ahead = deque(course or rng.choices(list(SCENARIOS), list(SCENARIOS.values()))[0])
        if "withdrawal.requested" in self.ahead:
            self.story.ids["AccountId"] = rng.choice(SELLERS)

    def next_event(self, at: datetime) -> Event:
        return self._books.tell(self.story, self.ahead.popleft(), at)
