"""ARi's event types and their envelope."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from random import Random

from dashboard.simulator.formats import dotnet_time, new_hex, new_uuid, to_json
from dashboard.simulator.signing import SignedRequest, sign_ari

EVENT_TYPES = ("fx.rate_changed", "transfer.completed", "transfer.failed", "trading.order_rejected")

Document = dict[str, object]


@dataclass(frozen=True)
class Event:
    id: str
    type: str
    at: datetime
    correlation_id: str
    subject: Document
    changes: Document

    def message(self, secret: str, timestamp: int, rng: Random) -> SignedRequest:
        """Each attempt keeps the event's id and gets a delivery id of its own."""
        envelope = {
            "event_id": self.id,
            "event_category": self.type.partition(".")[0],
            "event_type": self.type,
            "event_created_at": dotnet_time(self.at, "Z"),
            "event_delivery_id": f"dlv_{new_hex(rng, 32)}",
            "event_object": self.subject,
            "event_object_changes": self.changes,
        }
        return sign_ari(secret, timestamp, to_json(envelope).encode(), self.correlation_id)


def new_event(event_type: str, at: datetime, rng: Random, **overrides: object) -> Event:
    subject, changes = _rate_change(rng) if event_type.startswith("fx.") else _status_change(event_type, rng)
    return Event(f"evt_{new_hex(rng, 32)}", event_type, at, new_uuid(rng), subject | overrides, changes)


def _rate_change(rng: Random) -> tuple[Document, Document]:
    before, after = (Decimal(rate).scaleb(-2) for rate in rng.sample(range(50_200, 50_900), 2))
    return {"currency_pair": "USD/CRC", "rate": after}, {"rate": {"from": before, "to": after}}


def _status_change(event_type: str, rng: Random) -> tuple[Document, Document]:
    status = event_type.replace("_", ".").rpartition(".")[2]
    id_name, prefix = ("order_id", "ord") if event_type.startswith("trading.") else ("transfer_id", "trf")
    subject: Document = {
        id_name: f"{prefix}_{new_hex(rng, 32)}",
        "amount": Decimal(rng.randrange(1_000, 500_000)).scaleb(-2),
        "currency": "USD",
        "status": status,
    }
    if status in ("failed", "rejected"):
        subject["reason"] = "Insufficient funds"
    return subject, {"status": {"from": "pending", "to": status}}
