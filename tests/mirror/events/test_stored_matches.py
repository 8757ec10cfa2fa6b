"""Stored matches: what lists show of them, how later facts correct them, and what they say of events."""

import csv
import io
import json
from datetime import timedelta
from random import Random

import pytest
import sqlalchemy as sa

from benchmarks import matching as benchmark
from dashboard.core.database import db, table
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries.models import LONGEST_DELAY, Chain, Delivery
from dashboard.mirror.deliveries.stale import StalePeriod
from dashboard.mirror.events import confirming, retention
from dashboard.mirror.events.matching import outcomes, queries, updating
from dashboard.mirror.events.matching.models import DeliveryMatch, EventMatch, MatchProgress
from dashboard.mirror.events.matching.values import ArrivalStatus, OriginalOutcome
from dashboard.mirror.events.models import Event
from dashboard.operations.capture import actions
from tests.support.visitor import Script

DAY = 86_400
SETTLEMENT = "settlement.executed"
DELIVERED, DEAD_LETTER, CANCELLED = 2, 4, 5


@pytest.fixture
def burst(capture, die, catch_up):
    dead = die(*[SETTLEMENT] * 3)
    catch_up()
    return dead


@pytest.fixture
def statuses(mirror):
    def read(*remotes):
        keys = [mirror.delivery(each).id for each in remotes]
        found = queries.for_deliveries(keys)
        return [found[key].status for key in keys]

    return read


@pytest.fixture
def arrivals(mirror, shop):
    def read():
        keys = [event.id for event in mirror.all(Event)]
        found = outcomes.of_events(mirror.endpoint(shop), keys)
        return [found[key].arrival for key in keys]

    return read


def forget_matches():
    with transaction():
        for model in (DeliveryMatch, EventMatch, MatchProgress):
            db.session.execute(sa.delete(model))


def bodies(mirror, event_ids):
    return {event.body for event in mirror.all(Event) if event.id in event_ids}


def test_the_queue_the_api_and_the_csv_show_each_strength(sim, ish, shop, burst, die, catch_up, viewer, app):
    [single] = die("refund.executed")
    uncaptured = ish.add_delivery(shop, "deposit.confirmed", created_at=sim.clock.now())
    catch_up()
    expected = {each.id: "group" for each in burst} | {single.id: "unique", uncaptured.id: "none"}

    items = Script(app, "viewer").get("/api/v1/dead-letters").json["items"]
    assert {each["id"]: each["match"] for each in items} == expected
    assert {each["matchProblem"] for each in items} == {None, "not_captured"}
    rows = csv.DictReader(io.StringIO(viewer.get("/dead-letters.csv").html.lstrip("\ufeff")))
    assert {row["id"]: row["match"] for row in rows} == expected
    shown = sorted(viewer.get("/dead-letters").texts("[data-match]"))
    assert shown == ["· Group match"] * 3 + ["· No match", "· Unique match"]


def test_the_sync_command_matches_with_no_worker(sim, capture, die, hookwatch):
    die(SETTLEMENT, SETTLEMENT)
    sim.advance(10)

    assert not hookwatch("sync").failed
    listed = hookwatch("dead-letters", "--json").out.splitlines()
    assert [json.loads(line)["match"] for line in listed] == ["group"] * 2


def test_a_burst_is_stored_as_one_row_a_side_and_shares_its_candidates(mirror, burst):
    first, *others = queries.candidates([mirror.delivery(each).id for each in burst]).values()

    assert first.complete
    assert bodies(mirror, first.event_ids) == {each.event.body for each in burst}
    assert all(each.event_ids is first.event_ids for each in others)
    assert len(mirror.all(DeliveryMatch)) == len(mirror.all(EventMatch)) == 3
    assert set(db.session.scalars(queries.could_carry(first.event_ids[:1]))) == {
        mirror.delivery(each).id for each in burst
    }


def test_a_groups_events_stop_being_known_as_missed_once_one_redelivery_is_queued(
    sim, ish, mirror, burst, catch_up, arrivals, statuses
):
    assert arrivals() == ["missed"] * 3

    mirror.click_redeliver(burst[0])
    assert arrivals() == ["uncertain"] * 3

    mirror.run_jobs()
    catch_up()
    assert arrivals() == ["uncertain"] * 3
    assert statuses(*burst) == ["ambiguous"] * 3

    for each in burst[1:]:
        ish.redeliver(each.id)
    catch_up()
    assert arrivals() == ["arrived"] * 3
    assert statuses(*burst) == ["group"] * 3


