"""Keeps the record of the known rows that an endpoint's full list lacks."""

from array import array
from collections.abc import Iterable, Sequence
from datetime import timedelta

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, from_micros, lock
from dashboard.core.errors import UserError
from dashboard.core.leases import Lease
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import plural
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import dismissals
from dashboard.mirror.deliveries.models import Absence, Delivery, DeliveryDismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import ageing
from dashboard.mirror.sync.comparison import Comparison
from dashboard.mirror.sync.models import PassKind, SyncTask
from dashboard.providers.values import UNFINISHED, DeliveryStatus

LONGEST_DELAY = timedelta(minutes=5)
"""A new row may take this long to appear in a list."""


def record(endpoint: Endpoint, comparison: Comparison, lease: Lease) -> None:
    """After a full list has been read to its end. It writes in several short transactions."""
    _mark(endpoint, comparison.returned, None, lease)
    if comparison.count() - comparison.count(Delivery.absence.is_not(None)) > comparison.matched:
        _mark(endpoint, *_newly_absent(endpoint, comparison), lease)
    new = Delivery.absence == Absence.NEW
    on_time = Delivery.absent_since.between(clock.now() - LONGEST_DELAY, clock.horizon())
    overdue = db.session.scalars(sa.select(Delivery.id).where(*comparison.known, new, ~on_time)).all()
    _mark(endpoint, overdue, Absence.MISSING, lease)
    with transaction():
        lease.fence()
        lock(Endpoint, endpoint.id)
        changed_rows(
            _full_track(endpoint).values(missing=count_missing(endpoint), delayed=comparison.count(new))
        )


def recount(endpoint: Endpoint) -> None:
    """In a transaction that holds the endpoint's lock."""
    changed_rows(_full_track(endpoint).values(missing=count_missing(endpoint)))


@transaction()
def accept(endpoint: Endpoint, reason: str, actor: str, seen: Seen = UNSEEN) -> int:
    """End the warning about the rows that are missing now. No list vouches for them any more than before."""
    reason = dismissals.read_reason(reason)
    lock(Endpoint, endpoint.id)
    count = count_missing(endpoint)
    if not count:
        raise UserError(f"No delivery of {endpoint.label} is missing now, so there is nothing to accept.")
    seen.require("The number of missing deliveries", missing=count)
    changed_rows(sa.update(Delivery).where(*missing(endpoint)).values(absence=Absence.ACCEPTED))
    recount(endpoint)
    audit.record(
        actor,
        "sync.accept_missing",
        endpoint.provider_id,
        detail=f"Accepted that the list lacks {plural(count, 'delivery')}: {reason}",
        connection_id=endpoint.connection_id,
    )
    return count


def missing(endpoint: Endpoint) -> list[sa.ColumnElement[bool]]:
    """Whoever dismissed a delivery that the provider dropped has accepted its loss already."""
    dismissed = Delivery.gone & sa.exists().where(DeliveryDismissal.delivery_id == Delivery.id)
    return [Delivery.endpoint_id == endpoint.id, Delivery.absence == Absence.MISSING, ~dismissed]


def unfinished(endpoint: Endpoint) -> Sequence[str]:
    """The unfinished rows that the full list lacks."""
    rows = sa.select(Delivery.provider_id).filter_by(endpoint_id=endpoint.id, gone=False)
    return db.session.scalars(
        rows.where(Delivery.absence.is_not(None), Delivery.status.in_(UNFINISHED))
    ).all()


def unsettled(endpoint: Endpoint) -> Sequence[str]:
    """The other missing rows that may yet turn out to be delivered."""
    failed = Delivery.status.in_([DeliveryStatus.DEAD_LETTER, DeliveryStatus.UNKNOWN])
    rows = sa.select(Delivery.provider_id).where(*missing(endpoint), failed | dismissals.DROPPED)
    return db.session.scalars(rows).all()


def count_missing(endpoint: Endpoint) -> int:
    return db.session.scalar(sa.select(sa.func.count(Delivery.id)).where(*missing(endpoint))) or 0


def newest_missing(endpoint: Endpoint, limit: int = 20) -> Sequence[Delivery]:
    rows = sa.select(Delivery).where(*missing(endpoint))
    return db.session.scalars(rows.order_by(Delivery.created_at.desc()).limit(limit)).all()


def _full_track(endpoint: Endpoint) -> sa.Update:
    return sa.update(SyncTask).filter_by(endpoint_id=endpoint.id, kind=PassKind.FULL)


def _newly_absent(endpoint: Endpoint, comparison: Comparison) -> tuple[Sequence[int], Absence]:
    """What is left is dated by its successes, since a provider may keep its failures for longer."""
    created_at = sa.type_coerce(Delivery.created_at, sa.BigInteger)
    ended_at = sa.func.coalesce(sa.type_coerce(Delivery.last_attempt_at, sa.BigInteger), created_at)
    delivered = Delivery.status == DeliveryStatus.DELIVERED
    rows = sa.select(Delivery.id, created_at, ended_at, delivered).where(Delivery.absence.is_(None))
    keys, times, successes, others = (array("q") for _ in range(4))
    for key, created, ended, is_success in comparison.stream(rows):
        if not comparison.has(key):
            keys.append(key)
            times.append(created)
        elif is_success:
            successes.append(ended)
        else:
            others.append(created)
    if not keys:
        return keys, Absence.MISSING
    now, left = clock.now(), successes or others
    loss = ageing.Loss(
        rows=len(keys),
        oldest=from_micros(min(times)),
        newest=from_micros(max(times)),
        elapsed=now - (clock.trusted(endpoint.counted_until) or now),
        rows_left=comparison.rows,
        oldest_left=from_micros(min(left)) if left else None,
    )
    aged, accepted = (comparison.count(Delivery.absence == each) for each in (Absence.AGED, Absence.ACCEPTED))
    steady = ageing.is_steady(loss, now, aged_before=bool(aged), accepted_before=bool(accepted))
    return keys, Absence.AGED if steady else Absence.MISSING


def _mark(endpoint: Endpoint, keys: Iterable[int], absence: Absence | None, lease: Lease) -> None:
    values = {"absence": absence, "absent_since": clock.now() if absence else None}
    for batch in batches(keys):
        lease.keep()
        with transaction():
            lock(Endpoint, endpoint.id)
            changed_rows(sa.update(Delivery).where(Delivery.id.in_(batch)).values(values))
