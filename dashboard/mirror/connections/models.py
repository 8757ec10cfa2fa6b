"""Connections, their former names, and the pace and count of their requests."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model
from dashboard.core.encryption import Sealed, unseal
from dashboard.core.messages import Message
from dashboard.mirror.connections import messages
from dashboard.providers.profile import Capability, Profile
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.transport import CallOutcome
from dashboard.providers.values import Credentials


class Connection(Model):
    """One provider account in one environment."""

    __tablename__ = "connections"
    __table_args__ = (sa.UniqueConstraint("provider", "base_url", "account"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    provider: Mapped[str]
    base_url: Mapped[str]
    account: Mapped[str]
    username: Mapped[str]
    password: Mapped[str | None] = mapped_column(Sealed)
    """None once the connection is archived."""
    watch_only: Mapped[bool] = mapped_column(default=False)
    from_settings: Mapped[bool] = mapped_column(default=False)
    restored: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """It came out of a backup, and no full pass has shown yet what was sent since."""

    account_unconfirmed: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """The settings gave it a new key, and nothing has shown yet that the key is for the same account."""
    access_token: Mapped[str | None] = mapped_column(Sealed)
    refresh_token: Mapped[str | None] = mapped_column(Sealed)
    token_expires_at: Mapped[datetime | None]
    refusal: Mapped[Message | None]
    """Why the sign-in was refused. While it is set, no call is made."""

    @property
    def profile(self) -> Profile:
        return PROVIDERS[self.provider].profile

    @property
    def archived(self) -> bool:
        return self.password is None

    def credentials(self) -> Credentials:
        return Credentials(self.base_url, self.account, self.username, unseal(self.password or ""))

    def can(self, capability: Capability | str) -> bool:
        return Capability(capability) in self.profile.capabilities

    @property
    def read_only_reason(self) -> Message | None:
        """Why Hookwatch may change nothing at the provider, or None if it may."""
        if self.archived:
            return messages.archived(self.name)
        if self.restored:
            return messages.restored(self.name)
        if self.account_unconfirmed:
            return messages.account_unconfirmed(self.name)
        return messages.watch_only(self.name) if self.watch_only else None

    @property
    def why_read_only(self) -> str | None:
        """The same, in words."""
        return str(reason) if (reason := self.read_only_reason) else None


class FormerName(Model):
    """A name that a connection once had, which open pages, bookmarks and notices still use."""

    __tablename__ = "former_names"

    name: Mapped[str] = mapped_column(primary_key=True)
    """Without case."""
    connection_id: Mapped[int] = mapped_column(sa.ForeignKey("connections.id"))

    connection: Mapped[Connection] = relationship()


class Budget(Model):
    """When a connection may next be called, in seconds since 1970. Every process shares it."""

    __tablename__ = "budgets"

    connection_id: Mapped[int] = mapped_column(
        sa.ForeignKey("connections.id", ondelete="CASCADE"), primary_key=True
    )
    next_slot: Mapped[float] = mapped_column(sa.Double, default=0)
    paused_until: Mapped[float] = mapped_column(sa.Double, default=0)


class CallCount(Model):
    """How many requests to a connection have had an outcome, in every process and for all time."""

    __tablename__ = "call_counts"

    connection_id: Mapped[int] = mapped_column(
        sa.ForeignKey("connections.id", ondelete="CASCADE"), primary_key=True
    )
    outcome: Mapped[CallOutcome] = mapped_column(primary_key=True)
    count: Mapped[int] = mapped_column(sa.BigInteger)
