"""Takes an operation from intent to outcome, so that its call is made at most once.

Every change of state is a conditional update, and joins the caller's transaction. Only `perform` commits.
"""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlalchemy.orm.attributes import set_committed_value

from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock, db_errors
from dashboard.core.database import changed_rows, db, table, unindexed, upsert
from dashboard.core.leases import LeaseLost
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State
from dashboard.providers.errors import NotDone, Unanswered

T = TypeVar("T")

UNSENT = "Hookwatch was held up or stopped before it made the call."


def intend(connection_id: int, kind: Kind, dedupe_keys: dict[str, str], actor: str) -> dict[str, int]:
    """Record an intent for each slot and its target. Returns their ids, leaving out the slots already held."""
    if not dedupe_keys:
        return {}
    shared = {"connection_id": connection_id, "kind": kind, "actor": actor, "created_at": clock.now()}
    made = db.session.execute(
        upsert(Operation).on_conflict_do_nothing().returning(Operation.dedupe_key, Operation.id),
        [
            {"dedupe_key": dedupe_key, "target": target, **shared}
            for dedupe_key, target in dedupe_keys.items()
        ],
    )
    return {row.dedupe_key: row.id for row in made}


def intend_one(connection_id: int, kind: Kind, dedupe_key: str, target: str, actor: str) -> Operation | None:
    made = intend(connection_id, kind, {dedupe_key: target}, actor)
    return db.session.get(Operation, made[dedupe_key]) if made else None


def claim(operation: Operation) -> bool:
    return _move(operation, [State.PENDING], state=State.IN_FLIGHT, claimed_at=clock.now())


def perform(
    operation: Operation,
    call: Callable[[], T],
    keep: Callable[[T], str | None],
    *,
    guard: Callable[[], AbstractContextManager[object]] = nullcontext,
    requeue_on: tuple[type[NotDone], ...] = (),
) -> None:
    """Commit the claim, make the call, and commit its outcome.

    `keep` stores the reply in the transaction that records the success, and returns the id of what was made.
    `guard` is entered around that transaction. Both run again if the database fails meanwhile.
    An error in `requeue_on` leaves the operation pending, and is raised.
    """
    unsent: tuple[type[Exception], ...] = (LeaseLost, *requeue_on)

    def record(outcome: Callable[[], object]) -> None:
        for attempt in db_errors.retry_on_db_error():  # The reply exists nowhere else, and may hold a secret.
            with attempt:
                with guard():
                    outcome()
                db.session.commit()

    db.session.commit()
    try:
        reply = call()
    except unsent:
        record(lambda: _put_back(operation))
        raise
    except NotDone as error:
        why = str(error)
        record(lambda: _finish(operation, UNSETTLED, State.FAILED, why, error=why, is_active=False))
    except Unanswered as error:
        why = str(error)
        record(lambda: _finish(operation, [State.IN_FLIGHT], State.UNKNOWN, why, error=why))
    else:
        record(lambda: succeed(operation, keep(reply)))


def succeed(operation: Operation, result: str | None, *, by_looking: bool = False) -> None:
    notes = [f"Made {result}." if result else "", "Seen at the provider." if by_looking else ""]
    _finish(operation, UNSETTLED, State.SUCCEEDED, " ".join(filter(None, notes)), result=result, error=None)


def abandon(operation: Operation) -> None:
    """Close an operation whose process died."""
    lost = "Hookwatch stopped while it was waiting for the reply."
    _finish(operation, [State.IN_FLIGHT], State.UNKNOWN, lost, error=lost)
    if operation.kind is not Kind.REDELIVER:
        _finish(operation, [State.PENDING], State.FAILED, UNSENT, error=UNSENT, is_active=False)


def cancel(operation_ids: Collection[int], reason: str) -> None:
    """Withdraw those that have not been claimed."""
    withdrawn = db.session.scalars(
        table(Operation)
        .update()
        .where(Operation.id.in_(operation_ids), unindexed(Operation.state) == State.PENDING)
        .values(state=State.CANCELLED, is_active=False, error=reason, finished_at=clock.now())
        .returning(Operation.id)
    )
    _undo_overrides(withdrawn.all())


def override(operation: Operation, actor: str) -> bool:
    """A person has decided that an unknown call may be made again."""
    freed = operation.is_active and _move(operation, [State.UNKNOWN], is_active=False)
    if freed:
        audit.record(
            actor,
            "call.override",
            operation.target,
            detail=f"Accepted that the earlier {operation.kind} may have been carried out.",
            connection_id=operation.connection_id,
        )
    return freed


def _put_back(operation: Operation) -> None:
    _move(operation, [State.IN_FLIGHT], state=State.PENDING, claimed_at=None)
    _finish(operation, [State.UNKNOWN], State.FAILED, UNSENT, error=UNSENT, is_active=False)


def _finish(
    operation: Operation, before: Collection[State], state: State, detail: str, **values: Any
) -> None:
    if _move(operation, before, state=state, finished_at=clock.now(), **values):
        audit.record(
            operation.actor,
            operation.kind,
            operation.target,
            outcome=Outcome(state),
            detail=detail,
            connection_id=operation.connection_id,
        )
        if state is State.FAILED:
            _undo_overrides([operation.id])


def _undo_overrides(operation_ids: Collection[int]) -> None:
    """An override was for one call. If that was never made, the doubt about the one before it stands again."""
    unmade, earlier, holder = (aliased(Operation) for _ in range(3))
    names = ("target", "dedupe_key", "kind", "connection_id")
    doubted = (
        sa.select(sa.func.max(earlier.id))
        .join(unmade, sa.and_(*(getattr(earlier, name) == getattr(unmade, name) for name in names)))
        .where(unmade.id.in_(operation_ids), unindexed(earlier.state) == State.UNKNOWN)
        .where(
            ~sa.exists().where(
                holder.is_active, *(getattr(holder, name) == getattr(unmade, name) for name in names)
            )
        )
        .group_by(unmade.id)
    )
    changed_rows(sa.update(Operation).where(Operation.id.in_(doubted)).values(is_active=True))


def _move(operation: Operation, before: Collection[State], **values: Any) -> bool:
    moved = changed_rows(
        table(Operation)
        .update()
        .where(Operation.id == operation.id, Operation.state.in_(before))
        .values(values)
    )
    if not moved:
        db.session.expire(operation)
        return False
    for name, value in values.items():
        set_committed_value(operation, name, value)
    return True
