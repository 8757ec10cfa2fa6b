from datetime import timedelta
from random import Random

import pytest

from dashboard.core.i18n import at_most, between

SLACK = timedelta(seconds=1)  # The provider drops fractions of a second from some of its times.


def outage(sim, ish, receiver, rng):
    receiver.fail(503)
    made = []
    for _ in range(rng.randint(2, 25)):
        made += ish.emit("deposit.confirmed")
        sim.advance(rng.uniform(1, 450))
    return made


@pytest.mark.parametrize("seed", range(12))
def test_dead_letters_come_within_the_forecast(mirror, sim, ish, shop, receiver, seed):
    made = outage(sim, ish, receiver, Random(seed))
    mirror.sync()
    forecast = mirror.situation().healths[0].countdown

    sim.advance(6 * 3600)

    assert {each.status for each in made} == {4}
    deaths = [each.last_attempt_at for each in made]
    first = forecast.first_dead_letter
    assert forecast.size == len(made)
    assert first.earliest - SLACK <= min(deaths) <= first.latest + SLACK
    assert max(deaths) <= forecast.all_dead_by + SLACK
    assert first.latest - first.earliest <= timedelta(seconds=15330) * 0.4


@pytest.mark.parametrize("seed", range(4))
def test_after_a_recovery_the_last_retry_comes_when_it_was_forecast(
    mirror, viewer, sim, ish, shop, receiver, seed
):
    made = outage(sim, ish, receiver, Random(seed))
    mirror.sync()
    assert "will give up on the last within" in viewer.get("/").text
    receiver.mend()
    sim.advance(1)
    ish.emit("deposit.confirmed")
    sim.settle()
    mirror.sync()
    forecast = mirror.situation().healths[0].countdown
    for page in ("/", f"/endpoints/{shop.id}"):
        assert "cannot make that sooner" in viewer.get(page).text
    assert not mirror.situation().all_clear

    sim.advance(3 * 3600)

    assert abs(max(each.last_attempt_at for each in made) - forecast.last_retry) <= SLACK


def test_when_one_type_fails_there_is_a_countdown_and_no_claim_of_recovery(
    mirror, viewer, sim, ish, shop, receiver
):
    def trend_after(event_type):
        sim.advance(1)
        ish.emit(event_type)
        sim.settle()
        mirror.sync()
        [cause] = viewer.get(f"/endpoints/{shop.id}").soup.select("[data-trend]")
        return cause["data-trend"]

    receiver.fail(500, only="settlement.*")
    assert trend_after("settlement.executed") == "still_failing"
    sim.advance(600)
    assert trend_after("deposit.confirmed") == "other_types_work"
    for page in ("/", f"/endpoints/{shop.id}"):
        assert "will give up on it in" in viewer.get(page).text

    receiver.mend()
    assert trend_after("settlement.executed") == "working_again"


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (38.9, 54.1, "38 min to 55 min"),
        (50, 70, "50 min to 1 hr 10 min"),
        (0.2, 0.4, "under 1 min"),
        (87.2, 87.2, "about 1 hr 27 min"),
    ],
)
def test_ranges_are_rounded_outwards(low, high, words):
    assert between(timedelta(minutes=low), timedelta(minutes=high)) == words


def test_a_promise_is_rounded_up():
    assert at_most(timedelta(hours=2, minutes=59, seconds=1)) == "3 hr"
