"""Signing in and out. Sessions live in the database, so that ending one takes effect at once."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts import holds, passwords, queries
from dashboard.accounts.models import Session, User
from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import UserError
from dashboard.core.text import clip

LIFETIME = timedelta(days=7)


def sign_in(email: str, password: str, address: str) -> str:
    """Returns the new session's token."""
    email = clip(email.strip().lower(), 320)
    user = queries.user_by_email(email)
    if not passwords.verify(user, password, email=email, address=address) or user is None:
        # What was typed as an unknown email may be a password, so it is not recorded.
        actor = user.email if user else "unknown user"
        audit.record(actor, "user.sign_in", outcome=Outcome.FAILED, detail=f"From {address}")
        db.session.commit()
        raise UserError("The email or the password is wrong.")
    return start(user, address)


def start(user: User, address: str) -> str:
    if holds.is_held(user):
        audit.record(
            user.email, "user.sign_in", outcome=Outcome.FAILED, detail=f"From {address}, before a review"
        )
        db.session.commit()
        raise UserError(holds.WAITING)
    token = secrets.token_urlsafe(32)
    db.session.execute(sa.delete(Session).where(~_is_current()))
    db.session.add(
        Session(fingerprint=fingerprint(token), user_id=user.id, expires_at=clock.now() + LIFETIME)
    )
    audit.record(user.email, "user.sign_in", detail=f"From {address}")
    db.session.commit()
    return token


def user_of(token: str) -> User | None:
    return db.session.scalar(
        sa.select(User).join(Session).where(Session.fingerprint == fingerprint(token), _is_current())
    )


def sign_out(user: User, token: str) -> None:
    db.session.execute(sa.delete(Session).filter_by(fingerprint=fingerprint(token)))
    audit.record(user.email, "user.sign_out")
    db.session.commit()


def _is_current() -> sa.ColumnElement[bool]:
    """One that began in the future came from a fast clock, and would last too long."""
    return (Session.expires_at > clock.now()) & (Session.expires_at <= clock.horizon() + LIFETIME)
