"""Keyset paging: a deep page costs what the first one does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Protocol, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute

from dashboard.core.database import BATCH, Model, db, from_micros, table, to_micros
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _

T = TypeVar("T")
M = TypeVar("M", bound=Model)
Time = InstrumentedAttribute[datetime]
Conditions = list[sa.ColumnElement[bool]]
PAGE_SIZE = 50


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None


class Pager(Protocol[T]):
    def __call__(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[T]: ...


def newest_first(
    model: type[M], time: Time, conditions: Conditions, cursor: str | None, limit: int
) -> Page[M]:
    return _page(model, time, conditions, cursor, limit, rising=False)


def oldest_first(
    model: type[M], time: Time, conditions: Conditions, cursor: str | None, limit: int
) -> Page[M]:
    return _page(model, time, conditions, cursor, limit, rising=True)


def _page(
    model: type[M], time: Time, conditions: Conditions, cursor: str | None, limit: int, *, rising: bool
) -> Page[M]:
    """The keys are read first, so that an index alone finds them."""
    key = table(model).c.id
    order, prefix = ((time.asc(), key.asc()), "after-") if rising else ((time.desc(), key.desc()), "")
    query = sa.select(time, key).where(*conditions).order_by(*order).limit(limit + 1)
    if cursor:
        at, last = _read(cursor, prefix)
        beyond = (
            (time >= at, (time > at) | (key > last)) if rising else (time <= at, (time < at) | (key < last))
        )
        query = query.where(*beyond)
    found = db.session.execute(query).all()
    if not found:
        return Page([], None)
    keys = [row[1] for row in found[:limit]]
    items = db.session.scalars(sa.select(model).where(key.in_(keys)).order_by(*order))
    more = f"{prefix}{to_micros(found[limit - 1][0])}-{keys[-1]}" if len(found) > limit else None
    return Page(list(items), more)


def every_row(pager: Pager[T]) -> Iterator[T]:
    """Walk all the pages, holding one in memory at a time."""
    page = pager(limit=BATCH)
    yield from page.items
    while page.next:
        page = pager(page.next, BATCH)
        yield from page.items


def _read(cursor: str, prefix: str) -> tuple[datetime, int]:
    """The prefix keeps a cursor of one order from being used in the other."""
    match = re.fullmatch(prefix + r"([0-9]{1,17})-([0-9]{1,9})", cursor.strip())
    if not match:
        raise BadInput(_("The cursor cannot be read. Start again from the first page."))
    return from_micros(int(match[1])), int(match[2])
