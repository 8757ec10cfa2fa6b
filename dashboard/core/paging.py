"""Keyset paging: a deep page costs what the first one does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute

from dashboard.core.database import BATCH, db, from_micros, to_micros
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _

T = TypeVar("T")
PAGE_SIZE = 50


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None


class Pager(Protocol[T]):
    def __call__(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[T]: ...


def _page(
    time: InstrumentedAttribute[datetime],
    key: InstrumentedAttribute[int],
    conditions: list[sa.ColumnElement[bool]],
    cursor: str | None,
    limit: int,
    *,
    rising: bool,
) -> Page[Any]:
    """One page of the model that `key` belongs to. The keys come first, so that an index alone finds them."""
    order, prefix = ((time.asc(), key.asc()), "after-") if rising else ((time.desc(), key.desc()), "")
    query = sa.select(time, key).where(*conditions).order_by(*order).limit(limit + 1)
    if cursor:
        at, last = _read(cursor, prefix)
        beyond = (
            (time >= at, (time > at) | (key > last)) if rising else (time <= at, (time < at) | (key < last))
        )
        query = query.where(*beyond)
    found = db.session.execute(query).all()
    keys = [row[1] for row in found[:limit]]
    items = db.session.scalars(sa.select(key.class_).where(key.in_(keys)).order_by(*order))
    more = f"{prefix}{to_micros(found[limit - 1][0])}-{keys[-1]}" if len(found) > limit else None
    return Page(list(items), more)


newest_first = partial(_page, rising=False)
oldest_first = partial(_page, rising=True)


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
