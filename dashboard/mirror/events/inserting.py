"""Inserts events with their search keys and aliases, all or none. An event that is already here is passed over."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from dashboard.core.database import autocommit, db, table, urgent_write
from dashboard.mirror.events.models import Event, EventAlias, EventKey

IDENTITY = ("provider_id", "connection_id", "digest")

_events, _keys, _aliases = table(Event), table(EventKey), table(EventAlias)
_COLUMNS = [column.name for column in _events.c if not column.primary_key]
_INTO_SQLITE = sqlite.insert(_events).on_conflict_do_nothing().returning(*_events.c["id", *IDENTITY])


class NewEvent(NamedTuple):
    row: dict[str, Any]
    keys: dict[str, bool]
    """The search key of each id in it, and whether that id links events into a story."""

    @property
    def identity(self) -> tuple[Any, ...]:
        return tuple(self.row[name] for name in IDENTITY)

    @property
    def alias(self) -> str:
        return str(self.row["provider_id"]).lower()


def committing() -> AbstractContextManager[sa.Connection]:
    """A connection for `insert`. The events are committed by the time that the block ends."""
    return urgent_write() if db.engine.dialect.name == "sqlite" else autocommit()


def insert(connection: sa.Connection, events: Sequence[NewEvent]) -> None:
    first = {each.identity: each for each in reversed(events)}
    # Sorted, so that two processes with the same duplicates cannot deadlock.
    distinct = [first[identity] for identity in sorted(first)]
    (_table_by_table if connection.dialect.name == "sqlite" else _in_one_statement)(connection, distinct)


def _table_by_table(connection: sa.Connection, events: Sequence[NewEvent]) -> None:
    by_identity = {each.identity: each for each in events}
    rows = connection.execute(_INTO_SQLITE, [each.row for each in events])
    added = {event_id: by_identity[tuple(identity)] for event_id, *identity in rows}
    keys = [
        {"event_id": event_id, "value": value, "links": links}
        for event_id, each in added.items()
        for value, links in each.keys.items()
    ]
    if keys:
        connection.execute(_keys.insert(), keys)
    if aliases := [{"event_id": event_id, "value": each.alias} for event_id, each in added.items()]:
        connection.execute(_aliases.insert(), aliases)


def _in_one_statement(connection: sa.Connection, events: Sequence[NewEvent]) -> None:
    """On PostgreSQL, each round trip costs more than the work that it asks for."""
    arrays = {f"event_{name}": [each.row[name] for each in events] for name in _COLUMNS} | {
        "event_number": list(range(len(events))),
        "event_alias": [each.alias for each in events],
        "key_number": [number for number, each in enumerate(events) for _value in each.keys],
        "key_value": [value for each in events for value in each.keys],
        "key_links": [links for each in events for links in each.keys.values()],
    }
    connection.execute(_statement(), arrays)


@cache
def _statement() -> sa.Executable:
    types = {name: _events.c[name].type for name in _COLUMNS}
    arrived = _unnested("event", number=sa.Integer(), alias=sa.Text(), **types)
    keys = _unnested("key", number=sa.Integer(), value=sa.Text(), links=sa.Boolean())
    inserted = (
        postgresql.insert(_events)
        .from_select(_COLUMNS, sa.select(*arrived.c[tuple(_COLUMNS)]).order_by(arrived.c.number))
        .on_conflict_do_nothing()
        .returning(*_events.c["id", *IDENTITY])
        .cte("inserted")
    )
    same = (inserted.c[name] == arrived.c[name] for name in IDENTITY)
    added = sa.select(inserted.c.id, arrived.c.number, arrived.c.alias).where(*same).cte("added")
    their_keys = sa.select(added.c.id, keys.c.value, keys.c.links).where(keys.c.number == added.c.number)
    with_keys = _keys.insert().from_select(["event_id", "value", "links"], their_keys).cte("with_keys")
    aliases = sa.select(added.c.id, added.c.alias)
    return _aliases.insert().from_select(["event_id", "value"], aliases).add_cte(with_keys)


def _unnested(prefix: str, **types: sa.types.TypeEngine[Any]) -> sa.CTE:
    """A table whose columns are given as one array each."""
    columns = (
        sa.func.unnest(sa.bindparam(f"{prefix}_{name}", type_=postgresql.ARRAY(kind, dimensions=1))).label(
            name
        )
        for name, kind in types.items()
    )
    return sa.select(*columns).cte(f"{prefix}s_given")
