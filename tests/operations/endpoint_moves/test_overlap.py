"""The events that both endpoints were sent."""

from random import Random

import pytest

from dashboard.operations.endpoint_moves.overlap import AtNewEndpoint, Neighbours, judge

CLOSE = "Close those that arrived"


@pytest.fixture
def dead_host(shop, move):
    """The new endpoint is set up while every delivery to the old one fails."""
    shop.receiver.fail("dns")
    move.set_up()
    return move


def test_it_lists_what_each_endpoint_did_with_an_event(ish, shop, move):
    ish.emit("refund.executed")
    move.set_up()
    shop.receiver.fail(503, only="withdrawal.*")
    move.receiver.fail(503, only="settlement.*")
    ish.emit("withdrawal.failed")
    move.catch_up()
    ish.emit("settlement.executed")

    page = move.catch_up().follow("List the events that both got")

    assert page.texts("tbody .event-type") == [
        "settlement.executed",
        "withdrawal.failed",
        "deposit.confirmed",
    ]
    assert page.texts("tbody .badge") == [
        *("Delivered", "Not arrived"),
        *("Retrying", "Arrived"),
        *("Delivered", "Arrived"),
    ]
    assert "With capture on, a delivery would also show its payload" in page.text


def test_what_arrived_at_the_new_endpoint_is_recovered_and_not_dismissed(ish, mirror, shop, dead_host):
    burst = [ish.emit("settlement.executed")[0] for _ in range(5)]
    dead_host.catch_up()
    ish.exhaust(shop)
    ish.emit("withdrawal.failed")
    dead_host.catch_up()

    page = dead_host.deactivate().press(CLOSE)

    assert "7 events were closed because the new endpoint had received them" in page.text
    assert {mirror.chain(each).state for each in burst} == {"recovered"}
    assert "It arrived at 127.0.0.1" in dead_host.operator.get(f"/deliveries/{burst[0].id}").text
    page.press("Finish the move")
    assert mirror.situation().all_clear


def test_closing_them_can_be_undone(ish, mirror, shop, dead_host):
    ish.exhaust(shop)
    page = dead_host.deactivate().press(CLOSE)

    page.press("Put them back in the backlog")

    assert mirror.situation().unresolved == 1
    assert dead_host.step == "Replay its backlog to the new endpoint"


def test_a_burst_stays_open_while_any_of_it_has_not_arrived(ish, mirror, shop, dead_host):
    dead_host.receiver.fail_after(2)
    burst = [ish.emit("settlement.executed")[0] for _ in range(3)]
    dead_host.sim.settle()
    ish.exhaust(shop)
    dead_host.deactivate().press(CLOSE)
    assert {mirror.chain(each).state for each in burst} == {"open"}

    dead_host.receiver.mend()
    ish.exhaust(dead_host.new)
    dead_host.catch_up().press(CLOSE)

    assert {mirror.chain(each).state for each in burst} == {"recovered"}


def test_an_event_from_just_before_the_registration_is_not_taken_for_its_neighbour(
    sim, ish, mirror, shop, move
):
    shop.receiver.fail("dns")
    [before] = ish.emit("settlement.executed")
    sim.advance(0.5)
    ish.add_endpoint(move.receiver.url, move.receiver)
    ish.emit("settlement.executed")
    page = move.catch_up()
    page.press(next(each for each in page.buttons if each.startswith("Move to")))
    ish.exhaust(shop)

    assert "None is known to have arrived" in move.deactivate().press(CLOSE).html
    assert mirror.chain(before).state == "open"


@pytest.mark.parametrize("seed", range(3))
def test_no_event_is_ever_wrongly_said_to_have_arrived(seed):
    """Times are in windows, and the new endpoint is registered at 0."""
    random, said = Random(seed), 0
    for _ in range(300):
        times = [random.uniform(-3, 8) for _ in range(random.randint(1, 8))]
        old = [at + random.random() for at in times]
        new = {at: (at + random.random(), random.random() < 0.8) for at in times if at >= 0}
        for event, at in zip(times, old, strict=True):
            near = [arrived for other, arrived in new.values() if abs(other - at) <= 1]
            around = sum(abs(other - at) <= 2 for other, _ in new.values())
            own = (sum(abs(other - at) <= span for other in old) for span in (1, 2))
            outcome = judge(Neighbours(len(near), sum(near), around, *own), registered_before=at >= 1)
            truth = AtNewEndpoint.NOT_SENT
            if event in new:
                truth = AtNewEndpoint.ARRIVED if new[event][1] else AtNewEndpoint.NOT_ARRIVED
            assert outcome in (truth, AtNewEndpoint.CANNOT_TELL)
            said += outcome is AtNewEndpoint.ARRIVED
    assert said > 300
