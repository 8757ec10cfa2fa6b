"""The one way in which deliveries are written, whoever fetched them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVarTuple

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.bulk import insert_rows
from dashboard.core.database import (
    changed_rows,
    db,
    lock,
    one_of,
    table,
    to_micros,
    unindexed,
    upsert,
)
from dashboard.mirror.deliveries import bookkeeping, cancellations, causes, chains, lineage, retrying, stale
from dashboard.mirror.deliveries.columns import DeliveryColumns, StoredDelivery, columns_of
from dashboard.mirror.deliveries.models import Absence, Attempt, Delivery, DeliveryDismissal, ErrorText
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus, RemoteDelivery

Ts = TypeVarTuple("Ts")


class LostEvent(NamedTuple):
    """An event that a suspension threw away, or may have."""

    id: str
    """The provider's."""
    event_type: str
    occurred_at: datetime
    suspension_id: int
    certainty: str


_STORED = sa.select(*table(Delivery).c[StoredDelivery._fields])
_untyped = sa.table(Delivery.__tablename__, *map(sa.column, ("id", *DeliveryColumns._fields)))
_UPDATE = _untyped.update().where(_untyped.c.id == sa.bindparam("key"))
GONE = 1
"""A digest that no answer has, so that the same row counts as changed if it comes back."""


def look_up(connection_id: int, provider_ids: list[str]) -> Sequence[tuple[int, int, str | None]]:
    """Each stored row's key, digest and absence. It takes no lock, so a pass with no news holds up nobody."""
    query = sa.select(Delivery.id, Delivery.digest, sa.type_coerce(Delivery.absence, sa.Text))
    return _look_up(query, connection_id, provider_ids).all()


def digests(connection_id: int, provider_ids: Collection[str]) -> dict[str, int]:
    found = _look_up(sa.select(Delivery.provider_id, Delivery.digest), connection_id, list(provider_ids))
    return {row.provider_id: row.digest for row in found}


def store(endpoint: Endpoint, rows: Iterable[RemoteDelivery], before: Mapping[str, int] | None = None) -> int:
    """Write deliveries with their attempts, counts and chains, in the caller's transaction.

    Returns how many were written: an answer older than the one stored is dropped.
    For reads by id, `before` holds the digests that were stored when they began. A row that still has that
    digest is the older answer, whatever its attempt count says.
    """
    lock(Endpoint, endpoint.id)
    newest = _newest(rows)
    found = map(StoredDelivery._make, _look_up(_STORED, endpoint.connection_id, list(newest)))
    stored = {old.provider_id: old for old in found}
    new = [row for row in newest.values() if row.id not in stored]
    revised = [
        (old, row) for key, old in stored.items() if _supersedes(row := newest[key], old, before or {})
    ]
    written = new + [row for _, row in revised]
    if not written:
        return 0

    texts, profile = {row.last_error for row in written if row.last_error}, endpoint.connection.profile
    error_ids = _store_errors({text: causes.classify(text, profile) for text in texts})
    roots = lineage.link(endpoint, written)

    columns = columns_of(endpoint, written, error_ids, roots)
    if new:
        insert_rows(Delivery, DeliveryColumns._fields, sorted(columns[: len(new)], key=attrgetter("status")))
        _expect_in_lists(endpoint, [row.id for row in new if not row.digest])
    if revised:
        _keep_attempts(revised)
        _end_dismissals([old for old, _ in revised])
        cancelled = [old.id for old, row in revised if DeliveryStatus.CANCELLED in (old.status, row.status)]
        with cancellations.recounting(endpoint, cancelled):
            db.session.execute(
                _UPDATE,
                [dict(each._asdict(), key=stored[each.provider_id].id) for each in columns[len(new) :]],
            )
    bookkeeping.follow_write(endpoint, columns, replaced=[old for old, _ in revised])
    lineage.settle(endpoint, written, new=newest.keys() - stored.keys())
    dead = {row.id for row in written if row.status is DeliveryStatus.DEAD_LETTER}
    rooted = (
        chains.rooted_at(endpoint, [row.id for _, row in revised])
        | chains.missing_roots(endpoint) & newest.keys()
    )
    chains.refresh(endpoint, dead | set(roots.values()) | rooted)
    moved = (to_micros(old.created_at) for old, row in revised if old.created_at != row.created_at)
    stale.mark_deliveries(endpoint, chain((row.created_at for row in columns), moved), set(roots.values()))
    return len(written)


