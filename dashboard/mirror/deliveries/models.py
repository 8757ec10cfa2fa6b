"""Deliveries, their earlier attempts and errors, their chains, and their counts."""

from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.mirror.deliveries.causes import LOST, UNRECOGNISED, describe
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus

LONGEST_DELAY = timedelta(minutes=5)
"""A new row may take this long to appear in a list."""


class ErrorText(Model):
    """Each wording is stored once, so a search reads wordings and not deliveries."""

    __tablename__ = "errors"

    id: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    """A hash of the cause and the text."""
    text: Mapped[str]
    folded: Mapped[str]
    """The text without case, which SQLite can only take off ASCII."""
    cause: Mapped[str] = mapped_column(index=True)

    @property
    def label(self) -> str:
        return self.text[:200] if self.cause.startswith(UNRECOGNISED) else describe(self.cause).label

    @property
    def wording(self) -> str:
        return error_wording(self.text, self.cause)


def error_wording(text: str, cause: str) -> str:
    """What the provider said. It said nothing of a lost event, so the label stands in."""
    return describe(cause).label if cause in LOST else text


class Absence(StrEnum):
    """Why a known delivery is not in its endpoint's full list."""

    NEW = "new"
    """It has only just been made, and a list may lag."""
    MISSING = "missing"
    AGED = "aged"
    """The provider has dropped it with the other old rows."""
    ACCEPTED = "accepted"
    """It was missing, and an operator accepted that."""


