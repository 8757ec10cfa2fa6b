"""API tokens."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts import messages, queries
from dashboard.accounts.models import ApiToken, Role
from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.i18n import _, number
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import transaction

MAX_NAME = 60
MAX_DAYS = 3650
USE_PRECISION = timedelta(minutes=5)


@transaction()
def create(name: str, role: Role, actor: str, days: int | None = None) -> str:
    """Return a new token, which works for that many days, or else until it is revoked."""
    name = one_line(name)
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise BadInput(_("A token lasts from 1 to %(most)s days.", most=number(MAX_DAYS)))
    expires_at = clock.now() + timedelta(days=days) if days else None
    if not 0 < len(name) <= MAX_NAME:
        raise BadInput(_("A token needs a name of at most %(most)s characters.", most=MAX_NAME))
    if _named(name):
        raise UserError(_("There is already a token named “%(name)s”.", name=name))
    token = f"hw_{secrets.token_urlsafe(32)}"
    db.session.add(
        ApiToken(
            name=name,
            role=role,
            fingerprint=fingerprint(token),
            created_by=actor,
            created_at=clock.now(),
            expires_at=expires_at,
        )
    )
    detail = messages.role_given_until(role, expires_at) if expires_at else messages.role_given(role)
    audit.record(actor, "token.create", name, detail=detail)
    return token


@transaction()
def revoke_by_id(token_id: int, actor: str, seen: Seen = UNSEEN) -> str:
    """Revoke a token, and return its name."""
    name: str | None = db.session.scalar(sa.delete(ApiToken).filter_by(id=token_id).returning(ApiToken.name))
    if name is None:
        raise NotFound(_("That token has already been revoked."))
    seen.require(_("This token"), name=name)
    audit.record(actor, "token.revoke", name)
    return name


def revoke(name: str, actor: str) -> None:
    if (token := _named(one_line(name))) is None:
        raise NotFound(f"There is no token named “{one_line(name)}”.")
    revoke_by_id(token.id, actor)


def authenticate(token: str) -> ApiToken | None:
    """Find a token, and note its use every few minutes. The caller refuses one that has expired."""
    found = db.session.scalar(sa.select(ApiToken).filter_by(fingerprint=fingerprint(token)))
    if found is None or found.has_expired:
        return found
    if found.used_at is None or abs(clock.now() - found.used_at) > USE_PRECISION:
        with transaction():
            found.used_at = clock.now()
    return found


def _named(name: str) -> ApiToken | None:
    """The token with a name. Letter case is ignored, unless one has exactly that name."""
    alike = [each for each in queries.tokens() if each.name.casefold() == name.casefold()]
    return max(alike, key=lambda each: each.name == name, default=None)
