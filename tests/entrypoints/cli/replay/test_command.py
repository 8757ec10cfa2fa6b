"""`hookwatch replay EVENT_ID --to URL`."""

import pytest

from dashboard.accounts import tokens
from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.cli.replay.receiver import LocalReceiver
from dashboard.mirror.events.models import Event
from dashboard.settings import load_client
from dashboard.simulator.sending import post
from dashboard.simulator.signing import CORRELATION_ID, sign_ari
from tests.support.listeners import Listener

pytestmark = pytest.mark.engines("sqlite")


@pytest.fixture
def server():
    with Listener() as listener:
        listener.take = lambda request, body: listener.status
        yield listener


def test_events_arrive_signed_once_each_and_no_database_is_made(hookwatch, laptop, my_app, emit, tmp_path):
    first, second = emit("withdrawal.broadcast_failed"), emit()

    result = hookwatch("replay", f"{first.id.upper()},", second.id, first.id, "--to", my_app.url)

    assert not result.failed
    assert f"{first.id}  withdrawal.broadcast_failed  HTTP 200" in result.out
    assert '{"received":true}' in result.out
    assert [(each.key, each.body) for each in my_app.handled] == [
        (each.id, each.event.body) for each in (first, second)
    ]
    assert not (tmp_path / "laptop").exists()


def test_a_body_that_is_not_utf_8_arrives_byte_for_byte(hookwatch, laptop, my_app, sim, ari_capture, mirror):
    body = '{"event_id":"evt_1",\r\n"note":"ação ÿþ"}\n'.encode("latin-1")
    post(ari_capture.url, sign_ari(ari_capture.secret, int(sim.clock.now().timestamp()), body, "trace-1"), 5)
    [event] = mirror.all(Event)

    assert not hookwatch("replay", event.provider_id, "--to", my_app.url.removeprefix("http://")).failed
    [got] = my_app.received
    assert (got.body, got.headers[CORRELATION_ID], got.accepted) == (body, "trace-1", True)


@pytest.mark.engines("sqlite", "postgresql")
def test_with_no_address_or_token_it_reads_the_database_here(hookwatch, my_app, emit, monkeypatch, mirror):
    monkeypatch.setenv("WEBHOOK_SECRET", my_app.secret)
    monkeypatch.setenv("ISHTARAN_ORGANIZATION_ID", "3f2504e0-4f89-41d3-9a0c-0305e82c3301")  # The app's own.
    event = emit()

    assert not hookwatch("replay", event.id, "--to", my_app.url).failed
    assert [each.body for each in my_app.processed] == [event.event.body]
    assert mirror.connection.name == "Ishtaran"


def test_a_refusal_or_a_lost_reply_fails_the_command(hookwatch, laptop, my_app, emit):
    event = emit()
    my_app.lose_replies()
    lost = hookwatch("replay", event.id, "--to", my_app.url)
    my_app.secret = "another"
    refused = hookwatch("replay", event.id, "--to", my_app.url)

    assert lost.failed
    assert "may or may not have processed it" in lost.out
    assert "HTTP 401" in refused.out
    assert "Check WEBHOOK_SECRET" in refused.error
    assert len(my_app.received) == 2


def test_a_reply_cannot_steer_the_terminal_or_redirect_the_event(hookwatch, laptop, emit, server):
    server.status, server.reply = 307, b"\x1b[2Jgone\rHTTP 200\n" + b"x" * 100_000

    result = hookwatch("replay", emit().id, "--to", f"http://{server.host}/hooks")

    assert result.failed
    assert result.out.splitlines()[1:3] == ["    [2Jgone", "    HTTP 200"]
    assert len(result.out) < 2500
    assert server.paths == ["/hooks"]


def test_the_token_does_not_follow_a_redirect(hookwatch, laptop, my_app, server, monkeypatch):
    server.status = 302
    monkeypatch.setenv("HOOKWATCH_URL", f"http://{server.host}")

    assert "redirects" in hookwatch("replay", "evt_1", "--to", my_app.url).error
    assert len(server.paths) == 1


def test_a_mistake_is_named_and_nothing_is_sent(hookwatch, laptop, my_app, emit, monkeypatch, tmp_path):
    id, to = emit().id, ("--to", my_app.url)
    viewer = tokens.create("viewer", Role.VIEWER, "test")
    for arguments, environment, message in [
        ((id, "evt_unknown", *to), {}, "evt_unknown: No captured event has that id"),
        (to, {}, "either event ids or --follow"),
        ((id, *to), {"WEBHOOK_SECRET": ""}, "Set WEBHOOK_SECRET"),
        ((id, *to), {"HOOKWATCH_TOKEN": ""}, "HOOKWATCH_TOKEN is missing"),
        ((id, *to), {"HOOKWATCH_TOKEN": viewer}, "must be an operator’s"),
        ((id, *to), {"HOOKWATCH_TOKEN": "", "HOOKWATCH_URL": ""}, "no Hookwatch database here"),
    ]:
        with monkeypatch.context() as changed:
            for name, value in environment.items():
                changed.setenv(name, value)
            assert message in hookwatch("replay", *arguments).error
    assert my_app.received == []
    assert not (tmp_path / "laptop").exists()


@pytest.mark.parametrize("host", ["app.example.com", "localhost.example.com", "localhost@app.example.com"])
def test_addresses_off_this_machine_are_refused_as_they_are_read(host, tmp_path):
    with pytest.raises(BadInput, match="must be on this machine"):
        LocalReceiver(f"https://{host}/hooks", "secret")
    with pytest.raises(BadInput, match="HOOKWATCH_URL must"):
        load_client({"HOOKWATCH_URL": f"http://{host}"}, tmp_path / "none")
