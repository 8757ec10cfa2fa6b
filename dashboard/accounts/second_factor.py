"""Sets up, checks, requires and resets the second factor of accounts that have a password."""

from dataclasses import dataclass

import pyotp
import sqlalchemy as sa

from dashboard.accounts import actions, codes, messages, policy, sessions, sso
from dashboard.accounts.models import Session, SignInMethod, SignInPolicy, User
from dashboard.accounts.sessions import Device
from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import changed_rows, db, lock
from dashboard.core.encryption import fingerprint, seal, unseal
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction


@dataclass(frozen=True)
class Enrolment:
    token: str
    """Of the session that replaces all of the user's others."""
    recovery_codes: list[str]


def finish_sign_in(token: str, typed: str, device: Device) -> str:
    """Spend a code on a pending session, and return the token of a full one."""
    user = _session(token).user
    sessions.refuse_if_barred(user, device)
    codes.count_try(user)
    with transaction():
        actions.lock_users()
        pending = _session(token)
        if codes.spend_app_code(user, typed):
            return _admit(pending, device, by_recovery_code=False)
        if codes.spend_recovery_code(user, typed):
            return _admit(pending, device, by_recovery_code=True)
    sessions.record_refusal(user.email, messages.wrong_code(device.address))
    raise UserError(_("That code is wrong, or has been used. Wait for the next one, and try again."))


def new_secret(token: str) -> str:
    """The secret that a session offers to an app. It stays the same until it is confirmed, and no other sees it."""
    with transaction():
        unset = sa.update(Session).filter_by(fingerprint=fingerprint(token), new_totp_secret=None)
        changed_rows(unset.values(new_totp_secret=seal(pyotp.random_base32())))
    return unseal(_session(token).new_totp_secret or "")


def enrol(token: str, typed: str, password: str, device: Device) -> Enrolment:
    """Turn the second factor on, with a code of the session's new secret. A pending one needs no password."""
    session = _session(token)
    user = session.user
    _refuse_if_enrolled(user)
    if not session.pending:
        actions.confirm_password(user, password, device, "user.add_second_factor")
    sessions.refuse_if_barred(user, device)
    with transaction():
        lock(User, user.id)
        session = _session(token)
        _refuse_if_enrolled(user)
        secret, method = session.new_totp_secret, session.method
        step = codes.step_of(unseal(secret), typed) if secret else None
        if step is None:
            raise UserError(_("That code is wrong. Check that your phone’s clock is right, and try again."))
        user.second_factor_since, user.totp_secret, user.totp_step = clock.now(), secret, step
        sessions.end_all(user)
        audit.record(user.email, "user.add_second_factor", user.email)
        return Enrolment(sessions.start(user, device, method), codes.issue_recovery_codes(user))


def replace_recovery_codes(user: User, password: str, device: Device, seen: Seen = UNSEEN) -> list[str]:
    actions.confirm_password(user, password, device, "user.replace_recovery_codes")
    with transaction():
        _lock_enrolled(user, seen)
        seen.require(_("The list of your recovery codes"), codes=codes.recovery_marks(user))
        audit.record(user.email, "user.replace_recovery_codes", user.email)
        return codes.issue_recovery_codes(user)


def remove(user: User, password: str, device: Device, seen: Seen = UNSEEN) -> None:
    """Remove one's own. Where it is required, the sessions end, and the next sign-in sets up another."""
    actions.confirm_password(user, password, device, "user.remove_second_factor")
    with transaction():
        _lock_enrolled(user, seen)
        codes.clear(user)
        if policy.requires_second_factor():
            sessions.end_all(user)
        audit.record(user.email, "user.remove_second_factor", user.email)


@transaction()
def reset(user_id: int, actor: str, seen: Seen = UNSEEN) -> User:
    """Remove someone's second factor, and end their sessions. Their password stays."""
    user = actions.locked_user(user_id)
    _lock_enrolled(user, seen)
    codes.clear(user)
    sessions.end_all(user)
    audit.record(actor, "user.reset_second_factor", user.email)
    return user


@transaction()
def set_required(required: bool, actor: str) -> None:
    """Requiring it ends each session that a password alone has opened."""
    actions.lock_users()
    if required == policy.requires_second_factor():
        return
    db.session.merge(SignInPolicy(id=1, requires_second_factor=required))
    if required:
        without = sa.select(User.id).filter_by(second_factor_since=None)
        changed_rows(
            sa.delete(Session).where(Session.user_id.in_(without), Session.method != SignInMethod.SSO)
        )
    audit.record(actor, "second_factor.require" if required else "second_factor.make_optional")


def _admit(pending: Session, device: Device, *, by_recovery_code: bool) -> str:
    user, method = pending.user, pending.method
    codes.forget_tries(user)
    if pending.sso_issuer and pending.sso_subject and pending.sso_role:
        return sso.link(user, pending.sso_issuer, pending.sso_subject, pending.sso_role, device)
    db.session.delete(pending)
    detail = messages.with_recovery_code if by_recovery_code else messages.with_second_factor
    return sessions.start(user, device, method, detail(device.address))


def _session(token: str) -> Session:
    if found := sessions.find(token):
        return found
    raise UserError(_("The sign-in has expired. Start again."))


def _refuse_if_enrolled(user: User) -> None:
    if user.second_factor_since:
        raise UserError(_("You already have a second factor."))


def _lock_enrolled(user: User, seen: Seen) -> None:
    lock(User, user.id)
    if user.second_factor_since is None:
        raise UserError(_("%(email)s has no second factor.", email=user.email))
    seen.require(_("The second factor of %(email)s", email=user.email), factor=user.second_factor_since)
