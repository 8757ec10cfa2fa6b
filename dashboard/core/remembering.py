"""Lets the parts of one page share what they have read, such as the list of endpoints.

It is off unless a request that only reads turns it on. Nothing is remembered inside a transaction, or past the end of
one, so no decision rests on it.
"""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import TypeVar, TypeVarTuple, cast

import sqlalchemy as sa
from sqlalchemy.orm import Session, SessionTransaction

from dashboard.core.database import db

T = TypeVar("T")
Args = TypeVarTuple("Args")


def start() -> None:
    db.session.info["remembered"] = {}


def stop() -> None:
    db.session.info.pop("remembered", None)


def remembered(read: Callable[[*Args], T]) -> Callable[[*Args], T]:
    """Callers share the result, and must not change it."""

    @wraps(read)
    def read_once(*args: *Args) -> T:
        info = db.session().info
        known: dict[Hashable, object] | None = info.get("remembered")
        if known is None or info.get("in_transaction"):
            return read(*args)
        if (read, args) not in known:
            known[read, args] = read(*args)
        return cast(T, known[read, args])

    return read_once


@sa.event.listens_for(Session, "after_transaction_end")
def _forget(session: Session, _transaction: SessionTransaction) -> None:
    session.info.get("remembered", {}).clear()
