from collections import Counter

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.deliveries.models import Chain
from dashboard.operations.recovery import outcomes
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.catalog import EVENT_FIELDS
from tests.support.mirror import calls
from tests.support.waiting import wait_until

SIZE = 10_000
KILLS_AT = (1, 700, 4000, 8500)


@pytest.mark.scale
def test_lost_replies_and_kills_give_no_duplicate_and_lose_no_chain(
    mirror, installation, sim, ish, shop, receiver
):
    types = list(EVENT_FIELDS)
    dead = [ish.add_delivery(shop, types[number % len(types)]) for number in range(SIZE)]
    mirror.sync()
    job = mirror.start_job()
    sim.faults.add(Fault.LOST, times=None, rate=0.004)
    for each in dead[500::1000]:  # Not the first of its event type, or the job would pause for a person.
        sim.faults.add(Fault.DROPPED, f"{each.id}/redeliver")

    for count in KILLS_AT:
        worker = installation.start("worker", HOOKWATCH_SYNC_SECONDS="30")
        wait_until(lambda count=count: len(receiver.received) >= count, seconds=600)
        worker.kill()
        mirror.skip_the_waits()
    installation.start("worker", HOOKWATCH_SYNC_SECONDS="30")
    wait_until(lambda: db.session.commit() or job.state != "running", seconds=600)
    mirror.sync()

    assert job.state == "done"
    assert max(Counter(call.path for call in calls(sim, "/redeliver")).values()) == 1
    copied = Counter(each.redelivered_from_id for each in ish.deliveries() if each.redelivered_from_id)
    assert max(copied.values()) == 1
    states = dict(db.session.execute(sa.select(Chain.provider_id, Chain.state)).all())
    assert states == {each.id: "recovered" if each.id in copied else "unconfirmed" for each in dead}
    assert outcomes.progress(job).counts == {"recovered": len(copied), "unconfirmed": SIZE - len(copied)}
    assert 0 < SIZE - len(copied) < 40
    assert {each.target for each in mirror.audit("delivery.redeliver")} == set(states)
