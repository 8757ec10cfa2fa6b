import os
import re
import signal
import socket
import subprocess
from pathlib import Path

from dashboard.mirror.deliveries.models import Delivery
from tests.support.processes import Installation, http
from tests.support.waiting import wait_until


def worker_of(process):
    return next(
        (pid for pid, command in process.children().items() if "dashboard.entrypoints.worker" in command),
        None,
    )


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return state and not state.startswith("Z")


def test_serve_prints_a_set_up_link_and_keeps_a_worker_that_ends_with_it(installation, mirror, ish, shop):
    ish.add_delivery(shop)
    server = installation.start("serve", "--port", "0", HOOKWATCH_SYNC_SECONDS="1")
    assert server.url.startswith("http://127.0.0.1:")
    assert "Create the first admin" in http().get(server.printed(r"(http\S+/welcome/\S+)")).text
    wait_until(lambda: mirror.all(Delivery))

    os.kill(first := worker_of(server), signal.SIGKILL)
    wait_until(lambda: worker_of(server) not in (None, first))

    family = server.children()
    server.kill()
    wait_until(lambda: not any(map(is_running, family)))


def test_a_reset_link_leads_to_the_port_that_is_served(installation, hookwatch, viewer):
    server = installation.start("serve", "--port", "0", "--no-worker")
    http().get(f"{server.url}/healthz")

    link = hookwatch("user", "reset", "viewer@example.com").out.strip()

    assert link.startswith(f"{server.url}/welcome/")


def test_a_failure_is_one_line_and_no_traceback(tmp_path):
    with Installation(tmp_path) as fresh, socket.create_server(("127.0.0.1", 0)) as taken:
        for result, words in [
            (fresh.run("serve", ISHTARAN_EMAIL="ops@example.com"), "Missing ISHTARAN_BASE_URL"),
            (fresh.run("serve", "--port", str(taken.getsockname()[1])), "Address already in use"),
            (fresh.run("sync", "--fast"), "No such option"),
        ]:
            assert result.returncode == 1
            assert re.fullmatch(rf"hookwatch: [^\n]*{words}[^\n]*\n", result.stderr)

    [key] = tmp_path.rglob("secret.key")
    assert {key.stat().st_mode & 0o777, key.with_name("hookwatch.db").stat().st_mode & 0o777} == {0o600}


def test_the_demo_ignores_the_environment_and_leaves_nothing_behind(installation, mirror, sim):
    Path(installation.folder, ".env").write_text("not even readable")
    demo = installation.start("demo", "--port", "0", HOOKWATCH_DATABASE_URL="postgresql://127.0.0.1:1/real")

    assert "This is the demo" in http().get(demo.url).text
    family = demo.children()
    assert demo.stop() == 0

    wait_until(lambda: not any(map(is_running, family)))
    assert not sim.calls
    assert not mirror.all(Delivery)
    assert not list(installation.folder.glob("hookwatch-demo-*"))
