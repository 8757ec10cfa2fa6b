"""What the audit log says about users, sessions and tokens."""

from datetime import datetime
from enum import StrEnum

from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.core.i18n import _, lazy_gettext, ngettext
from dashboard.core.messages import message


class SignOnRefusal(StrEnum):
    BAD_TOKEN = "bad_token"
    NO_GROUP = "no_group"
    NO_EMAIL = "no_email"
    REMOVED = "removed"
    UNVERIFIED = "unverified"
    OTHER_IDENTITY = "other_identity"
    LAST_ADMIN = "last_admin"
    NO_SECOND_FACTOR = "no_second_factor"

    @property
    def reason(self) -> str:
        return str(_REFUSALS[self])


_REFUSALS = {
    SignOnRefusal.BAD_TOKEN: lazy_gettext("The ID token is not valid."),
    SignOnRefusal.NO_GROUP: lazy_gettext("This user is in no group that has a role in Hookwatch."),
    SignOnRefusal.NO_EMAIL: lazy_gettext("The identity provider gave no email address for this user."),
    SignOnRefusal.REMOVED: lazy_gettext("An admin has removed this user from Hookwatch."),
    SignOnRefusal.UNVERIFIED: lazy_gettext(
        "This email already has an account, and the identity provider has not verified it."
    ),
    SignOnRefusal.OTHER_IDENTITY: lazy_gettext("This email belongs to another single sign-on account."),
    SignOnRefusal.LAST_ADMIN: lazy_gettext(
        "This email belongs to the only admin, and its groups would give it a lower role."
    ),
    SignOnRefusal.NO_SECOND_FACTOR: lazy_gettext(
        "This email has an account that must first sign in with its password, and set up a second factor."
    ),
}


@message("accounts.role_given")
def role_given(role: Role) -> str:
    return _("Role: %(role)s", role=role.label)


@message("accounts.role_changed")
def role_changed(old: Role, new: Role) -> str:
    return _("From %(old)s to %(new)s", old=old.label, new=new.label)


@message("accounts.kept_after_restore")
def kept_after_restore(role: Role) -> str:
    return _("Kept after a restore. Role: %(role)s", role=role.label)


@message("accounts.by_link")
def by_link() -> str:
    return _("By a one-time link")


@message("accounts.from_address")
def from_address(address: str) -> str:
    return _("From %(address)s", address=address)


@message("accounts.before_review")
def before_review(address: str) -> str:
    return _("From %(address)s, before a review", address=address)


@message("accounts.role_given_until")
def role_given_until(role: Role, until: datetime) -> str:
    return _("Role: %(role)s, until %(time)s", role=role.label, time=clock.in_utc(until))


@message("accounts.while_disabled")
def while_disabled(address: str) -> str:
    return _("From %(address)s, while disabled", address=address)


@message("accounts.wrong_code")
def wrong_code(address: str) -> str:
    return _("From %(address)s, with a wrong or used code", address=address)


@message("accounts.with_second_factor")
def with_second_factor(address: str) -> str:
    return _("From %(address)s, with a second factor", address=address)


@message("accounts.with_recovery_code")
def with_recovery_code(address: str) -> str:
    return _("From %(address)s, with a recovery code", address=address)


@message("accounts.by_sso")
def by_sso(address: str) -> str:
    return _("From %(address)s, by single sign-on", address=address)


@message("accounts.sso_refused")
def sso_refused(address: str, refusal: SignOnRefusal) -> str:
    return _("From %(address)s, by single sign-on. %(reason)s", address=address, reason=refusal.reason)


@message("accounts.linked_to")
def linked_to(issuer: str, subject: str) -> str:
    return _("Subject %(subject)s at %(issuer)s", subject=subject, issuer=issuer)


@message("accounts.formerly")
def formerly(email: str) -> str:
    return _("Formerly %(email)s", email=email)


@message("accounts.sessions_ended")
def sessions_ended(count: int) -> str:
    return ngettext("%(num)s session", "%(num)s sessions", count)
