"""Finds users and tokens."""

import sqlalchemy as sa

from dashboard.accounts.models import ApiToken, RemovedUser, User
from dashboard.core.database import db
from dashboard.core.errors import NotFound
from dashboard.core.i18n import _
from dashboard.core.text import one_line


def users() -> list[User]:
    return list(db.session.scalars(sa.select(User).order_by(User.email)))


def user(user_id: int) -> User:
    if found := db.session.scalar(sa.select(User).filter_by(id=user_id)):
        return found
    raise NotFound(_("That user has already been removed."))


def user_by_email(email: str) -> User | None:
    return db.session.scalar(sa.select(User).filter_by(email=one_line(email).lower()))


def removed_users() -> list[RemovedUser]:
    return list(db.session.scalars(sa.select(RemovedUser).order_by(RemovedUser.email, RemovedUser.id)))


def tokens() -> list[ApiToken]:
    return list(db.session.scalars(sa.select(ApiToken).order_by(ApiToken.name)))
