"""What was read from each payload, and what the provider has said about assets."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model, partial_index
from dashboard.core.encrypted_columns import EncryptedText


class StoredFacts(Model):
    """As confidential as the payload that it comes from. Only `facts` reads and writes this table."""

    __tablename__ = "event_facts"
    __table_args__ = (
        partial_index("ix_event_facts_by_lookup", "lookup_queued_at", where="lookup_queued_at IS NOT NULL"),
    )

    event_id: Mapped[int] = mapped_column(sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True)
    resource_id: Mapped[str | None] = mapped_column(EncryptedText)
    amount: Mapped[str | None] = mapped_column(EncryptedText)
    asset_reference: Mapped[str | None] = mapped_column(EncryptedText)
    """From its own payload, from another event of its payment, or from the provider."""
    reason: Mapped[str | None] = mapped_column(EncryptedText)
    lookup_queued_at: Mapped[datetime | None]
    """Set while it has an amount with no asset, and the provider may still have to be asked."""


class AssetSymbol(Model):
    """An asset that an event or the provider has named."""

    __tablename__ = "asset_symbols"

    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"), primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    """The keyed hash of its reference."""
    reference: Mapped[str] = mapped_column(EncryptedText(discloses=False))
    symbol: Mapped[str | None]
    """None until the provider has given it."""


class LookupPause(Model):
    """A kind of look-up that was refused or failed, and when it may be tried again."""

    __tablename__ = "lookup_pauses"

    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"), primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    """The symbols, or a family of event types."""
    until: Mapped[datetime]
