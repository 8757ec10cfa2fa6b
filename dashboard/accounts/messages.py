"""What the audit log says about users, sessions and tokens."""

from dashboard.accounts.models import Role
from dashboard.core.i18n import _
from dashboard.core.messages import message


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
