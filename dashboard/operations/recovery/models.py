"""A job: a frozen set of dead letters or events, and what is being done with them."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model, partial_index, table
from dashboard.core.encryption import Sealed
from dashboard.core.messages import Message
from dashboard.ledger.models import Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import ChainState, Delivery, Dismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.models import Event
from dashboard.mirror.replays.models import Replay

DEFAULT_PACE = 5.0


class Purpose(StrEnum):
    REDELIVER = "redeliver"
    REPLAY = "replay"
    DISMISS = "dismiss"


class JobState(StrEnum):
    PREVIEW = "preview"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


class PauseReason(StrEnum):
    """Why a job paused."""

    OPERATOR = "operator"
    CANARY = "canary"
    BRAKE = "brake"
    NO_OUTCOME = "no_outcome"
    PROVIDER = "provider"
    """The provider could not be read, or keeps failing the calls, or the connection may not be used."""
    RECEIVER = "receiver"
    """A replay could not reach the receiver, or may not."""
    SECRET = "secret"
    """A replay's signing secret has been wiped."""
    RESTORED = "restored"


UNFINISHED = (JobState.RUNNING, JobState.PAUSED)


def lease_name(job_id: int) -> str:
    return f"job:{job_id}"


class Job(Model):
    __tablename__ = "jobs"
    __table_args__ = ({"sqlite_autoincrement": True},)  # A deleted preview's number is never another's.

    id: Mapped[int] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))
    purpose: Mapped[Purpose]
    state: Mapped[JobState] = mapped_column(default=JobState.PREVIEW, index=True)
    scope: Mapped[Message]
    """How the dead letters were chosen."""
    total: Mapped[int] = mapped_column(default=0)
    actor: Mapped[str]
    per_second: Mapped[float] = mapped_column(sa.Double, default=DEFAULT_PACE)
    braking: Mapped[bool] = mapped_column(default=True)
    halt: Mapped[PauseReason | None]
    note: Mapped[Message | None]
    """Why it paused or was cancelled."""
    created_at: Mapped[datetime] = mapped_column(index=True)
    started_at: Mapped[datetime | None]
    resumes: Mapped[int] = mapped_column(default=0)
    finished_at: Mapped[datetime | None]
    """For a cancelled job, set once all its queued chains are open again. For a dismissal, once it is carried out."""
    dismissal_id: Mapped[int | None] = mapped_column(sa.ForeignKey("dismissals.id"))
    held_in: Mapped[int | None]
    """The earlier job that held these dead letters back, if that is how they were chosen."""
    overridden_by: Mapped[str | None]
    """Who accepted sending what the provider's list does not vouch for. Resuming the job ends that."""
    awaiting_list: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """Its sender is not ready: it is waiting for the provider's list to show a recent redelivery."""
    last_call_id: Mapped[int | None]
    """Set if it decides unconfirmed dead letters: the ledger's newest call at its preview. It covers no later one."""

    # For a replay
    source_id: Mapped[int | None] = mapped_column(sa.ForeignKey("endpoints.id"))
    """The endpoint that missed the events."""
    target_id: Mapped[int | None] = mapped_column(sa.ForeignKey("endpoints.id"))
    """None in a preview whose target has not been chosen yet."""
    secret: Mapped[str | None] = mapped_column(Sealed)
    secret_given_at: Mapped[datetime | None]
    uncertain_by: Mapped[str | None]
    """Who decided to send the events that the receiver may already have."""
    wait_until: Mapped[datetime | None]
    """The end of a wait that the receiver asked for."""
    planned_up_to: Mapped[int | None]
    """While its preview is being worked out: the key of the last choice that is done, or 0."""

    connection: Mapped[Connection] = relationship()
    source: Mapped[Endpoint | None] = relationship(foreign_keys=source_id)
    target: Mapped[Endpoint | None] = relationship(foreign_keys=target_id)
    dismissal: Mapped[Dismissal | None] = relationship()
    job_endpoints: Mapped[list["JobEndpoint"]] = relationship(
        order_by="JobEndpoint.endpoint_id", passive_deletes=True
    )

    @property
    def is_replay(self) -> bool:
        return self.purpose is Purpose.REPLAY

    @property
    def is_being_planned(self) -> bool:
        return self.target_id is not None and not self.job_endpoints

    @property
    def is_being_carried_out(self) -> bool:
        """A dismissal, or the undoing of one, has been decided and has not reached every chain yet."""
        return self.dismissal_id is not None and self.finished_at is None

    @property
    def decides_unconfirmed(self) -> bool:
        return self.last_call_id is not None

    @property
    def takes(self) -> ChainState:
        """The state of the chains that it redelivers or dismisses."""
        return ChainState.UNCONFIRMED if self.decides_unconfirmed else ChainState.OPEN

    @property
    def route(self) -> tuple[Endpoint, Endpoint]:
        """The source and the target of a replay that has both."""
        if not (self.source and self.target):
            raise RuntimeError(f"Job {self.id} is not a replay with a target.")
        return self.source, self.target

    def locks_for(self, endpoint_id: int) -> list[int]:
        """The endpoints whose chains change with an item that goes to this one, in the order to lock them."""
        return sorted({endpoint_id, self.source_id or endpoint_id})


BEING_CARRIED_OUT = Job.dismissal_id.is_not(None) & Job.finished_at.is_(None)


