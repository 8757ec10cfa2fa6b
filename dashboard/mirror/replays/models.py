"""A replay: one call in which Hookwatch sends its copy of an event to a receiver."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model
from dashboard.core.encrypted_columns import EncryptedText
from dashboard.ledger.models import Operation
from dashboard.mirror.endpoints.models import Endpoint


class Replay(Model):
    """It names the event by the provider's id, since it outlives the payload. Its call says what became of it."""

    __tablename__ = "replays"
    __table_args__ = (sa.Index("ix_replays_by_type", "connection_id", "event_type", "occurred_at"),)

    operation_id: Mapped[int] = mapped_column(sa.ForeignKey("operations.id"), primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    event_key: Mapped[str] = mapped_column(index=True)
    """The event's `origin_id`."""
    event_type: Mapped[str]
    occurred_at: Mapped[datetime]
    source_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    """The endpoint that missed the event."""
    target_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    sent_as: Mapped[str]
    """The id that the receiver dedupes on."""
    answered_at: Mapped[datetime | None]
    status: Mapped[int | None]
    took_ms: Mapped[int | None]
    reply: Mapped[str | None] = mapped_column(EncryptedText)
    """The start of the receiver's answer. It is untrusted, and may quote the payload."""

    operation: Mapped[Operation] = relationship()
    target: Mapped[Endpoint] = relationship(foreign_keys=target_id)
