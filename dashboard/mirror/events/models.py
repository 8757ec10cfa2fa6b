"""A capture, the events that it received, and the ids that they can be found by."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index
from dashboard.core.encrypted_columns import EncryptedBytes
from dashboard.core.encryption import Sealed
from dashboard.core.messages import Message
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints.secret_holders import SecretHolder

HOOKS_PATH = "/hooks"
"""Where providers post. It is part of every registered URL, so it can never change."""


class CapturePhase(StrEnum):
    CALLING = "calling"
    IN_DOUBT = "in_doubt"
    """The last call may have been carried out, and no secret came back."""
    ON = "on"
    OFF = "off"


class Capture(SecretHolder):
    """One endpoint of Hookwatch's own, from being turned on to being turned off."""

    noun = "capture"

    __tablename__ = "captures"
    __table_args__ = (
        partial_index("uq_captures_on", "connection_id", where="stopped_at IS NULL", unique=True),
    )

    token: Mapped[str] = mapped_column(unique=True)
    """It only routes a request. The signature is what admits one."""
    stopped_at: Mapped[datetime | None]

    old_secret: Mapped[str | None] = mapped_column(Sealed)
    """For the requests that were on their way during a rotation."""
    old_secret_until: Mapped[datetime | None]

    refused: Mapped[int] = mapped_column(sa.BigInteger, default=0)
    last_refused_at: Mapped[datetime | None]
    last_refusal: Mapped[Message | None]

    @property
    def phase(self) -> CapturePhase:
        if self.stopped_at:
            return CapturePhase.OFF
        if self.calling:
            return CapturePhase.CALLING
        return CapturePhase.ON if self.secret and self.answered else CapturePhase.IN_DOUBT

    @property
    def progress(self) -> dict[str, object]:
        """What a page must have shown for its buttons to act."""
        return {"phase": self.phase, "tries": self.tries, "endpoint": self.endpoint_id}


class Standing(StrEnum):
    """Whether the provider has confirmed an event's id. Its body was verified in every case."""

    CONFIRMED = "confirmed"
    UNCHECKED = "unchecked"
    DISOWNED = "disowned"
    """The provider knows no such delivery to the capture endpoint."""


class Gone(StrEnum):
    """Why an event has no payload any more."""

    ERASED = "erased"
    LOST = "lost"


class Event(Model):
    __tablename__ = "events"
    __table_args__ = (
        sa.UniqueConstraint("provider_id", "connection_id", "digest"),
        sa.Index("ix_events_by_time", "connection_id", "occurred_at"),
        sa.Index("ix_events_by_type", "connection_id", "event_type", "occurred_at"),
        sa.Index("ix_events_by_arrival", "capture_id", "received_at"),
        sa.Index("ix_events_by_standing", "standing", "connection_id"),
        partial_index("ix_events_without_facts", "connection_id", "id", where="NOT has_facts"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    capture_id: Mapped[int] = mapped_column(sa.ForeignKey("captures.id"))
    provider_id: Mapped[str]
    digest: Mapped[str]
    """The body's keyed hash, if the id is not signed: a replay under a borrowed id must not shut the real event out."""
    standing: Mapped[Standing]
    origin_id: Mapped[str]
    """Its provider id, or that of the first delivery if it came as a redelivery."""
    event_type: Mapped[str]
    """Empty until it is known."""
    occurred_at: Mapped[datetime]
    """By the provider's clock: when it was created, or until that is known, when it was signed."""
    occurred_here_at: Mapped[datetime]
    """By Hookwatch's clock: its arrival, less the time that the provider says it spent on retries."""
    received_at: Mapped[datetime]
    correlation_id: Mapped[str | None]
    has_facts: Mapped[bool] = mapped_column(server_default=sa.false())
    """What its payload says about a payment has been stored."""
    body: Mapped[bytes] = mapped_column(EncryptedBytes, deferred=True)
    """Empty once it is gone."""
    gone: Mapped[Gone | None]

    connection: Mapped[Connection] = relationship()
    capture: Mapped[Capture] = relationship()

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")


class EventKey(Model):
    """An id in an event, as `search_keys` hashes it."""

    __tablename__ = "event_keys"
    __table_args__ = ({"sqlite_with_rowid": False},)

    value: Mapped[str] = mapped_column(primary_key=True)
    event_id: Mapped[int] = mapped_column(
        sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    links: Mapped[bool]
    """It names a resource, such as a settlement, and not something that many payments share."""


class EventAlias(Model):
    """The id of each delivery that brought the event, in lower case. Providers list these, so they are no secret."""

    __tablename__ = "event_aliases"
    __table_args__ = ({"sqlite_with_rowid": False},)

    value: Mapped[str] = mapped_column(primary_key=True)
    event_id: Mapped[int] = mapped_column(
        sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True, index=True
    )


class Erasure(Model):
    """An admin's decision to erase the payloads that held an id. A restore applies it to the backup."""

    __tablename__ = "erasures"

    id: Mapped[int] = mapped_column(primary_key=True)
    id_hash: Mapped[str]
    at: Mapped[datetime]
    search_key: Mapped[str | None]
    """Set until it has been carried out."""
    last_event_id: Mapped[int | None]
    """The newest event that the admin was shown."""


class ErasedPayload(Model):
    """The keyed hash of an erased body. It outlasts its event, since a redelivery may come at any time."""

    __tablename__ = "erased_payloads"

    digest: Mapped[str] = mapped_column(primary_key=True)
