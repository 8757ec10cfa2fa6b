"""Finds users and tokens."""

import sqlalchemy as sa

from dashboard.accounts.models import ApiToken, User
from dashboard.core.database import db
from dashboard.core.text import one_line


def users() -> list[User]:
    return list(db.session.scalars(sa.select(User).order_by(User.email)))


def user_by_email(email: str) -> User | None:
    return db.session.scalar(sa.select(User).filter_by(email=one_line(email).lower()))


def tokens() -> list[ApiToken]:
    return list(db.session.scalars(sa.select(ApiToken).order_by(ApiToken.name)))
