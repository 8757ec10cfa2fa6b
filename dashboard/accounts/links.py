"""One-time links: to set up the first admin, to join, and to reset a password."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts import actions, holds, messages, policy, queries, sessions
from dashboard.accounts.models import PasswordLink, Role, SignInMethod, User
from dashboard.accounts.sessions import Device
from dashboard.audit import actions as audit
from dashboard.audit.models import COMMAND_LINE, SET_UP_LINK
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction

LIFETIME = timedelta(hours=24)


@transaction()
def set_up_token() -> str | None:
    """A token for the first admin, or None once there is a user, or if passwords are off."""
    return _issue(None) if policy.allows_passwords() and not queries.users() else None


@transaction()
def invite(email: str, role: Role, actor: str) -> str:
    """Add a user with no password, and return the token of their link."""
    policy.refuse_if_passwords_are_off()
    user = actions.new_user(email, role, None, actor)
    db.session.flush()
    return _issue(user.id)


@transaction()
def reset_password(user: User, actor: str, seen: Seen = UNSEEN) -> str:
    """Return the token of a new link. The old password stops working at once, since it may have been stolen."""
    user = actions.locked_user(user.id)
    subject = _("The password of %(email)s", email=user.email)
    seen.require(subject, email=user.email, password=user.password_mark)
    if (
        actor == COMMAND_LINE
    ):  # The way back in, also for the last admin, after a restore, or without passwords.
        holds.lift(user, actor)
        actions.enable(user, actor)
    else:
        policy.refuse_if_passwords_are_off()
        actions.refuse_if_sso(user)
        actions.keep_an_admin(besides=user)
    actions.replace_password(user, None)
    audit.record(actor, "user.reset_password", user.email)
    return _issue(user.id, from_command_line=actor == COMMAND_LINE)


def find(token: str) -> PasswordLink:
    link = db.session.get(PasswordLink, fingerprint(token))
    if (
        link is None
        or not clock.now() < link.expires_at <= clock.horizon() + LIFETIME
        or (link.user is None and queries.users())
    ):
        raise _spent()
    if not link.from_command_line:
        policy.refuse_if_passwords_are_off()
    return link


def redeem(token: str, email: str, password: str, device: Device) -> str:
    """Spend a link on a password, and return the token of a new session. Only the first admin gives an email.

    A link stands in for the password alone, so the session is pending if a second factor is due.
    """
    if user := find(token).user:
        sessions.refuse_if_barred(user, device)
    with transaction():
        if not changed_rows(sa.delete(PasswordLink).filter_by(user_id=user.id if user else None)):
            raise _spent()
        if user is None:
            user = actions.new_user(email, Role.ADMIN, password, actor=SET_UP_LINK)
            db.session.flush()
        else:
            actions.replace_password(user, password)
            audit.record(user.email, "user.change_password", user.email, detail=messages.by_link())
        method = SignInMethod.PASSWORD if policy.allows_passwords() else SignInMethod.COMMAND_LINE
        return sessions.start_after_password(user, device, method)


def _issue(user_id: int | None, *, from_command_line: bool = False) -> str:
    token = secrets.token_urlsafe(32)
    db.session.add(
        PasswordLink(
            fingerprint=fingerprint(token),
            user_id=user_id,
            expires_at=clock.now() + LIFETIME,
            from_command_line=from_command_line,
        )
    )
    return token


def _spent() -> NotFound:
    return NotFound(_("This link has expired or has been used. Ask an admin for a new one."))
