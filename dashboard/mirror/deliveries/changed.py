"""Notes where an endpoint's history has changed, so that what is worked out from it is redone only there.

A writer marks in its own transaction. Each mark gets a new version, and a reader clears only the one that it read.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from dashboard.core.database import EPOCH, MICROSECOND, Model, Upsert, db, once_per_engine, upsert
from dashboard.mirror.deliveries.models import Chain

SLOT = timedelta(minutes=10)
MARGIN = timedelta(seconds=30)
"""An event's outcome depends on every delivery that could be its own, and those may lie in the next slot."""
CHAIN_SLOT = sa.type_coerce(Chain.occurred_at, sa.BigInteger) // (SLOT // MICROSECOND)


class ChangedSlot(Model):
    """What is known of the events that were created in this slot has changed: an outcome, a match or an asset."""

    __tablename__ = "changed_slots"
    __table_args__ = ({"sqlite_with_rowid": False},)

    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    slot: Mapped[int] = mapped_column(primary_key=True)
    """Slots since 1970."""
    version: Mapped[int] = mapped_column(sa.BigInteger)


class ChangedHistory(Model):
    """Deliveries have been written, the oldest of which was created at `since`."""

    __tablename__ = "changed_histories"

    endpoint_id: Mapped[int] = mapped_column(sa.ForeignKey("endpoints.id"), primary_key=True)
    since: Mapped[datetime]
    version: Mapped[int] = mapped_column(sa.BigInteger)


def slot_of(moment: datetime) -> int:
    return (moment - EPOCH) // SLOT


def slots_between(first: datetime, last: datetime) -> range:
    return range(slot_of(first), slot_of(last) + 1)


def start_of(slot: int) -> datetime:
    return EPOCH + slot * SLOT


def mark(endpoint_id: int, creation_times: Iterable[datetime]) -> None:
    mark_slots(endpoint_id, (slot_of(at + step) for at in creation_times for step in (-MARGIN, MARGIN)))


def mark_period(endpoint_id: int, first: datetime, last: datetime) -> None:
    mark_slots(endpoint_id, slots_between(first, last))


def mark_slots(endpoint_id: int, slots: Iterable[int]) -> None:
    same = {"endpoint_id": endpoint_id, "version": _new_version()}
    if rows := [{**same, "slot": slot} for slot in sorted(set(slots))]:
        db.session.execute(_marking(ChangedSlot), rows)


def mark_chains(*conditions: sa.ColumnElement[bool]) -> None:
    slots = defaultdict[int, set[int]](set)
    for key, slot in db.session.execute(
        sa.select(Chain.endpoint_id, CHAIN_SLOT).where(*conditions).distinct()
    ):
        slots[key] |= {slot - 1, slot, slot + 1}
    for key in sorted(slots):
        mark_slots(key, slots[key])


def mark_history(endpoint_id: int, since: datetime) -> None:
    row = {"endpoint_id": endpoint_id, "since": since, "version": _new_version()}
    db.session.execute(_extending(ChangedHistory), row)


def _new_version() -> int:
    """Not a count, which would start again once a mark is cleared."""
    return secrets.randbits(63)


@once_per_engine
def _marking(model: type[Model]) -> Upsert:
    insert = upsert(model)
    return insert.on_conflict_do_update(
        index_elements=["endpoint_id", "slot"], set_={"version": insert.excluded.version}
    )


@once_per_engine
def _extending(model: type[Model]) -> Upsert:
    insert = upsert(model)
    old, new = ChangedHistory.since, insert.excluded.since
    values = {"since": sa.case((new < old, new), else_=old), "version": insert.excluded.version}
    return insert.on_conflict_do_update(index_elements=["endpoint_id"], set_=values)
