import pytest
import sqlalchemy as sa
from pydantic import SecretStr

from dashboard.core.database import db
from dashboard.core.encryption import Sealed
from dashboard.mirror.events.models import Event
from dashboard.operations.capture import actions as captures
from dashboard.operations.rotation import secrets
from dashboard.operations.rotation.models import Cutover
from dashboard.settings import Settings
from tests.support.databases import KEY
from tests.support.mirror import ACTOR
from tests.support.visitor import Visitor

pytestmark = pytest.mark.engines("sqlite")


@pytest.fixture
def connection_settings(connection_settings):
    return connection_settings | {"capture_url": "http://127.0.0.1:1"}


@pytest.fixture
def target(new_postgresql, monkeypatch, hookwatch, database, connection_settings):
    monkeypatch.setenv("HOOKWATCH_DATABASE_URL", url := new_postgresql("migrated"))
    monkeypatch.setenv("HOOKWATCH_SECRET_KEY", KEY)
    return Settings(**database, **connection_settings, database_url=url, secret_key=SecretStr(KEY))


def everything():
    """Less what is encrypted, which the move gives the new key."""
    return {
        rows.name: sorted(
            db.session.execute(sa.select(*[each for each in rows.c if not isinstance(each.type, Sealed)])),
            key=repr,
        )
        for rows in db.metadata.sorted_tables
        if rows.name != "installation"
    }


def test_one_command_moves_everything_and_the_work_goes_on(
    hookwatch, stop, start_app, target, mirror, operator, sim, ish, shop, receiver, rotation, monkeypatch
):
    dead = ish.add_delivery(shop)
    receiver.fail(error="Falha: ação\tinválida \\N")
    ish.emit()
    for _ in range(3):
        sim.advance(100)
        mirror.sync()
    capture = captures.turn_on(mirror.connection, [], ACTOR)
    times = dict.fromkeys(("occurred_at", "occurred_here_at", "received_at"), sim.clock.now())
    names = dict.fromkeys(("provider_id", "digest", "origin_id", "event_type"), "x")
    db.session.add(
        Event(
            capture=capture,
            connection=mirror.connection,
            standing="confirmed",
            body=b"\0\xff",
            **times,
            **names,
        )
    )
    mirror.sync()
    before = everything()
    stop()

    assert "Deliveries: 2. Users: 1." in hookwatch("move-to-postgresql").out

    with (moved := start_app(target)).app_context():
        after = everything()
        assert before["attempts"]
        assert {*after.pop("audit_entries")} > {*before.pop("audit_entries")}
        assert after == before
        assert secrets.reveal(mirror.all(Cutover)[0], ACTOR) == shop.secret
        assert Visitor(moved).sign_in("operator@example.com").url == "/"
        receiver.mend()
        receiver.secret = shop.secret
        mirror.click_redeliver(dead)
        mirror.run_jobs()
        assert mirror.chain(dead).state == "recovered"
    monkeypatch.delenv("HOOKWATCH_DATABASE_URL")
    monkeypatch.delenv("HOOKWATCH_SECRET_KEY")
    assert "has moved to PostgreSQL" in hookwatch("sync").error


def test_it_needs_a_stopped_source_and_an_empty_target(hookwatch, stop, start_app, settings, target):
    assert "Stop every server" in hookwatch("move-to-postgresql").error
    stop()
    hookwatch("deliveries")

    assert "is not empty" in hookwatch("move-to-postgresql").error
    start_app(settings)