class JobEndpoint(Model):
    """A job's dealings with one endpoint. Each has its own canary and its own brake."""

    __tablename__ = "job_lanes"

    job_id: Mapped[int] = mapped_column(sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    cleared: Mapped[bool] = mapped_column(default=False)
    """Its canary was delivered, or a person chose to go on without one."""
    recent: Mapped[str] = mapped_column(default="")
    """The latest first outcomes, as `brake` writes them."""
    closed: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """Its endpoint stopped being active, and what was left for it has been skipped."""

    endpoint: Mapped[Endpoint] = relationship(lazy="joined")


class Stage(StrEnum):
    UNDECIDED = "undecided"
    """It is offered in a preview, and joins the job only if a person says so."""
    CHOSEN = "chosen"
    QUEUED = "queued"
    """Its intent is in the ledger."""
    WATCHED = "watched"
    """It was claimed, and its first outcome has not been seen."""
    CLOSED = "closed"
    SKIPPED = "skipped"
    HELD = "held"
    """It was not sent, because the provider's list could be hiding a redelivery of it."""
    CANCELLED = "cancelled"
    UNDONE = "undone"
    """It was dismissed, and a person has undone that."""
    LAPSED = "lapsed"
    """It was dismissed, and had moved on by itself when the dismissal was undone."""


UNSENT = (Stage.CHOSEN, Stage.QUEUED)


def made_by_call(delivery: type[Delivery]) -> sa.ColumnElement[bool]:
    """Joins an operation to the delivery that it made."""
    return (delivery.provider_id == Operation.result) & (delivery.connection_id == Operation.connection_id)


class Item(Model):
    """One dead letter of a job, or one event of a replay.

    A dead letter is named by its delivery and not its chain, so a later failure never joins.
    """

    __tablename__ = "job_items"
    __table_args__ = (
        sa.UniqueConstraint("job_id", "target_id"),
        sa.Index(None, "job_id", "stage", "occurred_at", "id"),
        partial_index(
            "ix_job_items_by_event", "event_id", "job_id", where="event_id IS NOT NULL", unique=True
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    job_id: Mapped[int] = mapped_column(sa.ForeignKey("jobs.id", ondelete="CASCADE"))
    target_id: Mapped[int | None] = mapped_column(sa.ForeignKey("deliveries.id"))
    """The dead letter. An event of a replay has none."""
    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"))
    """Where it is sent."""
    event_type: Mapped[str]
    occurred_at: Mapped[datetime]
    tried_before: Mapped[bool]
    timed_out: Mapped[bool]
    stage: Mapped[Stage] = mapped_column(default=Stage.CHOSEN)
    canary: Mapped[bool] = mapped_column(default=False)
    note: Mapped[Message | None]
    operation_id: Mapped[int | None] = mapped_column(sa.ForeignKey("operations.id"), index=True)

    # For a replay
    event_id: Mapped[int | None] = mapped_column(sa.ForeignKey("events.id", ondelete="SET NULL"))
    """None once its payload has expired."""
    event_key: Mapped[str] = mapped_column(default="", server_default="")
    """The event's `origin_id`."""
    sent_as: Mapped[str] = mapped_column(default="", server_default="")
    doubt: Mapped[Message | None]
    """Why the receiver may already have it. It is sent only on a person's decision."""

    target: Mapped[Delivery] = relationship()
    event: Mapped[Event | None] = relationship()
    replay: Mapped[Replay | None] = relationship(
        primaryjoin=operation_id == Replay.operation_id, foreign_keys=operation_id, viewonly=True
    )
    operation: Mapped[Operation | None] = relationship()
    made: Mapped[Delivery | None] = relationship(
        secondary=table(Operation),
        primaryjoin=operation_id == Operation.id,
        secondaryjoin=made_by_call(Delivery),
        viewonly=True,
    )
    """Its redelivery."""

    @property
    def public_id(self) -> str:
        return self.event_key or self.target.public_id

    @property
    def reason(self) -> str | None:
        """Why it was not delivered, or may not have been."""
        if found := self.note or (self.operation and self.operation.error) or self.doubt:
            return str(found)
        return self.made.error.text if self.made and self.made.failed_at and self.made.error else None


class Pack(Model):
    """Dead letters of a job that are not items yet."""

    __tablename__ = "job_packs"
    __table_args__ = ({"sqlite_autoincrement": True},)  # A slow process must not unpack another job's.

    id: Mapped[int] = mapped_column(primary_key=True)
    job_id: Mapped[int] = mapped_column(sa.ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    target_ids: Mapped[str]
    """Their keys, with commas between."""


class Choice(Model):
    """A missed delivery or an event that was chosen for a replay. Its items are worked out from these."""

    __tablename__ = "job_choices"
    __table_args__ = (
        sa.Index(None, "job_id", "event_type", "occurred_at", "id"),
        partial_index("ix_job_choices_by_event", "event_id", where="event_id IS NOT NULL"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    job_id: Mapped[int] = mapped_column(sa.ForeignKey("jobs.id", ondelete="CASCADE"))
    delivery_id: Mapped[int | None] = mapped_column(sa.ForeignKey("deliveries.id"))
    """The first of its chain."""
    event_id: Mapped[int | None] = mapped_column(sa.ForeignKey("events.id", ondelete="CASCADE"))
    event_type: Mapped[str]
    occurred_at: Mapped[datetime]


class Omission(Model):
    """What was asked for and left out of a job, and why."""

    __tablename__ = "job_omissions"

    id: Mapped[int] = mapped_column(primary_key=True)
    job_id: Mapped[int] = mapped_column(sa.ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    subject: Mapped[Message]
    """An id as it was given, or a number of dead letters."""
    reason: Mapped[Message]
    size: Mapped[int] = mapped_column(default=1, server_default="1")
    """How many ids or dead letters were asked for and will be missed. It is 0 for words that are not ids."""
    pasted: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """It is a word of a replay's paste that could not be chosen, whatever the target."""
