"""Sorts the words of a paste into ids, words that were meant as ids, and the rest."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from dashboard.core.database import batches, db
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.models import Chain, Delivery

WHOLE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SHORT = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{1,4}){0,3}")
"""The start of an id, as lists show it. A word that is nearly whole has lost something, and is not completed."""
STARTS_A_QUERY = 200

UNKNOWN = "No delivery has this id."
DAMAGED = "It looks like an id, but a character is missing, extra or wrong."


@dataclass
class Paste:
    chains: dict[str, int | None] = field(default_factory=dict)
    """For each word that names a delivery, the key of its chain. None if it is not a dead letter."""
    connection_ids: set[int] = field(default_factory=set)
    unusable: dict[str, str] = field(default_factory=dict)
    """Each word that was meant as an id and names no one delivery, with the reason."""
    other_words: list[str] = field(default_factory=list)


Match = tuple[int, int | None]
"""A delivery's connection and chain."""


def read(words: Sequence[str], connection: Connection | None) -> Paste:
    """With no connection named, archived ones are left out, as they are from lists."""
    within = {each.id for each in ([connection] if connection else connections.live())}
    whole = _group(dead_letters.keys_by_member(words), within)
    short = _group(_starting_with([word for word in words if SHORT.fullmatch(word)]), within)
    paste = Paste()
    for word in words:
        if word not in whole and len(short.get(word, [])) > 1:
            paste.unusable[word] = f"{len(short[word]):,} deliveries start with this. Give the whole id."
        elif matches := whole.get(word) or short.get(word):
            paste.chains[word] = matches[0][1]
            paste.connection_ids.update(connection_id for connection_id, _ in matches)
        elif WHOLE.fullmatch(word) or SHORT.fullmatch(word):
            paste.unusable[word] = UNKNOWN
        elif _is_near_id(word):
            paste.unusable[word] = DAMAGED
        else:
            paste.other_words.append(word)
    return paste


def _is_near_id(word: str) -> bool:
    """A piece of an id, or a whole one with a few slips. A date, an amount or an English word is neither."""
    body = word.replace("-", "")
    slips = len(re.sub("[0-9a-f]", "", body))
    if len(body) >= 24:
        return slips <= 3
    return len(body) >= 7 and not slips and not body.isdigit() and not body.isalpha()


def _starting_with(starts: Collection[str]) -> list[tuple[str, int, int | None]]:
    """For each delivery whose id starts with one of these: that start, its connection, and its chain."""
    column = Delivery.provider_id
    query = sa.select(column, Delivery.connection_id, Chain.id).outerjoin(
        Chain, dead_letters.contains(Delivery)
    )
    found: list[tuple[str, int, int | None]] = []
    for batch in batches(starts, STARTS_A_QUERY):
        near = sa.or_(*(column.between(start[:8], start[:8] + "g") for start in batch))
        for provider_id, connection_id, key in db.session.execute(query.where(near)):
            found += [(start, connection_id, key) for start in batch if provider_id.startswith(start)]
    return found


def _group(rows: list[tuple[str, int, int | None]], within: Collection[int]) -> dict[str, list[Match]]:
    matches = defaultdict(list)
    for word, connection_id, key in rows:
        if connection_id in within:
            matches[word].append((connection_id, key))
    return matches
