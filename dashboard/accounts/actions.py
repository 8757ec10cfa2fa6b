"""Adds, changes and removes users."""

import re

import sqlalchemy as sa

from dashboard.accounts import passwords, queries
from dashboard.accounts.models import PasswordLink, Role, Session, User
from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, Refusal


def new_user(email: str, role: Role, password: str | None, actor: str) -> User:
    """Add a user within the caller's transaction."""
    email = email.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@\s<>,;]+@[^@\s<>,;]+", email):
        raise BadInput("That is not an email address.")
    if queries.user_by_email(email):
        raise Refusal(f"{email} already has an account.")
    password_hash = None if password is None else passwords.hash_password(password)
    db.session.add(user := User(email=email, role=role, password_hash=password_hash, created_at=clock.now()))
    audit.record(actor, "user.add", email, detail=f"As {role}")
    return user


def add_user(email: str, role: Role, password: str | None, actor: str) -> User:
    user = new_user(email, role, password, actor)
    db.session.commit()
    return user


def change_role(user: User, role: Role, actor: str) -> None:
    if role is not Role.ADMIN:
        _keep_an_admin(besides=user)
    audit.record(actor, "user.change_role", user.email, detail=f"From {user.role} to {role}")
    user.role = role
    db.session.commit()


def remove_user(user: User, actor: str) -> None:
    _keep_an_admin(besides=user)
    audit.record(actor, "user.remove", user.email)
    db.session.delete(user)
    db.session.commit()


def change_password(user: User, current: str, new: str, address: str) -> None:
    if not passwords.verify(user, current, email=user.email, address=address):
        audit.record(user.email, "user.change_password", user.email, outcome=Outcome.FAILED)
        db.session.commit()
        raise Refusal("The current password is wrong.")
    replace_password(user, new)
    audit.record(user.email, "user.change_password", user.email)
    db.session.commit()


def replace_password(user: User, password: str | None) -> None:
    """Ends the user's sessions and links too, within the caller's transaction."""
    user.password_hash = None if password is None else passwords.hash_password(password)
    db.session.execute(sa.delete(Session).filter_by(user_id=user.id))
    db.session.execute(sa.delete(PasswordLink).filter_by(user_id=user.id))
    passwords.forget_tries(user.email)


def _keep_an_admin(besides: User) -> None:
    admins = sa.select(User.id).filter_by(role=Role.ADMIN).order_by(User.id)
    for admin_id in db.session.scalars(admins).all():
        lock(User, admin_id)
    if db.session.scalars(admins).all() == [besides.id]:
        raise Refusal(f"{besides.email} is the only admin. Make someone else an admin first.")
