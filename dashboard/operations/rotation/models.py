"""A cutover: the checklist that takes a new secret from the provider to every receiver."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.audit.models import COMMAND_LINE
from dashboard.core import clock
from dashboard.core.database import partial_index
from dashboard.core.messages import Message
from dashboard.ledger.models import Kind
from dashboard.mirror.endpoints.models import host_and_path
from dashboard.mirror.endpoints.secret_holders import SecretHolder
from dashboard.operations.rotation import messages
from dashboard.settings import LONGEST_COMMAND_SECONDS

KEPT_FOR = timedelta(hours=24)
SCRIPT_ACTORS = (COMMAND_LINE, "token ")
"""How the names of callers with no browser begin."""
LONGEST_RUN = timedelta(seconds=LONGEST_COMMAND_SECONDS, minutes=1)
"""A deadline that is further off was written by a fast clock."""


class CutoverReason(StrEnum):
    ROUTINE = "routine"
    LEAKED = "leaked"
    NEW_ENDPOINT = "new_endpoint"


class CutoverEnding(StrEnum):
    VERIFIED = "verified"
    ATTESTED = "attested"
    """On the operator's word, where the provider gives no evidence."""
    UNVERIFIED = "unverified"
    ABANDONED = "abandoned"
    ENDPOINT_DEACTIVATED = "endpoint_deactivated"


class CutoverStep(StrEnum):
    PREPARE = "prepare"
    CALLING = "calling"
    IN_DOUBT = "in_doubt"
    """The call may have been carried out, and no secret came back."""
    STORE = "store"
    DEPLOY = "deploy"
    CLOSED = "closed"


class Cutover(SecretHolder):
    noun = "cutover"

    __tablename__ = "cutovers"
    __table_args__ = (
        partial_index("uq_cutovers_open", "endpoint_id", where="closed_at IS NULL", unique=True),
    )

    reason: Mapped[CutoverReason]
    checks: Mapped[list[str]] = mapped_column(sa.JSON, default=list)
    """The preparations that have been confirmed."""

    secret_expires_at: Mapped[datetime | None]
    rotated_at: Mapped[datetime | None]
    provider_rotated_at: Mapped[datetime | None]
    shown_at: Mapped[datetime | None]
    stored_at: Mapped[datetime | None]
    taken_by: Mapped[str | None]
    """The operator who last asked for a secret that was not issued to them."""

    command_deadline: Mapped[datetime | None]
    """Set while the secret command runs. One that has passed was left by a process that died."""
    command_error: Mapped[Message | None]
    stored_by_command: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    log_review: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    """After a leak, the latest `LogReview`. The log itself is never stored."""

    closed_at: Mapped[datetime | None]
    closed_by: Mapped[str | None]
    ending: Mapped[CutoverEnding | None]
    proof_id: Mapped[str | None]
    """The provider's id of the delivery that had proved the new secret when this was closed."""
    proved_at: Mapped[datetime | None]
    final_counts: Mapped[dict[str, int] | None] = mapped_column(sa.JSON(none_as_null=True))
    """The failures since the rotation, as they stood when this was closed. None if they were not recorded."""

    cleared_at: Mapped[datetime | None]
    """When, after it was closed with its reply lost, someone saw in the receiver's logs that deliveries verify."""
    cleared_by: Mapped[str | None]

    @property
    def label(self) -> str:
        return self.endpoint.label if self.endpoint else host_and_path(self.url)

    @property
    def registering(self) -> bool:
        call = self.call or self.last_try
        return call is not None and call.kind is Kind.REGISTER

    @property
    def step(self) -> CutoverStep:
        if self.closed_at:
            return CutoverStep.CLOSED
        if self.call is None:
            return CutoverStep.PREPARE
        if self.calling:
            return CutoverStep.CALLING
        if not self.answered:
            return CutoverStep.IN_DOUBT
        return CutoverStep.DEPLOY if self.stored_at else CutoverStep.STORE

    @property
    def progress(self) -> dict[str, object]:
        """What a page must have shown for its buttons to act."""
        return {"step": self.step, "tries": self.tries}

    @property
    def secret_kept_until(self) -> datetime | None:
        """None while the checklist waits for the secret command, since this is the only copy of a live secret."""
        return None if self._left_to_command and not self.closed_at else self.secret_expires_at

    @property
    def secret_expired(self) -> bool:
        return self.secret_kept_until is not None and self.secret_kept_until <= clock.now()

    @property
    def holds_secret(self) -> bool:
        return self.answered and self.secret is not None and not self.secret_expired

    def end(self, actor: str, ending: CutoverEnding) -> None:
        """Close it. A secret that nobody has stored stays: the provider may still sign its last retries with it."""
        if self.awaits_command:
            self.secret_expires_at = clock.now() + KEPT_FOR
        self.closed_at, self.closed_by, self.ending = clock.now(), actor, ending
        if not self.holds_secret:
            self.secret = None

    @property
    def command_running(self) -> bool:
        deadline, now = self.command_deadline, clock.now()
        return deadline is not None and now < deadline <= now + LONGEST_RUN

    @property
    def awaits_command(self) -> bool:
        """Whether it holds a secret that the secret command is storing, or failed to store."""
        return self.holds_secret and self._left_to_command

    @property
    def _left_to_command(self) -> bool:
        return bool(self.command_deadline or self.command_error)

    @property
    def command_failure(self) -> Message | None:
        """Why the secret command's last run did not store the secret, unless someone has stored it since."""
        if self.stored_at:
            return None
        if self.command_deadline and not self.command_running:
            return messages.command_interrupted()
        return self.command_error

    @property
    def can_be_taken(self) -> bool:
        """Whether any operator may ask for the secret: its command failed, or its caller has no browser."""
        by_script = self.call is not None and self.call.actor.startswith(SCRIPT_ACTORS)
        return self.holds_secret and (by_script or self.command_failure is not None)

    @property
    def old_secret_confirmed_gone(self) -> bool:
        """Whoever finishes a rotation confirms it. The command line asks nobody."""
        finished = self.closed_by != COMMAND_LINE and self.ending is not CutoverEnding.ENDPOINT_DEACTIVATED
        return finished and self.stored_at is not None and self.answered and not self.registering

    def shows_secret_to(self, actor: str) -> bool:
        """A secret that is meant for the command is shown only to someone who has asked for it."""
        caller = self.call.actor if self.call and not self.awaits_command else None
        return self.holds_secret and actor in (caller, self.taken_by)
