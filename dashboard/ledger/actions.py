"""Takes an operation from intent to outcome, so that its call is made at most once.

Every change is a conditional update that joins the caller's transaction. Only `perform` opens its own.
"""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlalchemy.orm.attributes import set_committed_value

from dashboard.audit import actions as audit
from dashboard.audit.models import Outcome
from dashboard.core import clock, db_errors
from dashboard.core.database import among, batches, changed_rows, db, table, unindexed, upsert
from dashboard.core.leases import LeaseLost
from dashboard.core.messages import Message
from dashboard.core.transactions import transaction
from dashboard.ledger import messages
from dashboard.ledger.models import UNSETTLED, Kind, Operation, State
from dashboard.ledger.policies import POLICIES
from dashboard.providers.errors import NotDone, Unanswered

T = TypeVar("T")


def intend(
    connection_id: int, kind: Kind, dedupe_keys: dict[str, str], actor: str, job_id: int | None = None
) -> dict[str, int]:
    """Record an intent for each dedupe key and its target. Returns their ids, leaving out the keys in use."""
    if not dedupe_keys:
        return {}
    shared = {
        "connection_id": connection_id,
        "kind": kind,
        "actor": actor,
        "job_id": job_id,
        "created_at": clock.now(),
    }
    made = db.session.execute(
        upsert(Operation).on_conflict_do_nothing().returning(Operation.dedupe_key, Operation.id),
        [
            {"dedupe_key": dedupe_key, "target": target, **shared}
            for dedupe_key, target in dedupe_keys.items()
        ],
    )
    return {row.dedupe_key: row.id for row in made}


def reserve(connection_id: int, dead_letters: dict[str, str], actor: str) -> set[str]:
    """Keep redeliveries off these dead letters, each given with its chain. Leaves out those that have one."""
    reserved = set(intend(connection_id, Kind.RESERVE, dead_letters, actor))
    for batch in batches(dead_letters.keys() - reserved):
        earlier = sa.select(Operation.dedupe_key).filter_by(connection_id=connection_id, kind=Kind.RESERVE)
        reserved.update(
            db.session.scalars(earlier.where(Operation.is_active, Operation.dedupe_key.in_(batch)))
        )
    return reserved


def end_reservations(connection_id: int, chain_ids: Collection[str]) -> None:
    for batch in batches(chain_ids):
        theirs = (unindexed(Operation.connection_id) == connection_id, Operation.target.in_(batch))
        changed_rows(table(Operation).delete().where(*theirs, unindexed(Operation.kind) == Kind.RESERVE))


def claim(operation: Operation) -> bool:
    """Take a pending call, to make it. False if it was withdrawn, or another process has it."""
    return _move(operation, [State.PENDING], state=State.IN_FLIGHT, claimed_at=clock.now())


def begin(connection_id: int, kind: Kind, dedupe_key: str, target: str, actor: str) -> Operation | None:
    """Record and claim a call that is to be made at once. None if another call has the dedupe key."""
    recorded = intend(connection_id, kind, {dedupe_key: target}, actor)
    operation = db.session.get(Operation, recorded[dedupe_key]) if recorded else None
    return operation if operation and claim(operation) else None


