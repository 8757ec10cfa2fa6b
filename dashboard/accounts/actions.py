"""Adds, changes and removes users."""

import re

import sqlalchemy as sa

from dashboard.accounts import messages, passwords, queries, sessions
from dashboard.accounts.models import PasswordLink, Role, Session, User
from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction


def new_user(email: str, role: Role, password: str | None, actor: str) -> User:
    """Add a user within the caller's transaction."""
    email = email.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@\s<>,;]+@[^@\s<>,;]+", email):
        raise BadInput(_("That is not an email address."))
    if queries.user_by_email(email):
        raise UserError(_("%(email)s already has an account.", email=email))
    password_hash = None if password is None else passwords.hash_password(password)
    db.session.add(user := User(email=email, role=role, password_hash=password_hash, created_at=clock.now()))
    audit.record(actor, "user.add", email, detail=messages.role_given(role))
    return user


@transaction()
def add_user(email: str, role: Role, password: str | None, actor: str) -> User:
    return new_user(email, role, password, actor)


@transaction()
def change_role(user_id: int, role: Role, actor: str, seen: Seen = UNSEEN) -> User:
    user = locked_user(user_id)
    _require_same_role(user, seen)
    if role is not user.role:
        keep_an_admin(besides=user)
        audit.record(actor, "user.change_role", user.email, detail=messages.role_changed(user.role, role))
        user.role = role
    return user


@transaction()
def remove_user(user_id: int, actor: str, seen: Seen = UNSEEN) -> str:
    """Remove a user, and return their email."""
    user = locked_user(user_id)
    _require_same_role(user, seen)
    keep_an_admin(besides=user)
    audit.record(actor, "user.remove", user.email)
    db.session.delete(user)
    return user.email


def change_password(user: User, current: str, new: str, address: str) -> str:
    """Change one's own password. Every session ends, and the token of a new one is returned."""
    if not passwords.verify(user, current, email=user.email, address=address):
        with transaction():
            audit.record(user.email, "user.change_password", user.email, outcome=Outcome.FAILED)
        raise UserError(_("The current password is wrong."))
    sessions.refuse_if_held(user, address)
    with transaction():
        replace_password(user, new)
        audit.record(user.email, "user.change_password", user.email)
        return sessions.start(user, address)


def replace_password(user: User, password: str | None) -> None:
    """Set or clear a password, and end the user's sessions and links, within the caller's transaction."""
    user.password_hash = None if password is None else passwords.hash_password(password)
    db.session.execute(sa.delete(Session).filter_by(user_id=user.id))
    db.session.execute(sa.delete(PasswordLink).filter_by(user_id=user.id))
    passwords.forget_tries(user.email)


def locked_user(user_id: int) -> User:
    """Find a user to change. Every user is locked, in one order, since one's change depends on the others."""
    for key in db.session.scalars(sa.select(User.id).order_by(User.id)).all():
        lock(User, key)
    return queries.user(user_id)


def keep_an_admin(besides: User) -> None:
    """Refuse to lose the last admin. One who has no password yet does not count: their link may have expired."""
    others = (each for each in queries.users() if each is not besides)
    if besides.role is Role.ADMIN and not any(
        each.role is Role.ADMIN and each.password_hash for each in others
    ):
        raise UserError(
            _(
                "%(email)s is the only admin who can sign in. Make someone else an admin first.",
                email=besides.email,
            )
        )


def _require_same_role(user: User, seen: Seen) -> None:
    seen.require(_("The role of %(email)s", email=user.email), email=user.email, role=user.role)
