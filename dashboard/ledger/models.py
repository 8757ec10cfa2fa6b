"""An operation: one intended call that changes the provider or a receiver, and what became of it."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model, partial_index
from dashboard.core.messages import Message


class Kind(StrEnum):
    """The values are also the audit log's actions."""

    REDELIVER = "delivery.redeliver"
    REPLAY = "event.replay"
    RESERVE = "delivery.reserve"
    """Not a call: it stays pending, and keeps a redelivery off a dead letter whose event may have been replayed."""
    REGISTER = "endpoint.register"
    ROTATE = "secret.rotate"
    DEACTIVATE = "endpoint.deactivate"
    REACTIVATE = "endpoint.reactivate"


ENDPOINT_CALLS = (Kind.REGISTER, Kind.ROTATE, Kind.DEACTIVATE, Kind.REACTIVATE)


class State(StrEnum):
    PENDING = "pending"
    IN_FLIGHT = "in_flight"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"


UNDER_WAY = (State.PENDING, State.IN_FLIGHT)
UNSETTLED = (State.IN_FLIGHT, State.UNKNOWN)


class Operation(Model):
    __tablename__ = "operations"
    __table_args__ = (
        partial_index(
            "uq_operations_held_slot", "dedupe_key", "kind", "connection_id", where="is_active", unique=True
        ),
        partial_index(
            "uq_operations_one_way_to_recover",
            *("dedupe_key", "connection_id"),
            where=f"is_active AND kind IN ('{Kind.REDELIVER}', '{Kind.RESERVE}')",
            unique=True,
        ),
        sa.Index(None, "target"),
        sa.Index(None, "state", "kind"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    kind: Mapped[Kind]
    target: Mapped[str]
    """The provider's id of the delivery, event or endpoint; for a registration, the host and path."""
    dedupe_key: Mapped[str]
    """What makes two intents the same one. For a redelivery or a reservation it is the dead letter."""
    is_active: Mapped[bool] = mapped_column(default=True)
    """Whether it keeps others from using its dedupe key. Failure, cancellation and a person's override end that."""
    state: Mapped[State] = mapped_column(default=State.PENDING)
    actor: Mapped[str]
    job_id: Mapped[int | None]
    """For its audit entries. It is no foreign key, since a restore keeps a call and may lose its job."""
    created_at: Mapped[datetime]
    claimed_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    result: Mapped[str | None]
    """The provider's id of what the call made."""
    error: Mapped[Message | None]


@sa.event.listens_for(Operation, "before_insert")
@sa.event.listens_for(Operation, "before_update")
@sa.event.listens_for(Operation, "before_delete")
def _refuse_unconditional_write(*_arguments: object) -> None:
    """The ledger writes only with conditional statements, so a flush of an operation is someone else's doing."""
    raise RuntimeError("Only the ledger writes an operation. Use a function of dashboard.ledger.actions.")
