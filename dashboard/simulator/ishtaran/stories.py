"""A payment or withdrawal, and the events that tell its story with consistent ids and amounts."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from dashboard.simulator.formats import new_hex, new_uuid, to_json
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS

SMALLEST_UNIT = Decimal("1e-18")
FEE_PERCENTAGE = Decimal("0.9")
INTENT_LIFETIME = timedelta(minutes=30)
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

REASONS = {
    "transaction.cancelled": "Order cancelled by the buyer",
    "transaction.frozen": "Manual review requested",
    "deposit.rejected": "Ativo não suportado para este endereço",
    "deposit.under_review": "Amount differs from the payment intent",
    "settlement.failed": "Saldo reservado insuficiente",
    "settlement.split_portion_retained": "AccountNotActive",
    "refund.rejected": "Refund exceeds the refundable amount",
    "withdrawal.rejected": "Destination is still in its cooling-off period",
    "withdrawal.broadcast_failed": "Nó da rede indisponível",
    "withdrawal.failed": "Transaction reverted on chain",
}


class Story:
    def __init__(self, rng: Random, began: datetime, ids: dict[str, str]) -> None:
        self.began = began
        self.ids = ids
        self.events: list[Event] = []
        whole = int(rng.lognormvariate(4.3, 1.1)) + 1
        self.amount = Decimal(f"{whole}.{rng.randrange(10**18):018d}")
        self._rng = rng

    @property
    def fee(self) -> Decimal:
        return Decimal(int(self.amount * FEE_PERCENTAGE / 100 / SMALLEST_UNIT)) * SMALLEST_UNIT

    def id(self, name: str) -> str:
        """An id or reference such as "DepositId", made up the first time that it is asked for."""
        if name not in self.ids:
            self.ids[name] = self._invent(name)
        return self.ids[name]

    def time_of(self, event_type: str) -> datetime | None:
        return next((event.at for event in self.events if event.type == event_type), None)

    def _invent(self, name: str) -> str:
        if name == "Address":
            return "T" + "".join(self._rng.choices(BASE58, k=33))
        return new_hex(self._rng, 64) if name == "TechnicalReference" else new_uuid(self._rng)


@dataclass(slots=True, eq=False)
class Event:
    type: str
    story: Story
    at: datetime
    overrides: dict[str, object]
    _body: bytes | None = field(default=None, init=False)

    @property
    def payload(self) -> dict[str, object]:
        names = EVENT_FIELDS.get(self.type, ("TransactionId",))
        return {name: self._value(name) for name in names} | self.overrides

    @property
    def body(self) -> bytes:
        if self._body is None:
            self._body = to_json(self.payload).encode()
        return self._body

    def _value(self, name: str) -> object:
        story = self.story
        match name:
            case "Amount" | "GrossAmount":
                return story.amount
            case "FeeAmount" | "PlatformFeeAmount":
                return story.fee
            case "DistributableAmount":
                return story.amount - story.fee
            case "FeePercentageApplied":
                return FEE_PERCENTAGE
            case "ExpiresAt":
                return story.began + INTENT_LIFETIME
            case "ExpiredAt":
                return min(story.began + INTENT_LIFETIME, self.at - timedelta(minutes=1))
            case "ExecutedAt" | "FailedAt" | "ReceivedAt":
                return self.at
            case "ParticipantAccountIds":
                return [story.id("PayerAccountId"), story.id("AccountId")]
            case "Reason":
                return REASONS[self.type]
            case "IsTotal":
                return True
            case "ConfirmationCount":
                return 6
            case _:
                return story.id(name)
