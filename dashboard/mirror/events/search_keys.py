"""Turns ids into the keyed hashes that events are found by, and the start of an id back into whole ids."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

import sqlalchemy as sa

from dashboard.core import keyring
from dashboard.core.database import batches, db
from dashboard.mirror.events.models import Event, EventAlias, EventKey
from dashboard.providers import payloads

STARTS = {8: 8, 12: 3, 16: 3, 24: 3}
"""A key opens with the hashes of its id's starts: so many characters give so many digits. Ids that start alike
then lie together in the index, and the later steps tell apart those that begin with a label or a time."""
WHOLE = 15
MOST_CANDIDATES = 1000


def key_of(value: str) -> str:
    """`value` is in lower case."""
    ring = keyring.current()
    return _steps(ring, value, STARTS) + ring.hash(value.encode(errors="replace"))[-WHOLE:]


def keys_of(values: Iterable[str]) -> list[str]:
    return sorted(map(key_of, values))


def holders(values: Iterable[str]) -> sa.Select[int]:
    """The `Event.id` of each event that holds one of the ids."""
    return sa.select(EventKey.event_id).where(EventKey.value.in_(keys_of(values)))


def starting_with(start: str, limit: int) -> list[str]:
    steps = [length for length in STARTS if length <= len(start)]
    found = _ids_behind(_distinct_keys(_steps(keyring.current(), start, steps)))
    return list(islice((value for value in found if value.startswith(start)), limit))


def _steps(ring: keyring.Keyring, value: str, lengths: Iterable[int]) -> str:
    return "".join(ring.hash(value[:each].encode(errors="replace"))[: STARTS[each]] for each in lengths)


def _distinct_keys(prefix: str) -> list[str]:
    values = {"prefix": prefix, "beyond": prefix + "g", "length": len(prefix)}
    return list(filter(None, db.session.scalars(_with_prefix(), values)))


@cache
def _with_prefix() -> sa.Select[str]:
    """Each step seeks the next distinct key in the index, so it does not matter how many events hold one."""
    prefix, length = sa.bindparam("prefix", type_=sa.Text), sa.bindparam("length", type_=sa.Integer)
    fits = (EventKey.value < sa.bindparam("beyond")) & (sa.func.substr(EventKey.value, 1, length) == prefix)
    first = sa.select(EventKey.value).where(fits).order_by(EventKey.value).limit(1)
    found = sa.select(first.where(EventKey.value >= prefix).scalar_subquery().label("value")).cte(
        recursive=True
    )
    following = first.where(EventKey.value > found.c.value).scalar_subquery()
    found = found.union_all(sa.select(following).where(found.c.value.is_not(None)))
    return sa.select(found.c.value).limit(MOST_CANDIDATES)


def _ids_behind(keys: list[str]) -> Iterator[str]:
    """A hash cannot be undone, so each id is read from one event that holds it."""
    for batch in batches(keys, 50):
        one_each = [
            sa.select(EventKey.event_id).filter_by(value=key).limit(1).scalar_subquery() for key in batch
        ]
        rows = db.session.execute(
            sa.select(EventAlias.value, Event.correlation_id, Event.body)
            .join(EventAlias)
            .where(Event.id.in_(one_each))
        )
        values = {
            value.lower()
            for alias, correlation_id, body in rows
            for value in (alias, correlation_id or "", *(field.value for field in payloads.fields(body)))
        }
        yield from sorted(value for value in values if key_of(value) in batch)