def test_a_redelivery_that_died_too_leaves_them_missed(sim, ish, shop, receiver, burst, catch_up, arrivals):
    receiver.fail(503)
    ish.redeliver(burst[0].id)
    catch_up()
    assert arrivals() == ["uncertain"] * 3

    ish.exhaust(shop)
    catch_up()
    assert arrivals() == ["missed"] * 3


def test_a_delivered_twin_that_is_listed_late_takes_a_unique_match_back(
    ish, shop, mirror, capture, die, catch_up, arrivals, statuses
):
    [dead] = die()
    catch_up(DAY)
    assert (statuses(dead), arrivals()) == (["unique"], ["missed"])

    ish.add_delivery(shop, status=DELIVERED, created_at=dead.created_at + timedelta(seconds=1))
    mirror.sync()
    assert arrivals() == ["uncertain"]

    updating.update_all()
    assert statuses(dead) == ["incomplete"]


def test_lists_that_lag_do_not_lend_a_dead_letter_its_neighbours_payload(
    sim, ish, mirror, capture, catch_up, statuses
):
    """They show only the first event's dead letter, and capture has only the second event."""
    ish.fan_out_micros = (1_000_000, 1_000_000)
    dead, missed_by_capture = ish.emit()
    dead.status = missed_by_capture.status = DEAD_LETTER
    sim.advance(1)
    ish.emit()
    sim.settle()
    ish.list_delay = 10.5
    catch_up(10)
    assert len(mirror.all(Delivery)) == len(mirror.all(Event)) == 1
    assert statuses(dead) == ["unsettled"]

    catch_up(10)
    assert statuses(dead) == ["incomplete"]


def test_an_event_that_captures_list_never_shows_is_matched_after_a_wait(
    ish, capture, die, catch_up, statuses
):
    [dead] = die()
    confirming.confirm_all()
    ish.deliveries(capture)[0].hidden = True
    catch_up(60)
    assert statuses(dead) == ["unsettled"]

    catch_up(LONGEST_DELAY.total_seconds())
    assert statuses(dead) == ["unique"]


def test_capture_that_is_turned_on_again_matches_again(sim, mirror, admin, capture, die, catch_up, statuses):
    [before] = die()
    sim.advance(100)
    admin.get("/capture").press("Turn off")
    sim.advance(100)
    [between] = die()
    sim.advance(100)
    actions.turn_on(mirror.connection, [], "admin@example.com")
    sim.advance(10)
    [after] = die()
    catch_up()

    assert statuses(before, between, after) == ["unique", "not_covered", "unique"]


def test_a_late_event_completes_its_group(sim, ish, capture, catch_up, arrivals, statuses):
    pairs = [ish.emit() for _ in range(2)]
    dead, missed_by_capture = [to_app for to_app, _ in pairs], pairs[0][1]
    for each in (*dead, missed_by_capture):
        each.status = DEAD_LETTER
    catch_up(DAY)
    assert (statuses(*dead), arrivals()) == (["incomplete"] * 2, ["missed"])

    ish.redeliver(missed_by_capture.id)
    catch_up()
    catch_up()
    assert (statuses(*dead), arrivals()) == (["group"] * 2, ["missed"] * 2)


def test_an_event_that_was_sent_twice_is_a_candidate_once(ish, mirror, capture, catch_up, arrivals):
    first, _ = ish.emit()
    twin, _ = ish.publish(first.event)
    first.status = twin.status = DEAD_LETTER
    catch_up()

    [found] = queries.candidates([mirror.delivery(first).id]).values()
    assert len(found.event_ids) == 1
    assert sorted(arrivals()) == ["missed", "uncertain"]


def test_cancelled_deliveries_are_matched_until_their_payloads_expire(
    sim, ish, mirror, capture, catch_up, arrivals, statuses
):
    cancelled = [ish.emit()[0] for _ in range(2)]
    for each in cancelled:
        each.status = CANCELLED
    catch_up()
    assert (statuses(*cancelled), arrivals()) == (["group"] * 2, ["missed"] * 2)

    sim.advance(31 * DAY)
    retention.drop_expired()
    assert statuses(*cancelled) == ["expired"] * 2
    updating.update_all()
    assert mirror.all(DeliveryMatch) == mirror.all(EventMatch) == mirror.all(StalePeriod) == []


def test_history_from_before_matches_were_stored_gets_them(sim, burst, die, catch_up, statuses):
    sim.advance(DAY)
    [later] = die()
    catch_up()
    forget_matches()
    assert statuses(burst[0], later) == ["unsettled"] * 2

    updating.update_all()
    assert statuses(burst[0], later) == ["group", "unique"]


