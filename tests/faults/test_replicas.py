from collections import Counter
from datetime import timedelta
from functools import partial
from itertools import pairwise

import pytest

from dashboard.accounts import tokens
from dashboard.accounts.models import Role
from dashboard.core import clock
from dashboard.core.leases import LeaseRecord
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.sync.models import Pass, SyncTask
from dashboard.monitoring.alerts.channel_models import Channel, Notice
from dashboard.monitoring.alerts.models import Alert
from dashboard.operations.recovery.models import Job
from dashboard.simulator import Fault
from tests.support.databases import KEY
from tests.support.listeners import Listener
from tests.support.mirror import Mirror, calls
from tests.support.processes import http
from tests.support.waiting import at_once, wait_until

pytestmark = [
    pytest.mark.engines("postgresql"),
    pytest.mark.real_clock,
    pytest.mark.new_app,
    pytest.mark.scale,
]


@pytest.fixture
def database(engine, new_postgresql):
    """With no tables yet."""
    return {"database_url": new_postgresql(), "secret_key": KEY}


def test_two_servers_and_two_workers_do_everything_once(installation, start_app, settings, sim, ish, shop):
    dead = [ish.add_delivery(shop) for _ in range(30)]
    with Listener() as listener:
        start = partial(installation.start, HOOKWATCH_SYNC_SECONDS="1", HOOKWATCH_ALERT_URLS=listener.url)
        servers = [start("serve", "--port", "0", "--no-worker") for _ in range(2)]
        workers = [start("worker") for _ in range(2)]
        assert [http().get(f"{server.url}/readyz").status_code for server in servers] == [200, 200]
        with (app := start_app(settings)).app_context():
            mirror = Mirror(app)
            wait_until(lambda: listener.titles)
            headers = {"Authorization": f"Bearer {tokens.create('script', Role.OPERATOR, 'test')}"}
            wanted = {"ids": [each.id for each in dead], "perSecond": 100}
            urls = [f"{server.url}/api/v1/redeliveries" for server in servers]
            posts = [partial(http().post, url, json=wanted, headers=headers) for url in urls]
            assert 202 in [reply.status_code for reply in at_once(app, *posts)]
            wait_until(lambda: {chain.state for chain in mirror.all(Chain)} == {"recovered"})
            assert [worker.stop() for worker in workers] == [0, 0]

            assert Counter(call.path.split("/")[3] for call in calls(sim, "/redeliver")) == {
                each.id: 1 for each in dead
            }
            assert len(calls(sim, "/auth/login")) == len(mirror.audit("connection.add")) == 1
            assert len(mirror.all(Channel)) == 1
            assert set(Counter(alert.rule for alert in mirror.all(Alert)).values()) == {1}
            assert listener.titles == [str(notice.title) for notice in mirror.all(Notice) if notice.sent_at]
            assert len(set(listener.titles)) == len(listener.titles)
            assert_passes_keep_their_interval(mirror)
    assert not any("Traceback" in process.output for process in installation.processes)


def assert_passes_keep_their_interval(mirror):
    for task in mirror.all(SyncTask):
        starts = [done.started_at for done in mirror.all(Pass, task_id=task.id)]
        assert starts
        assert all(later - earlier >= timedelta(seconds=1) for earlier, later in pairwise(starts))


def test_a_killed_workers_job_is_taken_over_when_its_lease_runs_out(mirror, installation, sim, ish, shop):
    dead = [ish.add_delivery(shop) for _ in range(5)]
    mirror.sync()
    mirror.start_job()
    held = sim.faults.add(Fault.HELD)
    first = installation.start("worker")
    assert held.performed.wait(60)
    installation.start("worker")

    first.kill()
    held.released.set()

    [lease] = mirror.all(LeaseRecord, name="job:1")
    assert lease.expires_at < clock.now() + timedelta(seconds=50)
    mirror.skip_the_waits(of_calls=False)
    wait_until(lambda: mirror.all(Job, state="done"))
    assert len(calls(sim, "/redeliver")) == len(dead)
    assert {chain.state for chain in mirror.all(Chain)} == {"recovered"}
