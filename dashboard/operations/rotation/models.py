"""A cutover: the checklist that takes a new secret from the provider to every receiver."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core import clock
from dashboard.core.database import partial_index
from dashboard.ledger.models import Kind
from dashboard.mirror.endpoints.models import host_and_path
from dashboard.mirror.endpoints.secret_holders import SecretHolder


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
    def holds_secret(self) -> bool:
        unexpired = self.secret_expires_at is not None and clock.now() < self.secret_expires_at
        return self.answered and self.secret is not None and unexpired

    def end(self, actor: str, ending: CutoverEnding) -> None:
        """Close it. A secret that nobody has stored stays: the provider may still sign its last retries with it."""
        self.closed_at, self.closed_by, self.ending = clock.now(), actor, ending
        if not self.holds_secret:
            self.secret = None

    def shows_secret_to(self, actor: str) -> bool:
        return self.holds_secret and self.call is not None and self.call.actor == actor
