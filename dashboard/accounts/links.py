"""One-time links: to set up the first admin, to join, and to reset a password."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from dashboard.accounts import actions, queries
from dashboard.accounts.models import PasswordLink, Role, User
from dashboard.audit import actions as audit
from dashboard.audit.models import COMMAND_LINE
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import fingerprint
from dashboard.core.errors import NotFound
from dashboard.core.seen import UNSEEN, Seen

LIFETIME = timedelta(hours=24)
SPENT = "This link has expired or has been used. Ask an admin for a new one."


def set_up_token() -> str | None:
    """A token for the first admin, or None once there is a user."""
    return None if queries.users() else _issue(None)


def invite(email: str, role: Role, actor: str) -> str:
    user = actions.new_user(email, role, None, actor)
    db.session.flush()
    return _issue(user.id)


def reset_password(user: User, actor: str, seen: Seen = UNSEEN) -> str:
    """The old password stops working at once, since it may have been stolen."""
    user = actions.locked_user(user.id)
    seen.require(f"The password of {user.email}", email=user.email, password=user.password_mark)
    if actor != COMMAND_LINE:  # Which is the way back in for the last admin.
        actions.keep_an_admin(besides=user)
    actions.replace_password(user, None)
    audit.record(actor, "user.reset_password", user.email)
    return _issue(user.id)


def find(token: str) -> PasswordLink:
    link = db.session.get(PasswordLink, fingerprint(token))
    if (
        link is None
        or not clock.now() < link.expires_at <= clock.horizon() + LIFETIME
        or (link.user is None and queries.users())
    ):
        raise NotFound(SPENT)
    return link


def redeem(token: str, email: str, password: str) -> User:
    user = find(token).user
    if not changed_rows(sa.delete(PasswordLink).filter_by(user_id=user.id if user else None)):
        raise NotFound(SPENT)
    if user is None:
        user = actions.new_user(email, Role.ADMIN, password, actor="set-up link")
    else:
        actions.replace_password(user, password)
        audit.record(user.email, "user.change_password", user.email, detail="By a one-time link")
    db.session.commit()
    return user


def _issue(user_id: int | None) -> str:
    token = secrets.token_urlsafe(32)
    db.session.add(
        PasswordLink(fingerprint=fingerprint(token), user_id=user_id, expires_at=clock.now() + LIFETIME)
    )
    db.session.commit()
    return token
