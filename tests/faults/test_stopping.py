import logging
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from dashboard.accounts import tokens
from dashboard.accounts.models import Role
from dashboard.entrypoints.worker import Worker
from dashboard.ledger.models import Operation
from dashboard.mirror.events.models import Capture
from dashboard.monitoring.alerts.channel_models import Notice
from dashboard.simulator import Fault
from tests.support.listeners import Listener
from tests.support.mirror import calls
from tests.support.processes import http
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real_clock


def test_sigterm_lets_the_calls_in_flight_finish_and_starts_no_other(mirror, installation, sim, ish, shop):
    for _ in range(3):
        ish.add_delivery(shop)
    mirror.sync()
    mirror.start_job()
    headers = {"Authorization": f"Bearer {tokens.create('script', Role.ADMIN, 'test')}"}
    held = [sim.faults.add(Fault.HELD, path, "POST") for path in ("/redeliver", "webhook-endpoints$")]
    server = installation.start("serve", "--port", "0", HOOKWATCH_CAPTURE_URL="http://127.0.0.1:1")

    with ThreadPoolExecutor() as pool:
        url = f"{server.url}/api/v1/captures"
        reply = pool.submit(http().post, url, json={"provider": "ishtaran"}, headers=headers)
        assert all(rule.performed.wait(60) for rule in held)
        server.popen.terminate()
        server.printed("(The worker is stopping)")
        for rule in held:
            rule.released.set()
        assert reply.result().ok

    assert server.popen.wait(60) == 0
    assert len(calls(sim, "/redeliver")) == 1
    assert sorted(call.state for call in mirror.all(Operation)) == ["pending"] * 2 + ["succeeded"] * 2
    assert mirror.all(Capture)[0].phase == "on"


def test_sigterm_lets_a_notice_in_flight_be_recorded_as_sent(mirror, installation, ish, shop):
    ish.add_delivery(shop)
    mirror.sync()
    with Listener() as listener:
        listener.release.clear()
        worker = installation.start("worker", HOOKWATCH_ALERT_URLS=listener.url)
        wait_until(lambda: listener.paths)
        worker.popen.terminate()
        worker.printed("(The worker is stopping)")
        with pytest.raises(subprocess.TimeoutExpired):
            worker.popen.wait(2)
        listener.release.set()
        assert worker.popen.wait(60) == 0

    assert [notice.sent_at is not None for notice in mirror.all(Notice)] == [True]


def test_a_notice_links_to_the_port_that_is_served(mirror, installation, ish, shop):
    ish.add_delivery(shop)
    mirror.sync()
    with Listener() as listener:
        server = installation.start("serve", "--port", "0", HOOKWATCH_ALERT_URLS=listener.url)

        assert f"{server.url}/alerts" in wait_until(lambda: listener.notices)[0]["message"]


def test_sigterm_lets_the_command_lines_call_finish_and_opens_the_rest(mirror, installation, sim, ish, shop):
    for _ in range(3):
        ish.add_delivery(shop)
    mirror.sync()
    held = sim.faults.add(Fault.HELD)
    command = installation.start("redeliver", "--all", "--yes")
    assert held.performed.wait(60)

    command.popen.terminate()
    held.released.set()

    assert command.popen.wait(60) == 1
    assert sorted(call.state for call in mirror.all(Operation)) == ["cancelled", "cancelled", "succeeded"]


def test_a_worker_that_stops_while_its_tasks_are_due_logs_no_error(app, caplog):
    for _ in range(5):
        worker = Worker(app)
        worker.start()
        worker.stop()

    assert [record.message for record in caplog.records if record.levelno >= logging.ERROR] == []
