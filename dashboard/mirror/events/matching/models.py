"""What the rule decided. There is a row for each delivery and for each event at an endpoint, never for a pair."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import Model, partial_index
from dashboard.mirror.events.matching.values import Doubt, MatchStatus


class DeliveryMatch(Model):
    """An original delivery that has a captured event near it."""

    __tablename__ = "delivery_matches"
    __table_args__ = (
        partial_index("ix_delivery_matches_by_event", "event_id", where="event_id IS NOT NULL"),
    )

    delivery_id: Mapped[int] = mapped_column(
        sa.ForeignKey("deliveries.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    status: Mapped[MatchStatus]
    candidates: Mapped[int]
    event_id: Mapped[int | None] = mapped_column(sa.ForeignKey("events.id", ondelete="SET NULL"))
    """For a unique match."""


class EventMatch(Model):
    """A captured event that has one of the endpoint's deliveries near it."""

    __tablename__ = "event_matches"
    __table_args__ = ({"sqlite_with_rowid": False},)

    event_id: Mapped[int] = mapped_column(sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    doubt: Mapped[Doubt | None]


class MatchProgress(Model):
    """How far a capture's events are settled at an endpoint. With no row, all of them are still to be matched."""

    __tablename__ = "match_progress"

    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    capture_id: Mapped[int] = mapped_column(sa.ForeignKey("captures.id"), primary_key=True)
    settled_until: Mapped[datetime]
    """Of their arrival, by Hookwatch's clock."""
