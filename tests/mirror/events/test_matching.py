"""Which payload a dead letter carried, whether the app got an event, and how long payloads stay."""

from dashboard.mirror.events import confirming, retention
from dashboard.mirror.events.models import Event, EventKey

DAY = 86_400


def match(visitor, delivery):
    return visitor.get(f"/deliveries/{delivery.id}").texts("#match")[0]


def status(visitor, delivery):
    return visitor.get(f"/deliveries/{delivery.id}").soup.select_one("#match")["data-status"]


def reach(visitor, mirror, delivery):
    event = next(each for each in mirror.all(Event) if each.body == delivery.event.body)
    return visitor.get(f"/events/{event.provider_id}").texts("#reach li")


def test_a_dead_letter_shows_its_probable_payload_to_operators(
    mirror, capture, die, catch_up, operator, viewer
):
    dead, _ = die("settlement.executed", "refund.executed")
    catch_up()

    assert match(operator, dead).startswith("Probable payload Unique match")
    assert dead.event.body.decode() in match(operator, dead)
    assert dead.event.payload["SettlementId"] not in viewer.get(f"/deliveries/{dead.id}").html
    assert reach(viewer, mirror, dead)[0].endswith("Probably did not arrive")


def test_a_redelivery_has_its_originals_payload_and_changes_the_answer(
    ish, mirror, capture, die, catch_up, operator
):
    [dead] = die()
    catch_up()
    redelivery = ish.redeliver(dead.id)
    ish.emit()
    ish.add_endpoint("https://later.example.com/hooks")
    catch_up()

    assert dead.event.body.decode() in match(operator, redelivery)
    later, shop = reach(operator, mirror, dead)
    assert later.endswith("It was registered after this event. Not sent")
    assert shop.endswith("Probably arrived")


def test_a_dead_burst_shows_its_events_and_picks_none(mirror, capture, die, catch_up, operator, viewer):
    burst = die(*["settlement.executed"] * 3)
    catch_up()

    shown = match(operator, burst[1])
    assert shown.startswith("Probable payload Group match")
    assert all(each.event.payload["SettlementId"] in shown for each in burst)
    assert reach(viewer, mirror, burst[1])[0].endswith("Probably did not arrive")


def test_an_event_that_capture_missed_is_not_taken_for_its_neighbour(
    sim, ish, mirror, capture, die, catch_up, operator
):
    die()
    secret = capture.secret
    ish.rotate(capture)
    [uncaptured] = die()
    ish.exhaust(capture)
    catch_up()
    assert status(operator, uncaptured) == "incomplete"

    capture.secret = secret
    sim.advance(600)
    ish.redeliver(ish.deliveries(capture)[-1].id)
    sim.settle()
    confirming.confirm_all()
    assert uncaptured.event.payload["SettlementId"] in match(operator, uncaptured)


def test_no_match_is_named_until_a_full_pass_has_ruled_out_a_rival(
    sim, ish, mirror, capture, receiver, catch_up, operator
):
    sim.advance(1)
    receiver.fail(503)
    failing, _ = ish.emit()
    sim.settle()
    mirror.quick()
    confirming.confirm_all()
    assert status(operator, failing) == "unsettled"

    catch_up(1)
    assert status(operator, failing) == "unsettled"  # Its other deliveries may not all exist yet.

    catch_up(1)
    assert match(operator, failing).startswith("Probable payload Unique match")
    assert reach(operator, mirror, failing)[0].endswith("Probably not arrived yet")


def test_no_match_is_named_where_one_events_deliveries_are_seen_far_apart(
    sim, ish, capture, die, catch_up, operator
):
    ish.fan_out_micros = (5_000_000, 5_000_000)
    sim.advance(10)
    die()
    sim.advance(5)
    [dead] = die()
    catch_up()

    assert status(operator, dead) == "out_of_step"


def test_outside_what_capture_covered_it_cannot_tell(sim, ish, shop, capture, die, catch_up, admin):
    before = ish.add_delivery(shop)
    ish.emit()
    sim.advance(1)
    admin.get("/capture").press("Turn off")
    sim.advance(0.5)
    [after] = die()
    catch_up()

    for dead in (before, after):
        assert match(admin, dead).startswith("Probable payload No match")
        assert status(admin, dead) == "not_covered"


def test_a_payload_is_kept_for_thirty_days_or_while_its_dead_letter_is_unresolved(
    sim, ish, mirror, capture, die, catch_up
):
    [dead] = die()
    ish.emit("refund.executed")
    catch_up(30 * DAY - 1)
    retention.drop_expired()
    assert len(mirror.all(Event)) == 2

    sim.advance(2)
    retention.drop_expired()
    assert [event.body for event in mirror.all(Event)] == [dead.event.body]

    ish.redeliver(dead.id)
    catch_up()
    retention.drop_expired()
    assert mirror.all(Event) == mirror.all(EventKey) == []
