"""Finds deliveries by the ids that a person typed. Each connection reads a word by its own provider's rules."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from dashboard.core.database import batches, db, unindexed
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.providers.ids import IdFormat
from dashboard.providers.profile import Capability
from dashboard.providers.wire import MAX_ID_LENGTH

STARTS_A_QUERY = 200


class Located(NamedTuple):
    """Where a delivery is. One that is not part of a dead letter has no chain."""

    connection_id: int
    chain_key: int | None
    endpoint_id: int
    delivery_key: int


def by_whole_id(words: Collection[str], within: Iterable[Connection]) -> dict[str, list[Located]]:
    """For each word that is a delivery's id: that delivery, in each connection that has one.

    A lost event's id names its dead letter at every endpoint that lost it.
    """
    found: dict[str, list[Located]] = defaultdict(list)
    for ids, in_connections in _by_format(within):
        spelled = {word: ids.spell(word) for word in words}
        rows = defaultdict(list)
        for batch in batches(set(spelled.values())):
            for provider_id, located in _locate(in_connections & Delivery.provider_id.in_(batch)):
                rows[provider_id].append(located)
            lost = in_connections & Delivery.lost_event_id.in_(batch)
            for event_id, located in _locate(lost, Delivery.lost_event_id):
                rows[event_id].append(located)
        for word, provider_id in spelled.items():
            if provider_id in rows:
                found[word] += rows[provider_id]
    return dict(found)


def by_short_id(words: Collection[str], within: Iterable[Connection]) -> dict[str, list[Located]]:
    """For each word that is an id's short form: every delivery whose id starts with it."""
    found = defaultdict(list)
    for ids, in_connections in _by_format(within):
        for batch in batches([word for word in words if _is_short(word, ids)], STARTS_A_QUERY):
            starts = {word: ids.spell(word) for word in batch}
            for provider_id, located in _locate(in_connections & _starts_with(starts.values(), ids)):
                for word in (word for word, start in starts.items() if provider_id.startswith(start)):
                    found[word].append(located)
    return dict(found)


def starting_with(words: Collection[str], limit: int) -> list[Delivery]:
    """For a search: the deliveries, in any connection, whose ids start with one of the words."""
    matches = [
        in_connections & _starts_with(starts, ids)
        for ids, in_connections in _by_format(connections.everything() if words else [])
        if (starts := [ids.spell(word) for word in words if ids.is_start(word)])
    ]
    query = sa.select(Delivery).limit(limit)
    return [delivery for match in matches for delivery in db.session.scalars(query.where(match))]


def lost_events(words: Collection[str], limit: int) -> list[Delivery]:
    """For a search: the lost events, at any endpoint, whose ids start with one of the words."""
    losing = [each for each in connections.everything() if not each.can(Capability.HISTORY)] if words else []
    matches = [
        in_connections & _starts_with({*starts, *map(str.lower, starts)}, ids)
        for ids, in_connections in _by_format(losing)
        if (starts := [word for word in words if len(word) >= ids.short_length])
    ]
    return (
        list(db.session.scalars(sa.select(Delivery).where(sa.or_(*matches)).limit(limit))) if matches else []
    )


def in_its_chain(delivery: type[Delivery]) -> sa.ColumnElement[bool]:
    """Joins a delivery to its chain."""
    root_id = sa.func.coalesce(delivery.root_id, delivery.provider_id)
    return (Chain.provider_id == root_id) & (Chain.connection_id == delivery.connection_id)


def _is_short(word: str, ids: IdFormat) -> bool:
    """Where the ids have no known shape, as a lost event's, only the length that lists show will do."""
    return ids.is_short(word) or (ids.start == IdFormat.start and len(word) == ids.short_length)


def _by_format(within: Iterable[Connection]) -> Iterator[tuple[IdFormat, sa.ColumnElement[bool]]]:
    """Each format, with a condition for the deliveries whose ids have it."""
    keys = defaultdict(list)
    for connection in within:
        keys[connection.profile.ids].append(connection.id)
    return ((ids, unindexed(Delivery.connection_id).in_(each)) for ids, each in keys.items())


def _starts_with(starts: Iterable[str], ids: IdFormat) -> sa.ColumnElement[bool]:
    """The range lets the index serve, in any collation. LIKE would not do for the rest: SQLite's ignores case."""
    column = Delivery.provider_id
    return sa.or_(
        *(
            column.between(ids.shorten(start), ids.shorten(start) + "z" * MAX_ID_LENGTH)
            & (sa.func.substr(column, 1, len(start)) == start)
            for start in starts
        )
    )


def _locate(
    condition: sa.ColumnElement[bool], by: sa.SQLColumnExpression[Any] = Delivery.provider_id
) -> Iterator[tuple[str, Located]]:
    query = sa.select(by, Delivery.connection_id, Chain.id, Delivery.endpoint_id, Delivery.id)
    rows = db.session.execute(query.outerjoin(Chain, in_its_chain(Delivery)).where(condition))
    return ((row[0], Located(*row[1:])) for row in rows)
