"""Users, and the ways in which they prove who they are. Of any token, only a fingerprint is stored."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core.database import Model
from dashboard.core.encryption import fingerprint
from dashboard.core.i18n import lazy_gettext


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    @property
    def label(self) -> str:
        return str(_ROLE_LABELS[self])

    def covers(self, needed: "Role") -> bool:
        """Whether this role may do all that the other may."""
        ranks = list(Role)
        return ranks.index(self) >= ranks.index(needed)


_ROLE_LABELS = {
    Role.VIEWER: lazy_gettext("Viewer"),
    Role.OPERATOR: lazy_gettext("Operator"),
    Role.ADMIN: lazy_gettext("Admin"),
}


class User(Model):
    __tablename__ = "users"
    __table_args__ = ({"sqlite_autoincrement": True},)  # An old form must never reach a newer row.

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    """None until the user follows their link."""
    created_at: Mapped[datetime]

    @property
    def password_mark(self) -> str | None:
        """A short value that changes with the password, and says nothing about it."""
        return self.password_hash and fingerprint(self.password_hash)[:8]


class Session(Model):
    __tablename__ = "sessions"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]


class PasswordLink(Model):
    """A one-time link to choose a password. With no user, it is the link that sets up the first admin."""

    __tablename__ = "password_links"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]

    user: Mapped[User | None] = relationship()


class PasswordTry(Model):
    """A password that was wrong, or is still being checked."""

    __tablename__ = "password_tries"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str]
    """Its fingerprint, since people type passwords there by mistake."""
    address: Mapped[str]
    at: Mapped[datetime] = mapped_column(index=True)


class ApiToken(Model):
    __tablename__ = "api_tokens"
    __table_args__ = ({"sqlite_autoincrement": True},)  # An old form must never reach a newer row.

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    fingerprint: Mapped[str] = mapped_column(unique=True)
    created_by: Mapped[str]
    created_at: Mapped[datetime]
    used_at: Mapped[datetime | None]

    @property
    def actor(self) -> str:
        return f"token {self.name}"