def store_lost(endpoint: Endpoint, events: Collection[LostEvent]) -> None:
    """Make a dead letter of each event that the endpoint does not have one for, in the caller's transaction.

    The provider lists no such delivery, so they join no count of deliveries, and are not failed attempts.
    """
    lock(Endpoint, endpoint.id)
    by_key = {f"{event.id}-at-{endpoint.provider_id}": event for event in events}
    new = sorted(by_key.keys() - digests(endpoint.connection_id, by_key).keys())
    error_ids = _store_errors({event.certainty: event.certainty for event in events})
    same = {"connection_id": endpoint.connection_id, "endpoint_id": endpoint.id, "digest": 0}
    dead = {"status": DeliveryStatus.DEAD_LETTER, "attempt_count": 0, "max_attempts": 0}
    rows = [
        {
            **same,
            **dead,
            "provider_id": key,
            "lost_event_id": event.id,
            "event_type": event.event_type,
            "created_at": event.occurred_at,
            "suspension_id": event.suspension_id,
            "error_id": error_ids[event.certainty],
        }
        for key in new
        for event in [by_key[key]]
    ]
    if rows:
        db.session.execute(table(Delivery).insert(), rows)
        chains.refresh(endpoint, new)


def mark_gone(endpoint: Endpoint, provider_id: str) -> None:
    """The provider no longer answers for it. It keeps its last status, until a list brings it back."""
    lock(Endpoint, endpoint.id)
    delivery = db.session.scalars(
        sa.select(Delivery).filter_by(connection_id=endpoint.connection_id, provider_id=provider_id)
    ).one()
    delivery.gone, delivery.digest = True, GONE
    chains.refresh(endpoint, chains.rooted_at(endpoint, [delivery.chain_id]))
    stale.mark_deliveries(endpoint, root_ids=[delivery.chain_id])
    bookkeeping.mark_changed(delivery)


def set_status(delivery: Delivery, status: DeliveryStatus) -> None:
    """For a delivery that the provider no longer speaks for. The caller holds the endpoint's lock."""
    bookkeeping.count_new_status(delivery, status)
    delivery.status = status
    retrying.refresh(delivery.endpoint, [delivery.provider_id])
    chains.refresh(delivery.endpoint, chains.rooted_at(delivery.endpoint, [delivery.chain_id]))
    stale.mark_deliveries(delivery.endpoint, root_ids=[delivery.chain_id])
    bookkeeping.mark_changed(delivery)


def _look_up(query: sa.Select[*Ts], connection_id: int, ids: list[str]) -> sa.Result[*Ts]:
    asked = (one_of(Delivery.provider_id, ids), unindexed(Delivery.connection_id) == connection_id)
    return db.session.connection().execute(query.where(*asked))


def _newest(rows: Iterable[RemoteDelivery]) -> dict[str, RemoteDelivery]:
    """One answer for each id, in the order of the ids, which is the cheapest for their index."""
    newest: dict[str, RemoteDelivery] = {}
    for row in sorted(rows, key=attrgetter("id")):
        if row.id not in newest or _progress(row) >= _progress(newest[row.id]):
            newest[row.id] = row
    return newest


def _progress(row: RemoteDelivery | StoredDelivery) -> tuple[int, bool]:
    return row.attempt_count, row.status not in UNFINISHED


def _supersedes(row: RemoteDelivery, old: StoredDelivery, before: Mapping[str, int]) -> bool:
    """A row with no digest is Hookwatch's stand-in for a new redelivery, and replaces nothing."""
    newer = _progress(row) >= _progress(old) or before.get(row.id) == old.digest
    return newer and row.digest not in (0, old.digest)


def _expect_in_lists(endpoint: Endpoint, stand_ins: list[str]) -> None:
    for provider_id in stand_ins:
        row = sa.update(Delivery).filter_by(connection_id=endpoint.connection_id, provider_id=provider_id)
        changed_rows(row.values(absence=Absence.NEW, absent_since=clock.now()))


def _end_dismissals(replaced: list[StoredDelivery]) -> None:
    if keys := [old.id for old in replaced if old.status is DeliveryStatus.UNKNOWN]:
        changed_rows(sa.delete(DeliveryDismissal).where(DeliveryDismissal.delivery_id.in_(keys)))


def _store_errors(cause_of: Mapping[str, str]) -> dict[str, int]:
    """Returns each text's id. The cause is part of it, since two providers may mean different things by a text."""
    ids = {
        text: int.from_bytes(blake2b(f"{cause}\n{text}".encode(), digest_size=8).digest(), signed=True)
        for text, cause in cause_of.items()
    }
    if ids:
        db.session.execute(
            upsert(ErrorText).on_conflict_do_nothing(),
            [  # In one order, so that two writers cannot deadlock.
                {"id": ids[text], "text": text, "folded": text.casefold(), "cause": cause_of[text]}
                for text in sorted(ids)
            ],
        )
    return ids


def _keep_attempts(revised: list[tuple[StoredDelivery, RemoteDelivery]]) -> None:
    attempts = [
        {
            "delivery_id": old.id,
            "number": old.attempt_count,
            "at": old.last_attempt_at,
            "error_id": old.error_id,
        }
        for old, row in revised
        if old.failed_at and old.last_attempt_at and 0 < old.attempt_count < row.attempt_count
    ]
    if attempts:
        db.session.execute(table(Attempt).insert(), attempts)
    for old, row in revised:
        if row.attempt_count < old.attempt_count:  # The provider has taken those attempts back.
            changed_rows(
                sa.delete(Attempt).filter_by(delivery_id=old.id).where(Attempt.number >= row.attempt_count)
            )
