"""Signing in and out. Sessions live in the database, so that ending one takes effect at once."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import contains_eager

from dashboard.accounts import holds, messages, passwords, policy, queries
from dashboard.accounts.models import Session, SignInMethod, User
from dashboard.audit import actions as audit
from dashboard.audit.models import UNKNOWN_USER, Outcome
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import NotFound, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.core.text import clip
from dashboard.core.transactions import transaction

LIFETIME = timedelta(days=7)
SSO_LIFETIME = timedelta(hours=12)
"""Groups are read only at a sign-in, so this is how long someone who has left can stay."""
PENDING_LIFETIME = timedelta(minutes=15)

_IS_CURRENT = (
    (Session.expires_at > sa.bindparam("now", callable_=clock.now))
    & (Session.started_at <= sa.bindparam("latest", callable_=clock.horizon))
    & (
        (Session.method != SignInMethod.PASSWORD)
        | sa.bindparam("passwords", callable_=policy.allows_passwords, type_=sa.Boolean)
    )
    & (
        (Session.method != SignInMethod.SSO)
        | (Session.sso_issuer == sa.bindparam("issuer", callable_=policy.issuer))
    )
)
"""Whether a session is valid now. Its way in must still be open, and one from the future came from a fast clock."""
_HAS_TOKEN = (Session.fingerprint == sa.bindparam("fingerprint")) & User.disabled_at.is_(None)
_USER = sa.select(User).join(Session).where(_HAS_TOKEN, _IS_CURRENT, ~Session.pending)


@dataclass(frozen=True)
class Device:
    """Where a request came from."""

    address: str
    user_agent: str = ""


def sign_in(email: str, password: str, device: Device) -> str:
    """Check a password, and return the token of a new session, which may be pending."""
    policy.refuse_if_passwords_are_off()
    email = clip(email.strip().lower(), 320)
    user = queries.user_by_email(email)
    checked_hash = user.password_hash if user else None
    if not passwords.verify(user, password, email=email, address=device.address) or user is None:
        # What was typed as an unknown email may be a password, so it is not recorded.
        record_refusal(user.email if user else UNKNOWN_USER, messages.from_address(device.address))
        raise UserError(_("The email or the password is wrong."))
    refuse_if_barred(user, device)
    with transaction():
        passwords.lock_unchanged(user, checked_hash)
        return start_after_password(user, device, SignInMethod.PASSWORD)


@transaction()
def record_refusal(actor: str, detail: Message) -> None:
    audit.record(actor, "user.sign_in", outcome=Outcome.FAILED, detail=detail)


def refuse_if_barred(user: User, device: Device) -> None:
    """Refuse a user who is disabled, or awaits a review after a restore. It is audited in a transaction of its own."""
    if user.disabled_at:
        record_refusal(user.email, messages.while_disabled(device.address))
        raise UserError(_("Your account is disabled. Ask an admin to enable it."))
    if holds.is_held(user):
        record_refusal(user.email, messages.before_review(device.address))
        raise UserError(str(holds.WAITING))


def start_after_password(user: User, device: Device, method: SignInMethod) -> str:
    """Like `start`, but the session is pending if the user has a second factor, or must set one up."""
    lock(User, user.id)
    if user.second_factor_since or policy.requires_second_factor():
        return start_pending(user, device, method)
    return start(user, device, method)


def start(user: User, device: Device, method: SignInMethod, detail: Message | None = None) -> str:
    """Make a session within the caller's transaction, and return its token. Call `refuse_if_barred` first."""
    audit.record(user.email, "user.sign_in", detail=detail or messages.from_address(device.address))
    if method is SignInMethod.SSO:
        return _add(user, device, method, SSO_LIFETIME, sso_issuer=user.sso_issuer)
    return _add(user, device, method, LIFETIME)


def start_pending(user: User, device: Device, method: SignInMethod, **claimed: object) -> str:
    """Make a session that opens nothing but the second factor's pages, within the caller's transaction."""
    return _add(user, device, method, PENDING_LIFETIME, pending=True, **claimed)


def user_of(token: str) -> User | None:
    return db.session.scalar(_USER, {"fingerprint": fingerprint(token)})


def find(token: str) -> Session | None:
    """A current session, pending or not, with its user."""
    query = sa.select(Session).join(User).options(contains_eager(Session.user))
    return db.session.scalar(query.where(_HAS_TOKEN, _IS_CURRENT), {"fingerprint": fingerprint(token)})


def list_sessions(user: User) -> list[Session]:
    theirs = sa.select(Session).filter_by(user_id=user.id, pending=False).where(_IS_CURRENT)
    return list(db.session.scalars(theirs.order_by(Session.started_at.desc(), Session.fingerprint)))


@transaction()
def end(user: User, fingerprints: list[str]) -> int:
    """End some of one's own sessions, and say how many there were."""
    chosen = sa.delete(Session).where(Session.user_id == user.id, Session.fingerprint.in_(fingerprints))
    ended = changed_rows(chosen)
    if not ended:
        raise NotFound(_("That session has already ended."))
    audit.record(user.email, "user.end_sessions", user.email, detail=messages.sessions_ended(ended))
    return ended


def end_all(user: User) -> None:
    """Within the caller's transaction."""
    db.session.execute(sa.delete(Session).filter_by(user_id=user.id))


@transaction()
def sign_out(user: User, token: str) -> None:
    db.session.execute(sa.delete(Session).filter_by(fingerprint=fingerprint(token)))
    audit.record(user.email, "user.sign_out")


def _add(user: User, device: Device, method: SignInMethod, lifetime: timedelta, **more: object) -> str:
    token, now = secrets.token_urlsafe(32), clock.now()
    changed_rows(sa.delete(Session).where(~_IS_CURRENT))
    db.session.add(
        Session(
            fingerprint=fingerprint(token),
            user_id=user.id,
            method=method,
            started_at=now,
            expires_at=now + lifetime,
            address=clip(device.address, 100),
            user_agent=clip(device.user_agent, 400),
            **more,
        )
    )
    return token
