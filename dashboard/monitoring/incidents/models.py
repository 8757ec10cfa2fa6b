"""Incidents, people's notes on them, and their stored figures."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core import clock
from dashboard.core.database import Model
from dashboard.core.encrypted_columns import Encrypted
from dashboard.core.messages import Message
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.monitoring.incidents.figures import AS_JSON, DEAD, Figures, IncidentOutcome


class StoredFigures(Encrypted[Figures]):
    """Figures as JSON, in which an amount is a string. Every role's pages load them, for their counts."""

    cache_ok = True
    discloses = False

    def to_bytes(self, value: Figures) -> bytes:
        return AS_JSON.dump_json(value)

    def from_bytes(self, clear: bytes) -> Figures:
        return AS_JSON.validate_json(clear)


class IncidentState(StrEnum):
    ONGOING = "ongoing"
    UNRESOLVED = "unresolved"
    """The outage is over, and the app may still lack some of its events."""
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"


class IncidentCounts(NamedTuple):
    """Each event that an incident affected is in one of the first five."""

    retrying: int
    late: int
    recovered: int
    unresolved: int
    dismissed: int
    cancelled: int
    """The unresolved ones that the provider cancelled."""
    unknown: int
    """The unresolved ones whose status is not known."""

    @property
    def outstanding(self) -> int:
        return self.retrying + self.unresolved


class Ending(StrEnum):
    RECOVERED = "recovered"
    DEACTIVATED = "deactivated"
    UNPROVEN = "unproven"
    """What failed was not seen to work again: only other event types succeed, or the endpoint has gone."""


class Incident(Model):
    """One endpoint's outage or suspension. A row is never deleted, so its id and its notes outlast any correction."""

    __tablename__ = "incidents"
    __table_args__ = (
        sa.Index("ix_incidents_by_endpoint", "endpoint_id", "started_at"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    suspension_id: Mapped[int | None] = mapped_column(
        sa.ForeignKey("suspensions.id", ondelete="CASCADE"), unique=True
    )
    started_at: Mapped[datetime] = mapped_column(index=True)
    last_failure_at: Mapped[datetime]
    """An outage's deliveries are those created from its start up to here, whose first attempt failed."""
    ended_at: Mapped[datetime | None]
    ending: Mapped[Ending | None]
    from_history: Mapped[bool]
    """Hookwatch did not see it begin, and worked it out afterwards."""
    alerted_at: Mapped[datetime | None]
    """When an alert first told of it."""
    withdrawn: Mapped[bool] = mapped_column(default=False)
    """Later facts showed that it was no outage, or part of another."""
    merged_into_id: Mapped[int | None] = mapped_column(sa.ForeignKey("incidents.id"))
    figures: Mapped[Figures] = mapped_column(StoredFigures, default=Figures())
    """The sum of its slices."""
    cancelled_dismissed: Mapped[int] = mapped_column(default=0)
    """How many cancelled deliveries it had when a person gave them up."""
    outstanding: Mapped[int | None]
    """That of its counts, for a query. None until its events have first been counted."""

    endpoint: Mapped[Endpoint] = relationship(lazy="joined", innerjoin=True)
    suspension: Mapped[Suspension | None] = relationship(lazy="joined")

    @property
    def state(self) -> IncidentState:
        if self.withdrawn:
            return IncidentState.WITHDRAWN
        if self.ended_at is None:
            return IncidentState.ONGOING
        suspension = self.suspension
        unsettled = suspension and (suspension.awaits_reconciling or not suspension.recorded)
        return IncidentState.UNRESOLVED if unsettled or self.outstanding != 0 else IncidentState.CLOSED

    def state_given(self, *, behind: bool) -> IncidentState:
        """Figures that wait for a recount do not show that it is closed."""
        return IncidentState.UNRESOLVED if behind and self.state is IncidentState.CLOSED else self.state

    @property
    def lasted(self) -> timedelta:
        return (self.ended_at or clock.now()) - self.started_at

    @property
    def counts(self) -> IncidentCounts:
        count = self.figures.count
        given_up = min(self.cancelled_dismissed, count(IncidentOutcome.CANCELLED))
        cancelled, unknown = count(IncidentOutcome.CANCELLED) - given_up, count(IncidentOutcome.UNKNOWN)
        return IncidentCounts(
            retrying=count(IncidentOutcome.RETRYING),
            late=count(IncidentOutcome.LATE),
            recovered=count(IncidentOutcome.RECOVERED),
            unresolved=count(*DEAD) + cancelled + unknown,
            dismissed=count(IncidentOutcome.DISMISSED) + given_up,
            cancelled=cancelled,
            unknown=unknown,
        )

    @property
    def cancellations(self) -> dict[str, int]:
        """For a form's `seen`."""
        return {"cancelled": self.counts.cancelled, "dismissed": self.cancelled_dismissed}


class IncidentSlice(Model):
    """The figures of an incident's events in one slot of time. Only a slot that has changed is counted again."""

    __tablename__ = "incident_slices"

    incident_id: Mapped[int] = mapped_column(
        sa.ForeignKey("incidents.id", ondelete="CASCADE"), primary_key=True
    )
    slot: Mapped[int] = mapped_column(primary_key=True)
    figures: Mapped[Figures] = mapped_column(StoredFigures)


class IncidentNote(Model):
    __tablename__ = "incident_notes"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    incident_id: Mapped[int] = mapped_column(sa.ForeignKey("incidents.id", ondelete="CASCADE"), index=True)
    author: Mapped[str]
    text: Mapped[Message]
    at: Mapped[datetime]
