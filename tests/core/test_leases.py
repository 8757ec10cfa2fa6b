import pytest

from dashboard.core.leases import Lease, LeaseLost, stopping
from tests.support.waiting import at_once


def test_one_of_many_takes_it(app):
    assert sorted(at_once(app, *[lambda: Lease("work").take()] * 5)) == [False] * 4 + [True]


def test_a_holder_that_keeps_it_is_not_displaced(app, sim):
    holder = Lease("work")
    holder.take()
    for _ in range(3):
        sim.advance(30)
        holder.keep()

    assert not Lease("work").take()


def test_a_stalled_holder_is_displaced_within_a_minute_and_cannot_go_on(app, sim):
    stalled = Lease("work")
    stalled.take()
    sim.advance(46)

    assert Lease("work").take()
    with pytest.raises(LeaseLost):
        stalled.keep()
    stalled.release()
    assert not Lease("work").take()


def test_no_work_goes_on_once_the_process_is_stopping(app):
    holder = Lease("work")
    holder.take()
    stopping.set()

    with pytest.raises(LeaseLost):
        holder.keep()
