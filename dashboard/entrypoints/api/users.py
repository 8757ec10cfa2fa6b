"""Users, and how they sign in. Only an invitation and a reset answer with a link."""

from datetime import datetime
from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictBool

from dashboard.accounts import actions, links, policy, queries, second_factor, sso
from dashboard.accounts.models import Role, User
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Cursor, Listing
from dashboard.entrypoints.api.shapes import Removed, Shape
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.links import absolute

blueprint = Blueprint("api_users", __name__)
ONE = f"/users/{NUMBER}"


class WithRole(Shape):
    role: Role


class Invitation(WithRole):
    email: str


class UserRow(Invitation):
    id: int
    created_at: datetime
    disabled_at: datetime | None
    has_password: bool
    single_sign_on: bool
    second_factor_since: datetime | None

    @classmethod
    def from_user(cls, user: User) -> "UserRow":
        return UserRow.of(
            user, has_password=user.password_hash is not None, single_sign_on=policy.uses_sso(user)
        )


class Users(Listing[UserRow]):
    pass


class UserWithLink(UserRow):
    link: str = Field(description="A secret: it lets its holder choose the password, once.")


class RemovedUserRow(Shape):
    id: int
    email: str
    removed_at: datetime


class RemovedUsers(Listing[RemovedUserRow]):
    pass


class Readmitted(Shape):
    email: str


class SignInRules(Shape):
    requires_second_factor: StrictBool


@blueprint.get("/users")
@operation(Role.ADMIN, Users, query=Cursor)
def list_users() -> dict[str, Any]:
    """List the users."""
    page = reading.paged(queries.users(), lambda user: user.id)
    return Users(items=list(map(UserRow.from_user, page.items)), next=page.next).wire()


@blueprint.post("/users")
@operation(Role.ADMIN, UserWithLink, status=201, body=Invitation, hands_out_secret=True)
def invite() -> ResponseReturnValue:
    """Add a user, and get the link at which they choose a password."""
    asked = reading.body(Invitation)
    token = links.invite(asked.email, asked.role, actor())
    user = queries.user_by_email(asked.email)
    assert user
    return _with_link(user, token), 201


@blueprint.post(f"{ONE}/role")
@operation(Role.ADMIN, UserRow, body=WithRole)
def change_role(id: int) -> dict[str, Any]:
    """Change a user's role."""
    return UserRow.from_user(actions.change_role(id, reading.body(WithRole).role, actor())).wire()


@blueprint.post(f"{ONE}/reset")
@operation(Role.ADMIN, UserWithLink, hands_out_secret=True)
def reset(id: int) -> dict[str, Any]:
    """End a user's password and sessions, and get the link at which they choose another."""
    user = queries.user(id)
    return _with_link(user, links.reset_password(user, actor()))


@blueprint.post(f"{ONE}/reset-second-factor")
@operation(Role.ADMIN, UserRow)
def reset_second_factor(id: int) -> dict[str, Any]:
    """Take away a user's second factor, and sign them out."""
    return UserRow.from_user(second_factor.reset(id, actor())).wire()


@blueprint.post(f"{ONE}/disable")
@operation(Role.ADMIN, UserRow)
def disable(id: int) -> dict[str, Any]:
    """Sign a user out, and keep them out."""
    return UserRow.from_user(actions.set_disabled(id, True, actor())).wire()


@blueprint.post(f"{ONE}/enable")
@operation(Role.ADMIN, UserRow)
def enable(id: int) -> dict[str, Any]:
    """Let a disabled user sign in again."""
    return UserRow.from_user(actions.set_disabled(id, False, actor())).wire()


@blueprint.post(f"{ONE}/remove")
@operation(Role.ADMIN, Removed)
def remove(id: int) -> dict[str, Any]:
    """Remove a user."""
    return Removed(removed=actions.remove_user(id, actor())).wire()


@blueprint.get("/removed-users")
@operation(Role.ADMIN, RemovedUsers, query=Cursor)
def list_removed() -> dict[str, Any]:
    """List those to whom single sign-on gives no new account."""
    page = reading.paged(queries.removed_users(), lambda user: user.id)
    return RemovedUsers(items=list(map(RemovedUserRow.of, page.items)), next=page.next).wire()


@blueprint.post(f"/removed-users/{NUMBER}/let-back-in")
@operation(Role.ADMIN, Readmitted)
def let_back_in(id: int) -> dict[str, Any]:
    """Let a removed user use single sign-on again."""
    return Readmitted(email=sso.let_back_in(id, actor())).wire()


@blueprint.get("/sign-in-policy")
@operation(Role.ADMIN, SignInRules)
def show_policy() -> dict[str, Any]:
    """Say whether a password needs a second factor."""
    return SignInRules(requires_second_factor=policy.requires_second_factor()).wire()


@blueprint.post("/sign-in-policy")
@operation(Role.ADMIN, SignInRules, body=SignInRules)
def change_policy() -> dict[str, Any]:
    """Require a second factor with every password, or make it optional."""
    asked = reading.body(SignInRules)
    second_factor.set_required(asked.requires_second_factor, actor())
    return asked.wire()


def _with_link(user: User, token: str) -> dict[str, Any]:
    link = absolute(url_for("auth.welcome", token=token))
    return UserWithLink(**dict(UserRow.from_user(user)), link=link).wire()
