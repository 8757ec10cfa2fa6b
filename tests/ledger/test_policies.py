"""Each kind of call is put back, and recovered after a crash, by its own policy."""

from contextlib import contextmanager, nullcontext, suppress

import pytest

from dashboard.core.messages import verbatim
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger import crashes
from dashboard.ledger.models import Kind, Operation
from dashboard.ledger.policies import DEADLINE, POLICIES
from dashboard.providers.errors import RateLimited
from tests.support.mirror import ACTOR


@pytest.fixture
def begin(mirror):
    connection_id = mirror.connection.id

    @transaction()
    def claimed(kind):
        return ledger.begin(connection_id, kind, f"key of {kind}", "target", ACTOR)

    return claimed


def test_every_kind_has_one():
    assert set(POLICIES) == set(Kind)


def test_after_a_crash_a_claimed_call_is_unknown_and_only_a_queued_one_stays_pending(mirror, sim, begin):
    connection_id = mirror.connection.id
    for kind in Kind:
        begin(kind)
        with transaction():
            ledger.intend(connection_id, kind, {f"another key of {kind}": "unclaimed"}, ACTOR)
    crashes.close_overdue(nullcontext)
    assert {call.state for call in mirror.all(Operation)} == {"pending", "in_flight"}

    sim.advance(DEADLINE.total_seconds() + 1)
    crashes.close_overdue(nullcontext)

    claimed = mirror.all(Operation, target="target")
    assert {(call.state, call.error.code) for call in claimed} == {("unknown", "call.interrupted")}
    unclaimed = {call.kind: call.state for call in mirror.all(Operation, target="unclaimed")}
    queued = dict.fromkeys([Kind.REDELIVER, Kind.REPLAY, Kind.RESERVE], "pending")
    assert unclaimed == dict.fromkeys(Kind, "failed") | queued


def test_a_call_is_not_closed_unless_its_follower_follows(begin):
    call = begin(Kind.REDELIVER)

    @contextmanager
    def failing(_call):
        yield
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        crashes.close_in_flight(failing)

    assert call.state == "in_flight"


@pytest.mark.parametrize(("kind", "state"), [(Kind.REDELIVER, "pending"), (Kind.ROTATE, "failed")])
def test_a_rate_limit_puts_back_only_a_queued_call(begin, kind, state):
    def turned_away():
        raise RateLimited(verbatim("Too many requests."))

    call = begin(kind)
    with suppress(RateLimited):
        ledger.perform(call, turned_away, lambda _reply: None)

    assert call.state == state


@pytest.mark.parametrize("free", [ledger.supersede, ledger.release, ledger.note_cancelled_result])
def test_a_key_is_freed_only_once_its_call_has_ended(begin, free):
    call = begin(Kind.DEACTIVATE)
    with transaction():
        free(call)
    assert begin(Kind.DEACTIVATE) is None

    with transaction():
        ledger.succeed(call, None)
        free(call)

    assert begin(Kind.DEACTIVATE)
