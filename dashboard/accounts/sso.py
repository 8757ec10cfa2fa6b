"""Decides whom single sign-on lets in, to which account, and with which role."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import sqlalchemy as sa

from dashboard import settings
from dashboard.accounts import actions, codes, messages, policy, queries, sessions
from dashboard.accounts.messages import SignOnRefusal
from dashboard.accounts.models import RemovedUser, Role, SignInMethod, User
from dashboard.accounts.sessions import Device
from dashboard.audit import actions as audit
from dashboard.audit.models import SINGLE_SIGN_ON, UNKNOWN_USER
from dashboard.core.database import db
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import transaction
from dashboard.settings import Settings

if TYPE_CHECKING:
    from dashboard.accounts.oidc import Identity, SignOnAttempt


def roles_by_group(config: Settings) -> list[tuple[str, Role]]:
    """Read HOOKWATCH_OIDC_ROLES. A group's name may hold `=`, and a role's never does."""
    pairs = [pair.rpartition("=") for pair in config.oidc_roles.split(",") if pair.strip()]
    named = [(group.strip(), role.strip().lower()) for group, _equals, role in pairs]
    if not all(group and role in list(Role) for group, role in named):
        raise BadInput(
            "HOOKWATCH_OIDC_ROLES must be group=role pairs, separated by commas."
            f" The roles are {', '.join(Role)}."
        )
    return [(group, Role(role)) for group, role in named]


def sign_in(attempt: SignOnAttempt, answer: Mapping[str, str], redirect_uri: str, device: Device) -> str:
    """Return the token of a new session. It is pending if a local account's second factor must agree first."""
    from dashboard.accounts import oidc  # Authlib is slow to load, and no command needs it.

    try:
        identity = oidc.identify(attempt, answer, redirect_uri)
    except oidc.BadIdToken:
        sessions.record_refusal(UNKNOWN_USER, messages.sso_refused(device.address, SignOnRefusal.BAD_TOKEN))
        raise
    if user := _linked_user(identity) or (identity.email_verified and queries.user_by_email(identity.email)):
        sessions.refuse_if_barred(user, device)
    with transaction():
        actions.lock_users()
        outcome = _admit(identity, device)
    if isinstance(outcome, SignOnRefusal):
        linked = _linked_user(identity)
        actor = linked.email if linked else identity.email if identity.email_verified else UNKNOWN_USER
        sessions.record_refusal(actor, messages.sso_refused(device.address, outcome))
        raise UserError(outcome.reason)
    return outcome


def link(user: User, issuer: str, subject: str, role: Role, device: Device) -> str:
    """Hand a local account over to the provider, and sign in to it, within the caller's transaction."""
    if _would_leave_no_admin(user, role):  # The others may have gone while it waited for a code.
        raise UserError(SignOnRefusal.LAST_ADMIN.reason)
    user.sso_issuer, user.sso_subject = issuer, subject
    _close_local_access(user)
    audit.record(SINGLE_SIGN_ON, "user.link", user.email, detail=messages.linked_to(issuer, subject))
    return _start(user, role, device)


@transaction()
def let_back_in(removed_id: int, actor: str) -> str:
    """Let a removed user's groups decide again, and return their email."""
    removed = sa.delete(RemovedUser).filter_by(id=removed_id).returning(RemovedUser.email)
    email: str | None = db.session.scalar(removed)
    if email is None:
        raise NotFound(_("That user is already allowed again."))
    audit.record(actor, "user.let_back_in", email)
    return email


def _admit(identity: Identity, device: Device) -> str | SignOnRefusal:
    """A refusal is returned and not raised, since what it ends must be committed."""
    given = [role for group, role in roles_by_group(settings.current()) if group in identity.groups]
    role, user = max(given, key=list(Role).index, default=None), _linked_user(identity)
    if user and (role is None or user.password_hash):
        _close_local_access(user)
    if role is None:
        return SignOnRefusal.NO_GROUP
    if user:
        _follow_email(user, identity)
        return _start(user, role, device)
    if not actions.is_email(identity.email):
        return SignOnRefusal.NO_EMAIL
    if _was_removed(identity):
        return SignOnRefusal.REMOVED
    if local := queries.user_by_email(identity.email):
        return _claim(local, identity, role, device)
    user = actions.new_user(identity.email, role, None, SINGLE_SIGN_ON)
    db.session.flush()
    return link(user, identity.issuer, identity.subject, role, device)


def _claim(local: User, identity: Identity, role: Role, device: Device) -> str | SignOnRefusal:
    if local.sso_subject is not None:
        return SignOnRefusal.OTHER_IDENTITY
    if not identity.email_verified:
        return SignOnRefusal.UNVERIFIED
    if _would_leave_no_admin(local, role):
        return SignOnRefusal.LAST_ADMIN
    if local.second_factor_since:
        claimed = {"sso_issuer": identity.issuer, "sso_subject": identity.subject, "sso_role": role}
        return sessions.start_pending(local, device, SignInMethod.SSO, **claimed)
    if policy.can_sign_in(local) and policy.requires_second_factor():
        return SignOnRefusal.NO_SECOND_FACTOR
    return link(local, identity.issuer, identity.subject, role, device)


def _would_leave_no_admin(local: User, role: Role) -> bool:
    return role is not Role.ADMIN and policy.can_sign_in(local) and actions.is_last_admin(local)


def _start(user: User, role: Role, device: Device) -> str:
    actions.set_role(user, role, SINGLE_SIGN_ON)
    return sessions.start(user, device, SignInMethod.SSO, messages.by_sso(device.address))


def _close_local_access(user: User) -> None:
    """End the sessions, and the password, which would go on working after its owner had left the groups."""
    actions.replace_password(user, None)
    codes.clear(user)


def _follow_email(user: User, identity: Identity) -> None:
    email = identity.email
    if identity.email_verified and actions.is_email(email) and not queries.user_by_email(email):
        audit.record(SINGLE_SIGN_ON, "user.change_email", email, detail=messages.formerly(user.email))
        user.email = email


def _linked_user(identity: Identity) -> User | None:
    return db.session.scalar(
        sa.select(User).filter_by(sso_issuer=identity.issuer, sso_subject=identity.subject)
    )


def _was_removed(identity: Identity) -> bool:
    same_key = (RemovedUser.sso_issuer == identity.issuer) & (RemovedUser.sso_subject == identity.subject)
    return bool(
        db.session.scalar(sa.select(sa.exists().where(same_key | (RemovedUser.email == identity.email))))
    )