def perform(
    operation: Operation,
    call: Callable[[], T],
    keep: Callable[[T], str | None],
    *,
    guard: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Make a claimed call with no transaction open, and record its outcome in a new one.

    `keep` stores the reply in the transaction that records the success, and returns the id of what was made.
    `guard` is entered inside that transaction, whatever the outcome. Both run again if the database fails meanwhile.
    An error that the kind's policy puts back leaves the operation pending, and is raised.
    """

    def record(outcome: Callable[[], object]) -> None:
        for attempt in db_errors.retry_on_db_error():  # The reply exists nowhere else, and may hold a secret.
            with attempt, transaction(), guard():
                outcome()

    with transaction():  # No call goes out ahead of its claim, even if the caller left that uncommitted.
        pass
    try:
        reply = call()
    except LeaseLost:
        record(partial(_put_back, operation))
        raise
    except NotDone as error:
        record(partial(_turn_away, operation, error))
        if _goes_back(operation, error):
            raise
    except Unanswered as error:
        record(partial(_lose, operation, error.message))
    else:
        record(lambda: succeed(operation, keep(reply)))


def succeed(operation: Operation, result: str | None, *, by_looking: bool = False) -> None:
    """Record that the call was carried out. `by_looking` means that its effect was seen, and not its reply."""
    detail = messages.seen(result) if by_looking else messages.made(result) if result else None
    _finish(operation, UNSETTLED, State.SUCCEEDED, detail, result=result, error=None)


def abandon(operation: Operation) -> None:
    """Close an operation whose process died."""
    _lose(operation, messages.interrupted())
    if POLICIES[operation.kind].pending_for is not None:
        _fail(operation, [State.PENDING], messages.never_made())


def cancel(operation_ids: Collection[int], reason: Message) -> None:
    """Withdraw those of the operations that have not been claimed."""
    withdrawn = db.session.scalars(
        table(Operation)
        .update()
        .where(Operation.id.in_(operation_ids), unindexed(Operation.state) == State.PENDING)
        .values(state=State.CANCELLED, is_active=False, error=reason, finished_at=clock.now())
        .returning(Operation.id)
    )
    _undo_overrides(withdrawn.all())


def override(operation: Operation, actor: str) -> bool:
    """Free an unknown call's dedupe key, because a person has decided that it may be made again."""
    return bool(override_all([operation], actor))


def override_all(operations: Collection[Operation], actor: str, job_id: int | None = None) -> list[Operation]:
    """Returns those that were still unknown, and that nobody had overridden."""
    if not operations:
        return []
    held = (among(Operation.id, operations), unindexed(Operation.state) == State.UNKNOWN, Operation.is_active)
    keys = set(
        db.session.scalars(
            table(Operation).update().where(*held).values(is_active=False).returning(Operation.id)
        )
    )
    freed = [each for each in operations if each.id in keys]
    for operation in freed:
        set_committed_value(operation, "is_active", False)
    for (connection_id, kind), alike in groupby(freed, attrgetter("connection_id", "kind")):
        targets, detail = [each.target for each in alike], messages.overridden(kind)
        audit.record(
            actor, "call.override", targets, detail=detail, connection_id=connection_id, job_id=job_id
        )
    return freed


def supersede(operation: Operation) -> None:
    """Stop asking about an answered or unknown call, because a later one replaces whatever it did."""
    _move(operation, [State.SUCCEEDED, State.UNKNOWN], is_active=False)


def release(operation: Operation) -> None:
    """Let a call that succeeded be made again, because the provider has changed back since."""
    _move(operation, [State.SUCCEEDED], is_active=False)


def note_cancelled_result(operation: Operation) -> None:
    """Let a call be made again, because the provider cancelled the delivery that it made."""
    if operation.is_active:
        release(operation)


def doubt(operation: Operation, why: Message) -> None:
    """Record why what a call did may no longer hold, as after a restore. Its state stays as it is."""
    _move(operation, list(State), error=why)


def _turn_away(operation: Operation, error: NotDone) -> None:
    if _goes_back(operation, error):
        _put_back(operation)
    else:
        _fail(operation, UNSETTLED, error.message)


def _goes_back(operation: Operation, error: NotDone) -> bool:
    return isinstance(error, POLICIES[operation.kind].put_back_on)


def _put_back(operation: Operation) -> None:
    _move(operation, [State.IN_FLIGHT], state=State.PENDING, claimed_at=None)
    _fail(operation, [State.UNKNOWN], messages.never_made())


def _fail(operation: Operation, before: Collection[State], why: Message) -> None:
    _finish(operation, before, State.FAILED, why, error=why, is_active=False)


def _lose(operation: Operation, why: Message) -> None:
    _finish(operation, [State.IN_FLIGHT], State.UNKNOWN, why, error=why)


def _finish(
    operation: Operation, before: Collection[State], state: State, detail: Message | None, **values: Any
) -> None:
    if _move(operation, before, state=state, finished_at=clock.now(), **values):
        audit.record(
            operation.actor,
            operation.kind,
            operation.target,
            outcome=Outcome(state),
            detail=detail,
            connection_id=operation.connection_id,
            job_id=operation.job_id,
        )
        if state is State.FAILED:
            _undo_overrides([operation.id])


def _undo_overrides(operation_ids: Collection[int]) -> None:
    """Put back the doubt about an earlier call, if the call that overrode it was never made."""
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
