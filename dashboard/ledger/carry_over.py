"""Copies into a restored database the calls that were made after its backup."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from dashboard.core.database import db, table
from dashboard.ledger import queries
from dashboard.ledger.models import ENDPOINT_CALLS, UNSETTLED, Kind, Operation, State

_ABOUT_ENDPOINTS = Operation.kind.in_(ENDPOINT_CALLS)
_ENDPOINT_CALLS = table(Operation).select().where(_ABOUT_ENDPOINTS).order_by(Operation.id)


def carry_sent(replaced: Session, kind: Kind) -> dict[Operation, int]:
    """Copy each dedupe key's last call that may have been sent. Returns our id for each call that was copied."""
    sent = (Operation.kind == kind) & Operation.state.in_([State.SUCCEEDED, *UNSETTLED])
    identity = table(Operation).c["connection_id", "dedupe_key", "created_at", "state"]
    known = set(db.session.execute(sa.select(*identity).where(sent)))
    last = (
        sa.select(sa.func.max(Operation.id))
        .where(sent)
        .group_by(Operation.connection_id, Operation.dedupe_key)
    )
    return {
        call: _copy(call)
        for call in replaced.scalars(sa.select(Operation).where(Operation.id.in_(last)))
        if tuple(getattr(call, column.name) for column in identity) not in known
    }


def continues_endpoint_calls(replaced: Session) -> bool:
    """Whether its calls about endpoints and secrets begin with ours, in the same order."""
    identity = table(Operation).c["connection_id", "kind", "target", "dedupe_key", "created_at"]
    calls = _ENDPOINT_CALLS.with_only_columns(*identity)
    ours = db.session.execute(calls).all()
    return replaced.execute(calls.limit(len(ours))).all() == ours


def carry_endpoint_calls(replaced: Session) -> dict[int, int]:
    """Copy the calls about endpoints and secrets, which continue ours. Returns our id for each of their ids.

    Their id may be a redelivery's here, so calls are matched by their order. A later call keeps a higher id.
    """
    rows = table(Operation)
    ours = iter(db.session.scalars(_ENDPOINT_CALLS.with_only_columns(rows.c.id)).all())
    db.session.execute(rows.update().where(_ABOUT_ENDPOINTS).values(is_active=False))
    ids = {}
    for row in replaced.execute(_ENDPOINT_CALLS).mappings():
        values = {name: value for name, value in row.items() if name != "id"}
        same = next(ours, None)
        write = rows.insert() if same is None else rows.update().where(rows.c.id == same)
        ids[row["id"]] = db.session.execute(write.values(values).returning(rows.c.id)).scalar_one()
    return ids


def rotated_after(call: Operation, provider_id: str) -> bool:
    """Whether a later call may have replaced that endpoint's secret."""
    rotations = sa.select(Operation.id).filter_by(
        connection_id=call.connection_id, kind=Kind.ROTATE, target=provider_id
    )
    later = rotations.where(Operation.id > call.id, Operation.state.not_in([State.FAILED, State.CANCELLED]))
    return db.session.scalar(later.limit(1)) is not None


def withdraw_doubt(call: Operation) -> None:
    """Record that what a doubted call did holds after all."""
    db.session.execute(sa.update(Operation).filter_by(id=call.id).values(error=None))


def _copy(call: Operation) -> int:
    values = {column.name: getattr(call, column.name) for column in table(Operation).c if column.name != "id"}
    # An override is for one call, and that one is not being carried over.
    values["is_active"] = call.is_active or call.state in UNSETTLED
    if holder := queries.holder(call.connection_id, call.kind, call.dedupe_key):
        db.session.execute(sa.update(Operation).filter_by(id=holder.id).values(values))
        return holder.id
    if call.kind is Kind.REDELIVER:  # The call is a fact, and a reservation in the backup has ended since.
        reservation = sa.delete(Operation).filter_by(connection_id=call.connection_id, kind=Kind.RESERVE)
        db.session.execute(reservation.filter_by(dedupe_key=call.dedupe_key).where(Operation.is_active))
    return db.session.execute(sa.insert(Operation).values(values).returning(Operation.id)).scalar_one()