def test_matches_that_were_kept_up_step_by_step_equal_those_built_at_once(
    sim, ish, shop, mirror, capture, catch_up
):
    def stored():
        tables = (sa.select(table(model)) for model in (DeliveryMatch, EventMatch))
        return [set(db.session.execute(each)) for each in tables]

    rng, dead = Random(3), []
    for _ in range(12):
        for _ in range(rng.randint(1, 5)):
            for each, share in zip(ish.emit(), (0.7, 0.2), strict=True):
                if rng.random() < share:
                    each.status = DEAD_LETTER
                    dead.append(each)
            sim.advance(rng.choice([0.002, 1.5, 5]))
        if dead and rng.random() < 0.5:
            ish.redeliver(dead.pop(rng.randrange(len(dead))).id)
        if dead and rng.random() < 0.2:
            ish.add_delivery(shop, status=DELIVERED, created_at=rng.choice(dead).created_at)
        catch_up(rng.choice([0, 1, 100, 700]))
    catch_up()
    kept_up = stored()

    forget_matches()
    updating.update_all()
    assert stored() == kept_up
    assert {row.status for row in kept_up[0]} >= {"unique", "group", "ambiguous", "incomplete"}


def test_a_round_with_nothing_new_writes_nothing(burst):
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement.split()[0])

    sa.event.listen(db.engine, "before_cursor_execute", note)
    updating.update_all()
    sa.event.remove(db.engine, "before_cursor_execute", note)
    assert set(statements) == {"SELECT"}


def test_the_affected_events_add_up_over_periods_and_outlast_their_recovery(
    sim, ish, shop, receiver, mirror, capture, catch_up
):
    start = sim.clock.now()
    ish.emit()
    sim.advance(1)
    receiver.fail(503)
    dead = []
    for _ in range(8):
        dead.append(ish.emit()[0])
        sim.advance(1.5)
    ish.exhaust(shop)
    receiver.mend()
    catch_up()
    inside = {each.event.body for each in dead[1:]}  # The first lies next to a success.

    def affected(since, until):
        return outcomes.affected(mirror.endpoint(shop), since, until)

    whole = affected(start, sim.clock.now())
    assert bodies(mirror, [each.event_id for each in whole.events]) == inside
    assert (whole.deliveries, whole.unidentified) == (8, 1)
    assert {each.outcome for each in whole.events} == {OriginalOutcome.DEAD}
    halves = affected(start, dead[4].created_at), affected(dead[4].created_at, sim.clock.now())
    assert (halves[0].events + halves[1].events, halves[0].deliveries) == (whole.events, 4)

    for each in dead[:4]:
        ish.redeliver(each.id)
    catch_up()
    after = affected(start, sim.clock.now())
    assert [each.event_id for each in after.events] == [each.event_id for each in whole.events]
    assert [each.outcome for each in after.events] == ["recovered"] * 2 + [None] * 2 + ["dead"] * 3
    assert after.events[2].arrival is ArrivalStatus.UNCERTAIN


def test_captures_own_delivery_has_an_exact_match(ish, capture, burst, statuses):
    assert statuses(*ish.deliveries(capture)) == ["exact"] * 3


def test_a_lost_event_has_an_exact_match(sim, mirror, receiver, ari_capture, viewer):
    hook = sim.ari.add_webhook(events=["transfer.completed"], receiver=receiver)
    mirror.sync()
    sim.ari.suspend(hook)
    start = sim.clock.now()
    sim.ari.emit("transfer.completed")
    sim.advance(5)
    mirror.sync()

    [chain], [event] = mirror.all(Chain), mirror.all(Event)
    assert queries.candidates([chain.latest_id])[chain.latest_id].event_ids == (event.id,)
    assert list(db.session.scalars(queries.could_carry([event.id]))) == [chain.latest_id]
    assert viewer.get("/dead-letters").texts("[data-match]") == ["· Exact match"]
    affected = outcomes.affected(chain.endpoint, start - timedelta(seconds=1), sim.clock.now())
    assert [(each.event_id, each.arrival) for each in affected.events] == [(event.id, "missed")]
    assert affected.unidentified == 0


@pytest.mark.scale
@pytest.mark.parametrize("scenario", [benchmark.BURSTS, benchmark.GAPLESS], ids=["bursts", "gapless"])
def test_a_total_outage_identifies_99_percent_of_its_events_and_none_wrongly(scenario):
    score = benchmark.measure(scenario, events=600, seed=1)

    assert score.missed >= 600
    assert score.identified >= 0.99 * score.missed
    assert score.wrong == 0
