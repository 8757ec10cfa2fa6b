"""Adds, changes and removes users."""

import re

import sqlalchemy as sa

from dashboard.accounts import passwords, queries
from dashboard.accounts.models import PasswordLink, Role, Session, User
from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.seen import UNSEEN, Seen


def new_user(email: str, role: Role, password: str | None, actor: str) -> User:
    """Add a user within the caller's transaction."""
    email = email.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@\s<>,;]+@[^@\s<>,;]+", email):
        raise BadInput("That is not an email address.")
    if queries.user_by_email(email):
        raise UserError(f"{email} already has an account.")
    password_hash = None if password is None else passwords.hash_password(password)
    db.session.add(user := User(email=email, role=role, password_hash=password_hash, created_at=clock.now()))
    audit.record(actor, "user.add", email, detail=f"As {role}")
    return user


def add_user(email: str, role: Role, password: str | None, actor: str) -> User:
    user = new_user(email, role, password, actor)
    db.session.commit()
    return user


def change_role(user_id: int, role: Role, actor: str, seen: Seen = UNSEEN) -> User:
    user = locked_user(user_id)
    seen.require(f"The role of {user.email}", email=user.email, role=user.role)
    if role is not user.role:
        keep_an_admin(besides=user)
        audit.record(actor, "user.change_role", user.email, detail=f"From {user.role} to {role}")
        user.role = role
    db.session.commit()
    return user


def remove_user(user_id: int, actor: str, seen: Seen = UNSEEN) -> str:
    """Returns their email."""
    user = locked_user(user_id)
    email = user.email
    seen.require(f"The role of {email}", email=email, role=user.role)
    keep_an_admin(besides=user)
    audit.record(actor, "user.remove", email)
    db.session.delete(user)
    db.session.commit()
    return email


def change_password(user: User, current: str, new: str, address: str) -> None:
    if not passwords.verify(user, current, email=user.email, address=address):
        audit.record(user.email, "user.change_password", user.email, outcome=Outcome.FAILED)
        db.session.commit()
        raise UserError("The current password is wrong.")
    replace_password(user, new)
    audit.record(user.email, "user.change_password", user.email)
    db.session.commit()


def replace_password(user: User, password: str | None) -> None:
    """Ends the user's sessions and links too, within the caller's transaction."""
    user.password_hash = None if password is None else passwords.hash_password(password)
    db.session.execute(sa.delete(Session).filter_by(user_id=user.id))
    db.session.execute(sa.delete(PasswordLink).filter_by(user_id=user.id))
    passwords.forget_tries(user.email)


def locked_user(user_id: int) -> User:
    """Every user is locked, in one order, since whether one may change depends on the others."""
    for key in db.session.scalars(sa.select(User.id).order_by(User.id)).all():
        lock(User, key)
    if user := db.session.scalar(sa.select(User).filter_by(id=user_id)):
        return user
    raise NotFound("That user has already been removed.")


def keep_an_admin(besides: User) -> None:
    """An admin who has no password yet does not count: their link may have expired."""
    others = (each for each in queries.users() if each is not besides)
    if besides.role is Role.ADMIN and not any(
        each.role is Role.ADMIN and each.password_hash for each in others
    ):
        raise UserError(
            f"{besides.email} is the only admin who can sign in. Make someone else an admin first."
        )
