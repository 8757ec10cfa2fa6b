"""What `/hooks/<token>` accepts, refuses and keeps."""

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.events import confirming
from dashboard.mirror.events.models import Capture, Event
from dashboard.simulator import Fault
from dashboard.simulator.signing import sign_ari, sign_ishtaran
from tests.support.processes import http
from tests.support.waiting import at_once

BODY = b'{"SettlementId":"s-1", "Amount":1.100000000000000001}\n'
ID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"


@pytest.fixture
def post(sim, capture):
    def send(body=BODY, *, secret=None, age=0, delivery_id=ID, sent=None, url=None):
        message = sign_ishtaran(
            secret or capture.secret, int(sim.clock.now().timestamp()) - age, body, delivery_id
        )
        return http().post(url or capture.url, sent or body, headers=message.headers).status_code

    return send


def test_simultaneous_duplicates_are_all_acknowledged_and_stored_once(app, mirror, post):
    assert at_once(app, *[post] * 4) == [200] * 4
    assert [event.body for event in mirror.all(Event)] == [BODY]


def test_nothing_unverified_is_stored_but_a_count(mirror, capture, post, viewer):
    largest = b" " * 1_000_000
    answers = [
        post(secret="wrong"),
        post(sent=BODY.strip()),
        post(age=301),
        post(age=-301),
        post(delivery_id="../../organizations"),
        http()
        .post(capture.url, BODY, headers={"X-Webhook-Signature": "é", "X-Webhook-Timestamp": "1"})
        .status_code,
        post(largest + b" "),
        post(largest, sent=iter([largest, b" "])),
    ]

    assert answers == [401] * 6 + [413] * 2
    assert post(url=capture.url + "0") == 404
    assert mirror.all(Event) == []
    assert mirror.all(Capture)[0].refused == 8
    assert "Refusing requests" in viewer.get("/capture").text
    assert post(largest, age=300) == 200


def test_an_event_that_cannot_be_committed_gets_a_5xx_and_is_kept_on_the_retry(
    app, sim, ish, mirror, capture
):
    def rename(old, new):
        db.session.execute(sa.text(f"ALTER TABLE {old} RENAME TO {new}"))
        db.session.commit()

    app.testing = False
    rename("event_keys", "elsewhere")
    _, delivery = ish.emit()
    sim.settle()
    assert "503" in delivery.last_error or "500" in delivery.last_error
    assert mirror.all(Event) == []

    rename("elsewhere", "event_keys")
    sim.advance(40)
    assert [event.body for event in mirror.all(Event)] == [delivery.event.body]


def test_the_type_is_fetched_later_and_outlasts_a_provider_error(sim, ish, mirror, capture):
    before = len(sim.calls)
    _, delivery = ish.emit("deposit.confirmed")
    sim.settle()
    assert len(sim.calls) == before

    sim.faults.add(Fault.ERROR, path="webhook-deliveries", times=4)
    confirming.confirm_all()
    assert [(each.standing, each.event_type) for each in mirror.all(Event)] == [("unchecked", "")]

    confirming.confirm_all()
    [event] = mirror.all(Event)
    assert (event.standing, event.event_type, event.occurred_at) == (
        "confirmed",
        "deposit.confirmed",
        delivery.created_at,
    )


def test_a_burst_is_confirmed_by_the_full_pass_with_no_call_for_each(sim, ish, mirror, capture, catch_up):
    for _ in range(15):
        ish.emit()
    catch_up()

    assert [event.standing for event in mirror.all(Event)] == ["confirmed"] * 15
    assert [call for call in sim.calls if "webhook-deliveries" in call.path] == []


def test_a_replay_under_an_invented_or_foreign_id_is_not_confirmed(ish, mirror, shop, post, catch_up, viewer):
    foreign = ish.add_delivery(shop)
    assert [post(), post(delivery_id=foreign.id)] == [200, 200]
    catch_up()

    assert [(each.standing, each.event_type) for each in mirror.all(Event)] == [("disowned", "")] * 2
    assert "Id not confirmed" in viewer.get(f"/events/{ID}").texts("h1")[0]


def test_a_replay_under_a_borrowed_id_cannot_shut_the_real_event_out(sim, ish, post, catch_up, operator):
    sim.auto = False
    _, real = ish.emit()
    post(delivery_id=real.id)
    catch_up()

    page = operator.get(f"/events/{real.id}")
    assert "2 different payloads" in page.text
    assert real.event.body.decode() in page.text


def test_ari_is_deduped_on_the_event_id_within_its_own_window(sim, mirror, ari_capture):
    [delivery] = sim.ari.emit()
    sim.settle()
    now = int(sim.clock.now().timestamp())

    def post(message):
        return http().post(ari_capture.url, message.body, headers=message.headers).status_code

    retries = [
        delivery.event.message(ari_capture.secret, now + ahead, sim.world.rng) for ahead in (60, 61, -301)
    ]
    assert [post(each) for each in retries] == [200, 401, 401]
    [event] = mirror.all(Event)
    assert (event.provider_id, event.event_type, event.correlation_id) == (
        delivery.event.id,
        "transfer.completed",
        delivery.event.correlation_id,
    )

    odd = [b"\xff\x00 not JSON", b'{"event_id":"a\\u0000b","x_id":"\\ud800\\u0000"}']
    assert [post(sign_ari(ari_capture.secret, now, body, "")) for body in odd] == [200, 200]
    assert [each.body for each in mirror.all(Event)[1:]] == odd