class Delivery(Model):
    __tablename__ = "deliveries"
    __table_args__ = (
        sa.UniqueConstraint("provider_id", "connection_id"),
        sa.Index("ix_deliveries_by_time", "connection_id", "created_at"),
        sa.Index("ix_deliveries_by_facets", "endpoint_id", "status", "event_type", "created_at"),
        partial_index("ix_deliveries_by_error", "error_id", "created_at", where="error_id IS NOT NULL"),
        partial_index("ix_deliveries_by_root", "root_id", where="root_id IS NOT NULL"),
        partial_index("ix_deliveries_by_failure", "endpoint_id", "failed_at", where="failed_at IS NOT NULL"),
        partial_index("ix_deliveries_by_absence", "endpoint_id", "absence", where="absence IS NOT NULL"),
        partial_index(
            "ix_deliveries_by_lost_event", "lost_event_id", "endpoint_id", where="lost_event_id IS NOT NULL"
        ),
        sa.Index(
            "ix_deliveries_by_gone",
            *("endpoint_id", "status", "gone"),
            sqlite_where=sa.text("gone = 1"),
            postgresql_where=sa.text("gone"),
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    provider_id: Mapped[str]
    event_type: Mapped[str]
    status: Mapped[DeliveryStatus]
    attempt_count: Mapped[int]
    max_attempts: Mapped[int]
    created_at: Mapped[datetime]
    last_attempt_at: Mapped[datetime | None]
    next_attempt_at: Mapped[datetime | None]
    failed_at: Mapped[datetime | None]
    """The last attempt's time, while that attempt stands as a failure."""
    error_id: Mapped[int | None] = mapped_column(sa.ForeignKey("errors.id"))
    redelivered_from: Mapped[str | None]
    """A provider id and not a key: a list may bring a redelivery before its original, or without it."""
    root_id: Mapped[str | None]
    """For a redelivery, the provider id of the first delivery in its chain."""
    digest: Mapped[int] = mapped_column(sa.BigInteger)
    gone: Mapped[bool] = mapped_column(default=False)
    """Fetching it gave 404, so quick passes no longer ask for it."""
    absence: Mapped[Absence | None]
    absent_since: Mapped[datetime | None]
    lost_event_id: Mapped[str | None]
    """Set on the row that Hookwatch writes for an event that the provider threw away, and never lists.

    One event can be lost at several endpoints, so such a row's `provider_id` is a key that names both.
    """
    suspension_id: Mapped[int | None]
    """The suspension that a lost event counts under."""

    endpoint: Mapped[Endpoint] = relationship()
    error: Mapped[ErrorText | None] = relationship(lazy="joined")
    dismissal: Mapped["DeliveryDismissal | None"] = relationship(cascade="all, delete-orphan")

    @property
    def chain_id(self) -> str:
        return self.root_id or self.provider_id

    @property
    def lost(self) -> bool:
        return self.lost_event_id is not None

    @property
    def public_id(self) -> str:
        """The id that people and scripts know it by."""
        return self.lost_event_id or self.provider_id

    @property
    def in_doubt(self) -> bool:
        """Its status is one that we do not know, or the provider dropped it before it finished."""
        return self.status is DeliveryStatus.UNKNOWN or (self.gone and self.status in UNFINISHED)


class DeliveryDismissal(Model):
    """A decision to stop waiting for a delivery that is in doubt. It lapses when the provider's row changes."""

    __tablename__ = "delivery_dismissals"

    delivery_id: Mapped[int] = mapped_column(sa.ForeignKey("deliveries.id"), primary_key=True)
    status: Mapped[DeliveryStatus]
    """The delivery's status before, which an undo brings back."""
    actor: Mapped[str]
    reason: Mapped[str]
    at: Mapped[datetime]


class ArrivalElsewhere(Model):
    """An undelivered event arrived at another of the app's endpoints, under a delivery id of its own."""

    __tablename__ = "arrivals_elsewhere"

    delivery_id: Mapped[int] = mapped_column(sa.ForeignKey("deliveries.id"), primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    """Where it arrived."""
    actor: Mapped[str]
    """Who said that both endpoints lead to one app."""
    at: Mapped[datetime]
    """When it had arrived, at the latest, by the provider's clock."""

    endpoint: Mapped[Endpoint] = relationship(lazy="joined")


class Attempt(Model):
    """A failed attempt that sync saw, kept here once a later one has taken its place on the delivery."""

    __tablename__ = "attempts"

    delivery_id: Mapped[int] = mapped_column(sa.ForeignKey("deliveries.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    error_id: Mapped[int | None] = mapped_column(sa.ForeignKey("errors.id"))

    error: Mapped[ErrorText | None] = relationship(lazy="joined")


class ReplayState(StrEnum):
    """Of a replayed event, or of the events that could be one delivery's own."""

    UNDER_WAY = "under_way"
    UNCONFIRMED = "unconfirmed"
    PARTIAL = "partial"
    """Some of a delivery's events have arrived, and its own may be among the others."""
    ARRIVED = "arrived"


class ReplayProgress(Model):
    """How far replays have made up for an original delivery that was missed. `replays.coverage` writes it."""

    __tablename__ = "replay_progress"

    delivery_id: Mapped[int] = mapped_column(sa.ForeignKey("deliveries.id"), primary_key=True)
    state: Mapped[ReplayState]
    actor: Mapped[str | None]
    """Who sent the last of its events, once they have all arrived."""
    arrived_at: Mapped[datetime | None]


class ChainState(StrEnum):
    OPEN = "open"
    REDELIVERING = "redelivering"
    UNCONFIRMED = "unconfirmed"
    RECOVERED = "recovered"
    DISMISSED = "dismissed"


UNRESOLVED = (ChainState.OPEN, ChainState.REDELIVERING, ChainState.UNCONFIRMED)


class Chain(Model):
    """A dead letter and its redeliveries: one event that the app missed."""

    __tablename__ = "chains"
    __table_args__ = (
        sa.UniqueConstraint("provider_id", "connection_id"),
        sa.Index("ix_chains_by_type", "endpoint_id", "state", "event_type", "occurred_at"),
        sa.Index("ix_chains_by_cause", "endpoint_id", "state", "cause", "occurred_at"),
        sa.Index("ix_chains_by_failure", "endpoint_id", "state", "cause", "failed_at"),
        partial_index("ix_chains_without_root", "endpoint_id", where="root_missing"),
        partial_index(
            "ix_chains_by_suspension",
            *("suspension_id", "state", "cause", "occurred_at"),
            where="suspension_id IS NOT NULL",
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    provider_id: Mapped[str]
    """That of its first delivery."""
    event_type: Mapped[str]
    state: Mapped[ChainState]
    occurred_at: Mapped[datetime]
    head_id: Mapped[int | None] = mapped_column(sa.ForeignKey("deliveries.id"), index=True)
    """Its newest dead letter, which is what a redelivery targets."""
    latest_id: Mapped[int] = mapped_column(sa.ForeignKey("deliveries.id"))
    error_id: Mapped[int | None] = mapped_column(sa.ForeignKey("errors.id"))
    cause: Mapped[str]
    failed_at: Mapped[datetime | None]
    recovered_at: Mapped[datetime | None]
    """When its event first reached the app."""
    first_status: Mapped[DeliveryStatus | None]
    """That of its first delivery, if that has been seen."""
    root_missing: Mapped[bool]
    """Its first delivery has not been seen."""
    redeliveries: Mapped[int]
    timed_out: Mapped[bool]
    """An attempt was seen to time out, so the app may have done the work all the same."""
    dismissal_id: Mapped[int | None] = mapped_column(sa.ForeignKey("dismissals.id"))
    suspension_id: Mapped[int | None]
    """Set if it is an event that a suspension threw away. Its cause is then a `Certainty`."""
    replay: Mapped[ReplayState | None]
    """Set once an event that could be its own is being replayed. It is then never redelivered."""

    endpoint: Mapped[Endpoint] = relationship()
    head: Mapped[Delivery | None] = relationship(foreign_keys=head_id, lazy="selectin")
    latest: Mapped[Delivery] = relationship(foreign_keys=latest_id, lazy="selectin")
    error: Mapped[ErrorText | None] = relationship(lazy="joined")
    dismissal: Mapped["Dismissal | None"] = relationship(lazy="joined")

    @property
    def lost(self) -> bool:
        return self.suspension_id is not None

    @property
    def public_id(self) -> str:
        """The id that people and scripts know it by."""
        return self.latest.public_id if self.lost else self.provider_id


class Dismissal(Model):
    """One decision to close chains. It lapses for a chain that gets a newer dead letter."""

    __tablename__ = "dismissals"

    id: Mapped[int] = mapped_column(primary_key=True)
    actor: Mapped[str]
    reason: Mapped[str]
    at: Mapped[datetime]


class Grain(StrEnum):
    TOTAL = "total"
    """By event type, for all time: `hour` is 0."""
    HOUR = "hour"
    """By hour, for all event types: `event_type` is empty."""
    DETAIL = "detail"
    """By hour and event type."""


class Tally(Model):
    """How many deliveries of an endpoint have a status. Pages read these, and never scan the history."""

    __tablename__ = "tallies"
    __table_args__ = ({"sqlite_with_rowid": False},)

    grain: Mapped[Grain] = mapped_column(primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    hour: Mapped[int] = mapped_column(primary_key=True)
    """Hours since 1970, by the time of creation."""
    event_type: Mapped[str] = mapped_column(primary_key=True)
    status: Mapped[DeliveryStatus] = mapped_column(primary_key=True)
    count: Mapped[int]


class ChainTally(Model):
    """How many chains of an endpoint are in a state."""

    __tablename__ = "chain_tallies"
    __table_args__ = ({"sqlite_with_rowid": False},)

    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    state: Mapped[ChainState] = mapped_column(primary_key=True)
    cause: Mapped[str] = mapped_column(primary_key=True)
    event_type: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
