"""Adds, changes and removes users."""

import re

import sqlalchemy as sa

from dashboard.accounts import messages, passwords, policy, queries, sessions, throttle
from dashboard.accounts.models import PasswordLink, RemovedUser, Role, SignInMethod, User
from dashboard.accounts.sessions import Device
from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock, languages
from dashboard.core.database import db, lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction


def is_email(text: str) -> bool:
    return len(text) <= 254 and text.isprintable() and bool(re.fullmatch(r"[^@\s<>,;]+@[^@\s<>,;]+", text))


@transaction()
def choose_language(user: User, language: str) -> None:
    """An empty one leaves it to the browser."""
    user.language = languages.read(language) if language else None


def new_user(email: str, role: Role, password: str | None, actor: str) -> User:
    """Add a user within the caller's transaction."""
    email = email.strip().lower()
    if not is_email(email):
        raise BadInput(_("That is not an email address."))
    if queries.user_by_email(email):
        raise UserError(_("%(email)s already has an account.", email=email))
    password_hash = None if password is None else passwords.hash_password(password)
    db.session.execute(sa.delete(RemovedUser).filter_by(email=email))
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
        refuse_if_sso(user)
        keep_an_admin(besides=user)
        set_role(user, role, actor)
    return user


def set_role(user: User, role: Role, actor: str) -> None:
    """Within the caller's transaction."""
    if role is not user.role:
        audit.record(actor, "user.change_role", user.email, detail=messages.role_changed(user.role, role))
        user.role = role


@transaction()
def set_disabled(user_id: int, disabled: bool, actor: str, seen: Seen = UNSEEN) -> User:
    """A disabled user keeps their account, and has no way to sign in to it."""
    user = locked_user(user_id)
    seen.require(_("The account of %(email)s", email=user.email), email=user.email, disabled=user.disabled_at)
    if not disabled:
        enable(user, actor)
    elif user.disabled_at is None:
        keep_an_admin(besides=user)
        user.disabled_at = clock.now()
        sessions.end_all(user)
        audit.record(actor, "user.disable", user.email)
    return user


def enable(user: User, actor: str) -> None:
    """Within the caller's transaction."""
    if user.disabled_at:
        user.disabled_at = None
        audit.record(actor, "user.enable", user.email)


@transaction()
def remove_user(user_id: int, actor: str, seen: Seen = UNSEEN) -> str:
    """Remove a user, and return their email."""
    user = locked_user(user_id)
    _require_same_role(user, seen)
    keep_an_admin(besides=user)
    audit.record(actor, "user.remove", user.email)
    db.session.add(
        RemovedUser(
            email=user.email, sso_issuer=user.sso_issuer, sso_subject=user.sso_subject, removed_at=clock.now()
        )
    )
    db.session.delete(user)
    return user.email


def change_password(user: User, current: str, new: str, device: Device) -> str:
    """Change one's own password. Every session ends, and the token of a new one is returned."""
    policy.refuse_if_passwords_are_off()
    checked_hash = user.password_hash
    confirm_password(user, current, device, "user.change_password")
    sessions.refuse_if_barred(user, device)
    with transaction():
        passwords.lock_unchanged(user, checked_hash)
        replace_password(user, new)
        audit.record(user.email, "user.change_password", user.email)
        return sessions.start(user, device, SignInMethod.PASSWORD)


def confirm_password(user: User, password: str, device: Device, action: str) -> None:
    """Refuse an action on one's own account without its password. It has transactions of its own."""
    if not passwords.verify(user, password, email=user.email, address=device.address):
        with transaction():
            audit.record(user.email, action, user.email, outcome=Outcome.FAILED)
        raise UserError(_("The current password is wrong."))


def replace_password(user: User, password: str | None) -> None:
    """Set or clear a password, and end the user's sessions and links, within the caller's transaction."""
    user.password_hash = None if password is None else passwords.hash_password(password)
    sessions.end_all(user)
    db.session.execute(sa.delete(PasswordLink).filter_by(user_id=user.id))
    throttle.forget_tries(user.email)


def lock_users() -> None:
    """Every user is locked, in one order, since one's change depends on the others."""
    for key in db.session.scalars(sa.select(User.id).order_by(User.id)).all():
        lock(User, key)


def locked_user(user_id: int) -> User:
    """Find a user to change."""
    lock_users()
    return queries.user(user_id)


def refuse_if_sso(user: User) -> None:
    if policy.uses_sso(user):
        raise UserError(
            _("%(email)s uses single sign-on. Make that change at the identity provider.", email=user.email)
        )


def is_last_admin(user: User) -> bool:
    others = (each for each in queries.users() if each is not user)
    return user.role is Role.ADMIN and not any(
        each.role is Role.ADMIN and policy.can_sign_in(each) for each in others
    )


def keep_an_admin(besides: User) -> None:
    has_joined = besides.password_hash or besides.sso_subject
    if has_joined and is_last_admin(besides):
        raise UserError(
            _(
                "%(email)s is the only admin who can sign in. Make someone else an admin first.",
                email=besides.email,
            )
        )


def _require_same_role(user: User, seen: Seen) -> None:
    seen.require(_("The role of %(email)s", email=user.email), email=user.email, role=user.role)
