"""Users, and the ways in which they prove who they are. Of any token, only a fingerprint is stored."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from dashboard.core import clock
from dashboard.core.database import Model
from dashboard.core.encryption import Sealed, fingerprint
from dashboard.core.i18n import lazy_gettext


class Role(StrEnum):
    VIEWER = "viewer"
    SUPPORT = "support"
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
    Role.SUPPORT: lazy_gettext("Support"),
    Role.OPERATOR: lazy_gettext("Operator"),
    Role.ADMIN: lazy_gettext("Admin"),
}


class SignInMethod(StrEnum):
    PASSWORD = "password"
    SSO = "sso"
    COMMAND_LINE = "command_line"
    """By a link from `hookwatch user reset`, while passwords are off."""

    @property
    def label(self) -> str:
        return str(_METHOD_LABELS[self])


_METHOD_LABELS = {
    SignInMethod.PASSWORD: lazy_gettext("Password"),
    SignInMethod.SSO: lazy_gettext("Single sign-on"),
    SignInMethod.COMMAND_LINE: lazy_gettext("Link from the command line"),
}


class User(Model):
    __tablename__ = "users"
    __table_args__ = (
        sa.Index("uq_users_sso", "sso_issuer", "sso_subject", unique=True),
        {"sqlite_autoincrement": True},  # An old form must never reach a newer row.
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    """None until the user follows their link, and for one who uses single sign-on."""
    created_at: Mapped[datetime]
    disabled_at: Mapped[datetime | None]
    sso_issuer: Mapped[str | None]
    sso_subject: Mapped[str | None]
    second_factor_since: Mapped[datetime | None]
    totp_secret: Mapped[str | None] = mapped_column(Sealed)
    """None also if it was lost with the key. The second factor is then still on."""
    totp_step: Mapped[int | None] = mapped_column(sa.BigInteger)
    """No code of this time step, or an earlier one, works."""
    language: Mapped[str | None]
    """A tag such as "es-MX", or None for the browser's."""

    @property
    def password_mark(self) -> str | None:
        """A short value that changes with the password, and says nothing about it."""
        return self.password_hash and fingerprint(self.password_hash)[:8]


class RemovedUser(Model):
    """Someone to whom single sign-on must not give a new account."""

    __tablename__ = "removed_users"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str]
    sso_issuer: Mapped[str | None]
    sso_subject: Mapped[str | None]
    removed_at: Mapped[datetime]


class RecoveryCode(Model):
    """One that has not been used."""

    __tablename__ = "recovery_codes"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id", ondelete="CASCADE"))


class SignInPolicy(Model):
    """One row, once an admin has chosen."""

    __tablename__ = "sign_in_policy"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    requires_second_factor: Mapped[bool]


class Session(Model):
    __tablename__ = "sessions"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]
    started_at: Mapped[datetime] = mapped_column(server_default="0")
    method: Mapped[SignInMethod] = mapped_column(server_default="password")
    address: Mapped[str | None]
    user_agent: Mapped[str | None]
    pending: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """It waits for the second factor, and opens nothing else."""
    new_totp_secret: Mapped[str | None] = mapped_column(Sealed)
    """Shown to this session, and not yet confirmed with a code."""
    sso_issuer: Mapped[str | None]
    """The identity provider that opened it."""
    sso_subject: Mapped[str | None]
    """With the role: who takes the account over, if this pending session is given its code."""
    sso_role: Mapped[Role | None]

    user: Mapped[User] = relationship()


class PasswordLink(Model):
    """A one-time link to choose a password. With no user, it is the link that sets up the first admin."""

    __tablename__ = "password_links"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]
    from_command_line: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
    """Only such a link works while passwords are off."""

    user: Mapped[User | None] = relationship()


class PasswordTry(Model):
    """A password or a code that was wrong, or is still being checked."""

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
    expires_at: Mapped[datetime | None]

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= clock.now()

    @property
    def actor(self) -> str:
        return f"token {self.name}"
