"""Keeps the record of the known rows that an endpoint's full list lacks."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import batches, changed_rows, db, from_micros, lock
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.leases import Lease
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import dismissals, store
from dashboard.mirror.deliveries.models import LONGEST_DELAY, Absence, Delivery, DeliveryDismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import ageing, messages, queries
from dashboard.mirror.sync.comparison import Comparison
from dashboard.providers.values import UNFINISHED, DeliveryStatus

ENDED_AT = sa.func.coalesce(Delivery.last_attempt_at, Delivery.created_at)
"""A provider may count a row's age from this, and not from its creation."""


def record(endpoint: Endpoint, comparison: Comparison, lease: Lease) -> None:
    """Note what a full list lacks, once it has been read to its end. It writes in several short transactions."""
    _mark(endpoint, comparison.returned, None, lease)
    known, learnt = comparison.count(), {}
    if known - comparison.count(Delivery.absence.is_not(None)) > comparison.matched:
        change, keys_by_status = _find_change(endpoint, comparison)
        learnt = change.retention_shown()
        for loss in change.losses:
            absence = Absence.AGED if change.has_aged(loss) else Absence.MISSING
            _mark(endpoint, keys_by_status[loss.status], absence, lease)
    new = Delivery.absence == Absence.NEW
    on_time = Delivery.absent_since.between(clock.now() - LONGEST_DELAY, clock.horizon())
    overdue = db.session.scalars(sa.select(Delivery.id).where(*comparison.known, new, ~on_time)).all()
    _mark(endpoint, overdue, Absence.MISSING, lease)
    with transaction():
        lease.fence()
        lock(Endpoint, endpoint.id)
        if task := queries.full_task(endpoint):
            task.missing, task.delayed = count_missing(endpoint), comparison.count(new)
            task.empty = known > 0 and comparison.rows == 0
            # If every dropped row is back, they had not expired after all.
            expired = _has_any(endpoint, Absence.AGED, Absence.ACCEPTED)
            task.retention = (task.retention or {}) | learnt if expired else {}


def any_unrecorded(endpoint: Endpoint, provider_ids: Collection[str]) -> bool:
    """Whether the last full pass left any of these rows in good standing."""
    rows = (row for batch in batches(provider_ids) for row in store.look_up(endpoint.connection_id, batch))
    return any(absence is None for _key, _digest, absence in rows)


def recount(endpoint: Endpoint) -> None:
    """Count the missing rows again, in a transaction that holds the endpoint's lock."""
    if task := queries.full_task(endpoint):
        task.missing = count_missing(endpoint)


@transaction()
def accept(endpoint: Endpoint, reason: str, actor: str, seen: Seen = UNSEEN) -> int:
    """End the warning about the rows that are missing now. No list vouches for them any more than before.

    If they were the oldest of their status, their age is remembered, and later rows may leave at that age too.
    """
    reason = dismissals.read_reason(reason)
    lock(Endpoint, endpoint.id)
    count = count_missing(endpoint)
    if not count:
        raise UserError(
            _(
                "No delivery of %(endpoint)s is missing now, so there is nothing to accept.",
                endpoint=endpoint.label,
            )
        )
    seen.require(_("The number of missing deliveries"), missing=count)
    if task := queries.full_task(endpoint):
        task.retention = (task.retention or {}) | _retention_of_missing(endpoint)
    changed_rows(sa.update(Delivery).where(*missing(endpoint)).values(absence=Absence.ACCEPTED))
    recount(endpoint)
    audit.record(
        actor,
        "sync.accept_missing",
        endpoint.provider_id,
        detail=messages.loss_accepted(count, reason),
        connection_id=endpoint.connection_id,
    )
    return count


def missing(endpoint: Endpoint) -> list[sa.ColumnElement[bool]]:
    """Selects the missing rows. Whoever dismissed one that the provider dropped has accepted its loss already."""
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


def _has_any(endpoint: Endpoint, *absences: Absence) -> bool:
    rows = sa.select(Delivery.id).where(Delivery.endpoint_id == endpoint.id, Delivery.absence.in_(absences))
    return db.session.scalar(rows.limit(1)) is not None


def _find_change(
    endpoint: Endpoint, comparison: Comparison
) -> tuple[ageing.ListChange, Mapping[str, Sequence[int]]]:
    """Also returns the keys of the rows that have left the list, by status."""
    columns = (
        sa.type_coerce(Delivery.status, sa.Text),
        sa.type_coerce(Delivery.created_at, sa.BigInteger),
        sa.type_coerce(ENDED_AT, sa.BigInteger),
    )
    rows = sa.select(Delivery.id, *columns).where(Delivery.absence.is_(None))
    keys, lost, left = (defaultdict[str, "array[int]"](lambda: array("q")) for _each in range(3))
    for key, status, created_at, ended_at in comparison.stream(rows):
        if comparison.has(key):
            left[status].append(ended_at)
        else:
            keys[status].append(key)
            lost[status].append(created_at)
    now, task = clock.now(), queries.full_task(endpoint)
    retention = task.retention if task else None
    change = ageing.ListChange(
        losses=[
            ageing.Loss(status, len(times), from_micros(min(times)), from_micros(max(times)))
            for status, times in lost.items()
        ],
        rows_left=comparison.rows,
        oldest_left={status: from_micros(min(times)) for status, times in left.items()},
        now=now,
        elapsed=None if retention is None else now - (clock.trusted(endpoint.counted_until) or now),
        retention=retention or {},
        accepted_before=_has_any(endpoint, Absence.ACCEPTED),
    )
    return change, keys


def _retention_of_missing(endpoint: Endpoint) -> ageing.Retention:
    """By status, how old the newest missing row was when it went, unless the list still has an older one."""
    ages = {}
    for status in DeliveryStatus:
        rows = sa.select(Delivery).filter_by(endpoint_id=endpoint.id, status=status)
        newest = db.session.scalar(
            rows.where(*missing(endpoint)).order_by(Delivery.created_at.desc()).limit(1)
        )
        if newest and newest.absent_since:
            older = rows.where(Delivery.absence.is_(None), newest.created_at >= ENDED_AT)
            if not db.session.scalar(older.limit(1)):
                ages[status.value] = newest.absent_since - newest.created_at
    return ageing.retention_of(ages)


def _mark(endpoint: Endpoint, keys: Iterable[int], absence: Absence | None, lease: Lease) -> None:
    values = {"absence": absence, "absent_since": clock.now() if absence else None}
    for batch in batches(keys):
        lease.keep()
        with transaction():
            lock(Endpoint, endpoint.id)
            changed_rows(sa.update(Delivery).where(Delivery.id.in_(batch)).values(values))
