"""Keeps out the users and tokens of a restored database until an admin has reviewed them."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.accounts import messages
from dashboard.accounts.models import ApiToken, User
from dashboard.audit import actions as audit
from dashboard.core.database import Model, changed_rows, db
from dashboard.core.i18n import lazy_gettext
from dashboard.core.transactions import transaction

WAITING = lazy_gettext(
    "Hookwatch was restored from a backup. Its users and API tokens do not work until an admin"
    " runs “hookwatch user review” on the server."
)


class Hold(Model):
    """A user or a token that may have been removed since the backup."""

    __tablename__ = "access_holds"
    __table_args__ = (
        sa.CheckConstraint("(user_id IS NULL) <> (token_id IS NULL)", name="ck_access_holds_one"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id", ondelete="CASCADE"), unique=True)
    token_id: Mapped[int | None] = mapped_column(
        sa.ForeignKey("api_tokens.id", ondelete="CASCADE"), unique=True
    )


def hold_everyone() -> None:
    """Hold every user and token, within the caller's transaction."""
    changed_rows(sa.delete(Hold))
    changed_rows(sa.insert(Hold).from_select(["user_id"], sa.select(User.id)))
    changed_rows(sa.insert(Hold).from_select(["token_id"], sa.select(ApiToken.id)))


def waiting() -> list[User | ApiToken]:
    users = sa.select(User).join(Hold).order_by(User.email)
    tokens = sa.select(ApiToken).join(Hold).order_by(ApiToken.name)
    return [*db.session.scalars(users), *db.session.scalars(tokens)]


def is_held(who: User | ApiToken) -> bool:
    return db.session.scalar(sa.select(Hold.id).where(_on(who))) is not None


@transaction()
def release(kept: Collection[User | ApiToken], actor: str) -> None:
    for who in kept:
        lift(who, actor)


def lift(who: User | ApiToken, actor: str) -> None:
    """End one hold, if there is one, within the caller's transaction."""
    if changed_rows(sa.delete(Hold).where(_on(who))):
        action, name = ("user.keep", who.email) if isinstance(who, User) else ("token.keep", who.name)
        audit.record(actor, action, name, detail=messages.kept_after_restore(who.role))


def _on(who: User | ApiToken) -> sa.ColumnElement[bool]:
    return (Hold.user_id if isinstance(who, User) else Hold.token_id) == who.id
