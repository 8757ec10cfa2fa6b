"""`--follow` misses and repeats nothing, whichever side stops."""

import socket

import pytest
from werkzeug import Response

from dashboard.core.errors import UserError
from dashboard.entrypoints.cli.replay import following
from dashboard.entrypoints.cli.replay.receiver import LocalReceiver
from dashboard.entrypoints.cli.replay.sources import RemoteSource
from dashboard.mirror.events import inbox
from dashboard.simulator.server import Server
from tests.support.processes import Installation


@pytest.fixture
def follow(laptop, my_app, capture):
    def start(url=my_app.url, connection=None, from_now=False):
        source = RemoteSource(laptop["HOOKWATCH_URL"], laptop["HOOKWATCH_TOKEN"])
        receiver = LocalReceiver(url, laptop["WEBHOOK_SECRET"])
        return following.following(source, receiver, connection, from_now=from_now)

    return start


def got(my_app):
    """With any duplicates, which the app would drop."""
    return [each.key for each in my_app.handled]


def test_each_new_event_is_sent_once_across_pages_and_restarts(sim, follow, emit, my_app, monkeypatch):
    monkeypatch.setattr(following, "PAGE_SIZE", 2)
    emit()
    with follow() as follower:
        sent = [emit().id for _ in range(3)]
        follower.catch_up()
        follower.catch_up()
        with pytest.raises(UserError, match="already sending"), follow():
            pass
    sent += [emit().id for _ in range(2)]
    sim.advance(600)
    for _ in range(2):
        with follow() as follower:
            follower.catch_up()
    emit()
    with follow(from_now=True) as follower:
        follower.catch_up()

    assert got(my_app) == sent


def test_an_event_that_is_confirmed_late_is_not_passed_over(sim, ish, follow, catch_up, my_app):
    with follow() as follower:
        _, delivery = ish.emit()
        sim.advance(600)
        follower.catch_up()
        assert got(my_app) == []
        catch_up()
        follower.catch_up()

    assert got(my_app) == [delivery.id]


def test_an_event_whose_commit_is_overtaken_is_not_passed_over(follow, emit, catch_up, my_app, monkeypatch):
    with follow() as follower:
        with monkeypatch.context() as slow:
            held = []
            slow.setattr(inbox, "store", held.append)
            early = emit()
        late = emit()
        follower.catch_up()
        inbox.store(*held)
        catch_up()
        follower.catch_up()

    assert got(my_app) == [late.id, early.id]


def test_it_waits_for_an_app_that_is_down(sim, follow, emit, my_app, capsys):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        with follow(my_app.url.replace(sim.url, f"http://127.0.0.1:{port}")) as follower:
            sent = [emit().id, emit().id]
            follower.catch_up()
            follower.catch_up()
            reserved.close()
            (restarted := Server(port, sim._serve, sim.clock)).start()
            my_app.fail(502)
            follower.catch_up()
            my_app.mend()
            follower.catch_up()
            restarted.stop()

    assert got(my_app) == sent
    assert capsys.readouterr().err.count("could not connect") == 1


def test_it_waits_for_a_hookwatch_that_is_down(app, follow, emit, my_app, monkeypatch):
    with follow() as follower:
        event = emit()
        with monkeypatch.context() as down:
            down.setattr(app, "wsgi_app", Response("Bad gateway", 502))
            follower.catch_up()
        assert got(my_app) == []
        follower.catch_up()

    assert got(my_app) == [event.id]


def test_an_event_that_the_app_may_have_processed_is_named_and_not_repeated(follow, emit, my_app, capsys):
    with follow() as follower:
        sent = [emit().id, emit().id]
        my_app.lose_replies()
        follower.catch_up()
        follower.catch_up()

    assert got(my_app) == sent
    assert f"run `hookwatch replay {sent[0]}`" in capsys.readouterr().err


def test_a_wrong_secret_stops_it_and_costs_no_event(follow, emit, my_app):
    right, my_app.secret = my_app.secret, "another"
    with follow() as follower:
        sent = [emit().id, emit().id]
        with pytest.raises(UserError, match="Check WEBHOOK_SECRET"):
            follower.catch_up()
    my_app.secret = right
    with follow() as follower:
        follower.catch_up()

    assert got(my_app) == sent


def test_it_follows_one_connection(sim, follow, ari_capture, emit, my_app):
    with pytest.raises(UserError, match="Choose the connection"), follow():
        pass
    with follow(connection="ari") as follower:
        [delivery] = sim.ari.emit()
        emit()
        follower.catch_up()

    assert got(my_app) == [delivery.event.id]


@pytest.mark.engines("sqlite")
@pytest.mark.real_clock
def test_the_command_goes_on_after_a_kill(laptop, emit, my_app, tmp_path):
    with Installation(tmp_path) as installation:
        first = installation.start("replay", "--follow", "--to", my_app.url, **laptop)
        first.printed("(Forwarding)")
        sent = [emit().id]
        first.printed("(HTTP 200)")
        first.kill()
        sent.append(emit().id)
        second = installation.start("replay", "--follow", "--to", my_app.url, **laptop)
        second.printed("(HTTP 200)")

    assert got(my_app) == sent
