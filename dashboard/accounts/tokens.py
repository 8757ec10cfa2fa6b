"""API tokens."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts.models import ApiToken, Role
from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import BadInput, NotFound, Refusal
from dashboard.core.text import one_line

USE_PRECISION = timedelta(minutes=5)


def create(name: str, role: Role, actor: str) -> str:
    name = one_line(name)
    if not 0 < len(name) <= 60:
        raise BadInput("A token needs a name of at most 60 characters.")
    if db.session.scalar(sa.select(ApiToken).where(_named(name))):
        raise Refusal(f"There is already a token named “{name}”.")
    token = f"hw_{secrets.token_urlsafe(32)}"
    db.session.add(
        ApiToken(
            name=name, role=role, fingerprint=fingerprint(token), created_by=actor, created_at=clock.now()
        )
    )
    audit.record(actor, "token.create", name, detail=f"As {role}")
    db.session.commit()
    return token


def revoke(name: str, actor: str) -> None:
    name = one_line(name)
    if not changed_rows(sa.delete(ApiToken).where(_named(name))):
        raise NotFound(f"There is no token named “{name}”.")
    audit.record(actor, "token.revoke", name)
    db.session.commit()


def authenticate(token: str) -> ApiToken | None:
    found = db.session.scalar(sa.select(ApiToken).filter_by(fingerprint=fingerprint(token)))
    if found and (found.used_at is None or clock.now() - found.used_at > USE_PRECISION):
        found.used_at = clock.now()
        db.session.commit()
    return found


def _named(name: str) -> sa.ColumnElement[bool]:
    return sa.func.lower(ApiToken.name) == sa.func.lower(name)
