"""Payloads are encrypted at rest, and survive whatever is done to the database or its key."""

from hashlib import sha256

import pytest
import sqlalchemy as sa
from pydantic import SecretStr

from dashboard.core import keyring
from dashboard.core.database import db
from dashboard.core.encrypted_columns import Encrypted, as_stored
from dashboard.core.keyring import Keyring
from dashboard.maintenance import payload_keys
from dashboard.mirror.events.models import Event
from dashboard.mirror.payments import actions as payments
from dashboard.monitoring.incidents.models import Incident
from dashboard.monitoring.incidents.periodic_tasks import PERIODIC_TASKS
from tests.operations.recovery.replay.conftest import *  # noqa: F403
from tests.support.databases import KEY
from tests.support.stored_files import found_in_files
from tests.support.visitor import Visitor

pytestmark = pytest.mark.engines("sqlite")

NEW_KEY = "another key, long enough"


@pytest.fixture
def dead(outage, replay, mirror, operator):
    """An incident with its money counted, and one of its events replayed."""
    made = outage(12)
    payments.catch_up(mirror.connection)
    replay(ids=made[:1])
    for task, _seconds in PERIODIC_TASKS:
        task()
    assert mirror.all(Incident)[0].figures.amounts
    return made


def decrypted():
    """Every encrypted value. Each kind of row that has one is there."""
    columns = [
        each for rows in db.metadata.sorted_tables for each in rows.c if isinstance(each.type, Encrypted)
    ]
    found = {each: sorted(map(repr, db.session.scalars(sa.select(each)))) for each in columns}
    assert all(found.values())
    return found


def signed_in(app):
    (visitor := Visitor(app)).sign_in("operator@example.com")
    return visitor


def assert_is_found(app, delivery):
    settlement = delivery.event.payload["SettlementId"]
    with app.app_context():
        assert settlement in signed_in(app).get(f"/payments/{settlement[:8]}").text


@pytest.mark.engines("sqlite", "postgresql")
def test_no_file_or_log_holds_anything_from_a_payload(dead, settings, operator, mirror, caplog):
    payload = dead[1].event.payload
    markers = {
        str(payload[name]) for name in ("SettlementId", "TransactionId", "AssetNetworkId", "GrossAmount")
    }
    markers |= {"GrossAmount", payload["SettlementId"][:8], sha256(dead[1].event.body).hexdigest()[:32]}
    markers.add(str(mirror.all(Incident)[0].figures.amounts[0].total))

    operator.get(f"/events?q={payload['SettlementId']}")
    operator.get(f"/events.csv?q={payload['SettlementId']}")
    operator.get(f"/payments/{payload['SettlementId']}").press("Send what is missing")
    operator.get(f"/dead-letters?q={payload['SettlementId']}").press("Redeliver 1 dead letter…")

    assert found_in_files(settings, {*markers, dead[1].id}) == {dead[1].id}
    assert not any(marker in caplog.text for marker in markers)


def test_ids_that_start_alike_are_told_apart_by_a_longer_start(ish, capture, catch_up, operator):
    for number in (1111, 1122, 2222):
        ish.emit(Reference=f"order_2026_{number}_x")
    catch_up()

    def found(start):
        return len(operator.get(f"/events?q={start}").texts("tr[data-row]"))

    starts = ("order_2", "ORDER_20", "order_2026_11", "order_2026_112", "order_2026_2222_x", "order_2026_3")
    assert list(map(found, starts)) == [0, 3, 2, 1, 1, 0]


@pytest.mark.engines("sqlite", "postgresql")
def test_a_change_of_key_that_is_cut_short_loses_nothing_and_is_finished_at_the_next_start(
    dead, hookwatch, stop, start_app, settings, monkeypatch
):
    before, old, encrypt, done = decrypted(), keyring.current(), Keyring.encrypt, []

    def fail_soon(ring, clear):
        done.append(clear)
        if len(done) > 20:
            raise OSError("killed")
        return encrypt(ring, clear)

    stop()
    with monkeypatch.context() as patch:
        patch.setattr(payload_keys, "BATCH", 5)
        patch.setattr(Keyring, "encrypt", fail_soon)
        with pytest.raises(OSError, match="killed"):
            hookwatch("key", "change", "--key-stdin", stdin=NEW_KEY)

    with (app := start_app(settings.model_copy(update={"secret_key": SecretStr(NEW_KEY)}))).app_context():
        assert decrypted() == before
        assert set(old.cipher_keys).isdisjoint(keyring.current().cipher_keys)
        assert not any(map(old.opens, db.session.scalars(sa.select(as_stored(Event.body)))))
    assert_is_found(app, dead[1])


def test_a_backup_from_before_a_change_of_key_is_restored(
    dead, hookwatch, stop, go_back, start_app, settings, tmp_path
):
    hookwatch("backup", "backup.db")
    (tmp_path / "old.key").write_text((settings.data_dir / "secret.key").read_text())
    stop()
    assert not hookwatch("key", "change").failed

    assert not go_back("--key-file", "old.key").failed

    assert_is_found(start_app(settings), dead[1])


def test_the_move_takes_them_along(dead, hookwatch, stop, start_app, settings, new_postgresql, monkeypatch):
    before = decrypted()
    monkeypatch.setenv("HOOKWATCH_DATABASE_URL", url := new_postgresql("migrated"))
    monkeypatch.setenv("HOOKWATCH_SECRET_KEY", KEY)
    stop()

    assert not hookwatch("move-to-postgresql").failed

    moved = type(settings)(data_dir=settings.data_dir, database_url=url, secret_key=KEY)
    with (app := start_app(moved)).app_context():
        assert decrypted() == before
    assert_is_found(app, dead[1])


@pytest.mark.engines("sqlite", "postgresql")
def test_a_reset_says_what_it_would_lose_and_leaves_every_page_working(
    dead, hookwatch, stop, start_app, settings, mirror, monkeypatch
):
    copy, incident_id = mirror.all(Event)[1].provider_id, mirror.all(Incident)[0].id
    stop()
    (settings.data_dir / "secret.key").unlink(missing_ok=True)
    monkeypatch.setenv("HOOKWATCH_SECRET_KEY", NEW_KEY)

    asked = hookwatch("key", "reset")
    assert asked.failed
    assert "would be lost: 12\n" in asked.out
    assert "for a replay: 11\n" in asked.out
    assert not hookwatch("key", "reset", "--yes").failed

    with (app := start_app(settings.model_copy(update={"secret_key": SecretStr(NEW_KEY)}))).app_context():
        operator = signed_in(app)
        urls = [
            "/",
            "/events",
            "/events.csv",
            "/payments",
            "/dead-letters",
            "/capture",
            "/jobs/1",
            "/reports",
        ]
        urls += [f"/incidents/{incident_id}", f"/incidents/{incident_id}.csv", f"/payments/{copy}"]
        assert {url: page.status for url in urls if (page := operator.get(url)).status != 200} == {}
        for url in (f"/events/{copy}", f"/deliveries/{dead[1].id}"):
            assert "This payload was lost with Hookwatch’s key." in operator.get(url).text
        [incident] = db.session.scalars(sa.select(Incident))
        assert (incident.counts.unresolved, incident.figures.amounts) == (11, [])
