"""Signing in and out. Sessions live in the database, so that ending one takes effect at once."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts import holds, messages, passwords, queries
from dashboard.accounts.models import Session, User
from dashboard.audit import actions as audit
from dashboard.audit.models import UNKNOWN_USER, Outcome
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.text import clip
from dashboard.core.transactions import transaction

LIFETIME = timedelta(days=7)
_IS_CURRENT = (Session.expires_at > sa.bindparam("now", callable_=clock.now)) & (
    Session.expires_at <= sa.bindparam("latest", callable_=lambda: clock.horizon() + LIFETIME)
)
"""Whether a session is valid now. One that began in the future came from a fast clock, and is not."""
_USER = sa.select(User).join(Session).where(Session.fingerprint == sa.bindparam("fingerprint"), _IS_CURRENT)


def sign_in(email: str, password: str, address: str) -> str:
    """Check a password, and return the token of a new session."""
    email = clip(email.strip().lower(), 320)
    user = queries.user_by_email(email)
    if not passwords.verify(user, password, email=email, address=address) or user is None:
        # What was typed as an unknown email may be a password, so it is not recorded.
        actor = user.email if user else UNKNOWN_USER
        with transaction():
            audit.record(actor, "user.sign_in", outcome=Outcome.FAILED, detail=messages.from_address(address))
        raise UserError(_("The email or the password is wrong."))
    refuse_if_held(user, address)
    with transaction():
        return start(user, address)


def refuse_if_held(user: User, address: str) -> None:
    """Refuse a user who awaits a review after a restore. The refusal is audited in a transaction of its own."""
    if holds.is_held(user):
        detail = messages.before_review(address)
        with transaction():
            audit.record(user.email, "user.sign_in", outcome=Outcome.FAILED, detail=detail)
        raise UserError(str(holds.WAITING))


def start(user: User, address: str) -> str:
    """Make a session within the caller's transaction, and return its token. Call `refuse_if_held` first."""
    token = secrets.token_urlsafe(32)
    changed_rows(sa.delete(Session).where(~_IS_CURRENT))
    db.session.add(
        Session(fingerprint=fingerprint(token), user_id=user.id, expires_at=clock.now() + LIFETIME)
    )
    audit.record(user.email, "user.sign_in", detail=messages.from_address(address))
    return token


def user_of(token: str) -> User | None:
    return db.session.scalar(_USER, {"fingerprint": fingerprint(token)})


@transaction()
def sign_out(user: User, token: str) -> None:
    db.session.execute(sa.delete(Session).filter_by(fingerprint=fingerprint(token)))
    audit.record(user.email, "user.sign_out")
