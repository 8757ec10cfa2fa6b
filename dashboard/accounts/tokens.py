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
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.core.transactions import transaction

MAX_NAME = 60
USE_PRECISION = timedelta(minutes=5)


@transaction()
def create(name: str, role: Role, actor: str) -> str:
    name = one_line(name)
    if not 0 < len(name) <= MAX_NAME:
        raise BadInput(_("A token needs a name of at most %(most)s characters.", most=MAX_NAME))
    if _named(name):
        raise UserError(_("There is already a token named “%(name)s”.", name=name))
    token = f"hw_{secrets.token_urlsafe(32)}"
    db.session.add(
        ApiToken(
            name=name, role=role, fingerprint=fingerprint(token), created_by=actor, created_at=clock.now()
        )
    )
    audit.record(actor, "token.create", name, detail=messages.role_given(role))
    return token


@transaction()
def revoke_by_id(token_id: int, actor: str, seen: Seen = UNSEEN) -> str:
    """Revoke a token, and return its name."""
    name: str | None = db.session.scalar(sa.delete(ApiToken).filter_by(id=token_id).returning(ApiToken.name))
    if name is None:
        raise NotFound(_("That token has already been revoked."))
    seen.require(_("That token"), name=name)
    audit.record(actor, "token.revoke", name)
    return name


def revoke(name: str, actor: str) -> None:
    if (token := _named(one_line(name))) is None:
        raise NotFound(f"There is no token named “{one_line(name)}”.")
    revoke_by_id(token.id, actor)


def authenticate(token: str) -> ApiToken | None:
    found = db.session.scalar(sa.select(ApiToken).filter_by(fingerprint=fingerprint(token)))
    if found and (found.used_at is None or abs(clock.now() - found.used_at) > USE_PRECISION):
        with transaction():
            found.used_at = clock.now()
    return found


def _named(name: str) -> ApiToken | None:
    """The token with a name. Letter case is ignored, unless one has exactly that name."""
    alike = [each for each in queries.tokens() if each.name.casefold() == name.casefold()]
    return max(alike, key=lambda each: each.name == name, default=None)
