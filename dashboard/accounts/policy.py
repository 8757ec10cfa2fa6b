"""Which ways of signing in are open, by the settings and by an admin's choice."""

import sqlalchemy as sa

from dashboard import settings
from dashboard.accounts.models import SignInPolicy, User
from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.core.i18n import _


def allows_passwords() -> bool:
    return settings.current().password_sign_in


def issuer() -> str:
    """The identity provider's, or else empty."""
    return settings.current().oidc_issuer or ""


def offers_sso() -> bool:
    return bool(issuer())


def requires_second_factor() -> bool:
    return bool(db.session.scalar(sa.select(SignInPolicy.requires_second_factor)))


def refuse_if_passwords_are_off() -> None:
    if not allows_passwords():
        raise UserError(_("Passwords are turned off. Use single sign-on."))


def uses_sso(user: User) -> bool:
    """Whether the account belongs to the identity provider that the settings name now."""
    return user.sso_issuer == issuer()


def can_sign_in(user: User) -> bool:
    """One who has no password yet cannot be counted on: their link may have expired."""
    by_password = user.password_hash is not None and allows_passwords()
    return user.disabled_at is None and (by_password or uses_sso(user))
