"""Whatever is replayed and redelivered, and in whatever order, no receiver processes an event twice."""

from collections import Counter
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest
import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger import crashes
from dashboard.ledger.models import Kind, Operation
from dashboard.ledger.policies import DEADLINE
from dashboard.mirror.replays import coverage
from dashboard.mirror.replays import queries as replays
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import dismissing, outcomes, queries, runner
from dashboard.operations.recovery.replay import actions, previews
from dashboard.operations.recovery.replayer import last_check, verdicts
from dashboard.operations.recovery.replayer.posting import Destination
from dashboard.providers.ishtaran import Ishtaran
from dashboard.simulator import Fault
from dashboard.simulator.ishtaran.deliveries import Status
from tests.support.mirror import ACTOR
from tests.support.recount import assert_counts_equal_a_recount
from tests.support.visitor import Visitor

on_both = pytest.mark.engines("sqlite", "postgresql")


def processed(receiver):
    return Counter(each.body for each in receiver.processed)


def once_each(deliveries):
    return Counter(each.event.body for each in deliveries)


def reasons(job):
    return {reason.code: count for reason, count in queries.omissions_by_reason(job).items()}


@on_both
def test_a_unique_match_goes_under_its_own_id_and_a_group_under_captures(
    ish, mirror, capture, receiver, outage, replay, states
):
    alone, burst = outage(2), outage(5, gap=0.01)

    job = replay()

    keys = [each.key for each in receiver.processed]
    assert keys[:2] == [each.id for each in alone]
    assert {ish.delivery(key).endpoint.id for key in keys[2:]} == {capture.id}
    assert processed(receiver) == once_each(alone + burst)
    assert (job.state, job.secret, set(states(alone + burst))) == ("done", None, {"recovered"})
    assert_counts_equal_a_recount(mirror)


def test_a_receiver_that_did_the_work_but_answered_too_late_drops_the_replay(
    ish, shop, receiver, emit, catch_up, replay, states
):
    receiver.lose_replies(10)
    dead = emit(1)
    ish.exhaust(shop)
    catch_up()

    replay()

    assert (processed(receiver), states(dead)) == (once_each(dead), ["recovered"])


@pytest.mark.parametrize("failure", ["timeout", "reset"])
def test_a_burst_with_no_reply_is_sent_only_on_a_recorded_decision(receiver, outage, replay, states, failure):
    slow, others = outage(3, gap=0.01, failure=failure), outage(2, gap=0.01)

    job = replay()

    assert processed(receiver) == once_each(others)
    assert (reasons(job), set(states(slow))) == ({"replay.may_have_timed_out": 3}, {"open"})
    assert replay(include_uncertain=True).uncertain_by == ACTOR
    assert set(states(slow)) == {"recovered"}


def test_work_whose_every_reply_was_lost_is_not_done_again(receiver, outage, replay, states):
    receiver.lose_replies(1000)
    alone, burst = outage(1, failure=None), outage(2, gap=0.01, failure=None)
    receiver.lose_replies(0)

    replay()

    assert processed(receiver) == once_each([*alone, *burst])
    assert states([*alone, *burst]) == ["recovered", "open", "open"]


@on_both
def test_a_burst_that_timed_out_before_it_was_cancelled_is_uncertain_too(
    sim, ish, shop, receiver, emit, catch_up, add_endpoint, preview
):
    receiver.fail("timeout")
    burst = emit(2, gap=0.01)
    catch_up()
    receiver.fail(503)
    sim.advance(120)
    new = add_endpoint()
    ish.deactivate(shop)
    catch_up()
    assert all("503" in each.last_error for each in burst)

    assert [doubt.code for doubt in queries.doubts(preview(to=new))] == ["replay.may_have_timed_out"]


def test_a_scripts_redelivery_that_times_out_after_the_preview_changes_the_id(
    ish, shop, mirror, receiver, outage, catch_up, replay, states
):
    dead = outage(1)
    job = replay(run=False)
    receiver.fail("timeout")
    slow = ish.redeliver(dead[0].id)
    receiver.remember(slow.id, slow.event_type, dead[0].event.body)
    ish.exhaust(shop)
    receiver.mend()

    mirror.run_jobs()
    assert (outcomes.progress(job).counts, processed(receiver)) == ({"skipped": 1}, {})

    catch_up()
    replay()
    assert (processed(receiver), states(dead)) == ({}, ["recovered"])
    assert [each.key for each in receiver.duplicates] == [slow.id]


@on_both
def test_choosing_one_of_a_group_sends_and_recovers_them_all_but_only_at_the_last(
    mirror, receiver, outage, replay, states
):
    burst, other = outage(4, gap=0.01), outage(1)
    job, seen = replay(ids=burst[:1], run=False), []

    runner.run(job.id, lambda: seen.append((len(receiver.processed), set(states(burst)))))

    assert {frozenset(state) for count, state in seen if count < 4} == {frozenset({"redelivering"})}
    assert states(burst + other) == ["recovered"] * 4 + ["open"]


@on_both
def test_the_database_refuses_to_redeliver_what_is_being_replayed(mirror, outage, replay):
    burst = outage(3, gap=0.01)
    replay(ids=burst[:1], run=False)
    connection_id, sibling = mirror.connection.id, burst[2].id

    with transaction():
        assert not ledger.intend(connection_id, Kind.REDELIVER, {sibling: sibling}, ACTOR)
    row = {"connection_id": connection_id, "target": sibling, "dedupe_key": sibling, "actor": ACTOR}
    with pytest.raises(sa.exc.IntegrityError), transaction():
        db.session.execute(
            sa.insert(Operation).values(kind=Kind.REDELIVER, created_at=burst[0].created_at, **row)
        )


def test_once_one_event_of_a_group_has_arrived_none_of_its_dead_letters_is_redelivered(
    mirror, receiver, outage, replay, states
):
    burst = outage(4, gap=0.01)
    job = replay(run=False)
    runner.run(job.id, lambda: receiver.processed and jobs.cancel(job, ACTOR))
    assert (len(receiver.processed), set(states(burst))) == (1, {"open"})

    with pytest.raises(UserError, match="could be a duplicate"):
        mirror.click_redeliver(burst[3])
    assert mirror.preview().total == 0

    assert replay().total == 3
    assert (processed(receiver), set(states(burst))) == (once_each(burst), {"recovered"})


@on_both
def test_a_replay_that_sent_nothing_leaves_its_dead_letters_free(sim, mirror, receiver, outage, replay):
    burst = outage(3, gap=0.01)
    jobs.cancel(replay(secret="wrong"), ACTOR)

    mirror.start_job()
    mirror.run_jobs()
    sim.settle()

    assert processed(receiver) == once_each(burst)
    assert not mirror.all(Operation, kind=Kind.RESERVE)


def test_after_one_redelivery_the_rest_of_its_group_goes_only_on_a_recorded_decision(
    mirror, receiver, outage, preview, replay, catch_up, states
):
    burst = outage(3, gap=0.01)
    mirror.click_redeliver(burst[0])
    assert reasons(preview())["replay.may_still_arrive"] == 3
    mirror.run_jobs()
    catch_up()

    with pytest.raises(UserError, match="Every event is uncertain"):
        replay()
    assert len(receiver.processed) == 1

    job = replay(include_uncertain=True)

    assert (job.total, job.uncertain_by, set(states(burst))) == (3, ACTOR, {"recovered"})
    assert "3 uncertain events" in str(mirror.audit("job.accept_uncertain")[0].detail)


def test_a_redelivery_from_a_script_after_the_preview_is_seen_in_time(
    sim, ish, mirror, receiver, outage, replay
):
    alone, burst = outage(2), outage(3, gap=0.01)
    job = replay(run=False)
    ish.redeliver(alone[0].id)
    ish.redeliver(burst[1].id)
    sim.settle()

    mirror.run_jobs()

    assert outcomes.progress(job).counts == {"skipped": 4, "recovered": 1}
    assert processed(receiver) == once_each([*alone, burst[1]])
    assert mirror.chain(burst[0]).replay is None


@pytest.fixture
def large_burst(monkeypatch, outage):
    monkeypatch.setattr(last_check, "LARGE_BURST", 2)
    monkeypatch.setattr(last_check, "REUSE", 1_000_000)
    return outage(6, gap=0.01)


@on_both
def test_a_large_burst_is_not_read_again_for_each_send(
    monkeypatch, mirror, receiver, large_burst, replay, states
):
    job, judge = replay(run=False), Mock(wraps=verdicts.judge)
    monkeypatch.setattr(verdicts, "judge", judge)

    runner.run(job.id)

    assert (judge.call_count, processed(receiver)) == (1, once_each(large_burst))
    assert set(states(large_burst)) == {"recovered"}


def test_a_scripts_redelivery_stops_a_large_burst_as_soon_as_it_is_seen(
    sim, ish, mirror, receiver, large_burst, replay
):
    job = replay(run=False)

    def redeliver_the_last():
        if len(receiver.received) == 2:
            ish.redeliver(large_burst[-1].id)
            sim.settle()
            mirror.sync()

    runner.run(job.id, redeliver_the_last)

    assert processed(receiver) == once_each([*large_burst[:2], large_burst[-1]])
    assert outcomes.progress(job).counts == {"recovered": 2, "skipped": 4}


def test_nothing_is_sent_while_the_list_cannot_be_read(sim, receiver, outage, replay):
    outage(2)
    sim.faults.add(Fault.ERROR, "/deliveries", times=None)

    job = replay()

    assert (job.halt, receiver.received) == ("provider", [])


def test_what_a_short_list_could_be_hiding_waits_for_a_decision(ish, shop, mirror, receiver, outage, replay):
    dead = outage(2)
    ish.cap_list(0)
    job = replay()
    assert (outcomes.progress(job).counts, receiver.received) == ({"held": 2}, [])

    again = previews.again(job, ACTOR)
    assert (again.total, sum(queries.doubts(again).values())) == (0, 2)
    actions.start(again, ACTOR, shop.secret, 1000, include_uncertain=True)
    mirror.run_jobs()

    assert processed(receiver) == once_each(dead)


def test_in_traffic_with_no_gaps_only_the_edges_wait(
    sim, ish, shop, receiver, catch_up, capture, replay, states
):
    def traffic(count):
        return [(ish.emit()[0], sim.advance(0.9))[0] for _ in range(count)]

    sim.advance(5)
    before = traffic(4)
    receiver.fail(503)
    dead = traffic(14)
    receiver.mend()
    after = traffic(4)
    receiver.fail(503)
    ish.exhaust(shop)
    receiver.mend()
    catch_up()

    job = replay()

    assert processed(receiver) == once_each(before + after + dead[2:-2])
    assert states(dead) == ["open"] * 4 + ["recovered"] * 6 + ["open"] * 4
    assert reasons(job) == {"replay.may_be_delivered": 8}


def test_an_event_that_someone_may_have_settled_by_hand_is_uncertain(mirror, outage, preview):
    burst = outage(3, gap=0.01)
    dismissing.dismiss(mirror.chain(burst[0]), "Booked by hand", ACTOR)

    assert [doubt.code for doubt in queries.doubts(preview())] == ["replay.may_be_dismissed"]


def test_neither_of_two_payloads_under_one_id_is_sent(app, sim, capture, outage, catch_up, preview):
    earlier, disputed = outage(2)
    [copy] = [each for each in capture.log.with_status(Status.DELIVERED) if each.event is disputed.event]
    body = earlier.event.body
    headers = Ishtaran.sign(body, capture.secret, sim.clock.now(), delivery_id=copy.id, correlation_id=None)
    Visitor(app).send("POST", urlsplit(capture.url).path, data=body, headers=headers)
    catch_up()
    catch_up()

    job = preview(ids=[disputed])

    assert (job.total, queries.doubts(job), bool(reasons(job))) == (0, {}, True)


def test_two_previews_of_the_same_events_send_them_once(mirror, shop, receiver, outage, preview):
    dead = outage(3)
    first, second = preview(), preview()
    for job in (first, first, second):
        actions.start(job, ACTOR, shop.secret, 1000)
    mirror.run_jobs()

    assert len(receiver.received) == len(dead)
    assert outcomes.progress(second).counts == {"skipped": 3}


@pytest.mark.parametrize("failure", ["lost", 500, 504, 408, 302])
def test_an_answer_that_proves_nothing_leaves_it_unconfirmed_until_a_person_decides(
    mirror, receiver, outage, replay, states, failure
):
    dead = outage(1)
    receiver.lose_replies() if failure == "lost" else receiver.fail(failure)
    replay()
    receiver.mend()
    assert states(dead) == ["unconfirmed"]
    with pytest.raises(UserError, match="unconfirmed"):
        mirror.click_redeliver(dead[0])
    with pytest.raises(UserError, match="An earlier replay of it is unconfirmed"):
        replay()

    replay(include_uncertain=True)

    assert (processed(receiver), states(dead)) == (once_each(dead), ["recovered"])
    assert len(mirror.audit("call.override")) == 1


def test_a_decision_that_comes_to_nothing_puts_the_doubt_back(receiver, outage, replay, states):
    dead = outage(1)
    receiver.lose_replies()
    replay()

    jobs.cancel(replay(include_uncertain=True, secret="wrong"), ACTOR)

    assert states(dead) == ["unconfirmed"]


@on_both
def test_a_crash_during_the_call_leaves_one_unconfirmed_and_the_job_goes_on(
    sim, mirror, receiver, outage, replay, states, monkeypatch
):
    dead, post = outage(4), Destination.post

    def dying(self, headers, body):
        answer = post(self, headers, body)
        if len(receiver.received) == 2:
            raise KeyboardInterrupt
        return answer

    monkeypatch.setattr(Destination, "post", dying)
    with pytest.raises(KeyboardInterrupt):
        replay()
    sim.advance(DEADLINE.total_seconds() + 1)
    crashes.close_overdue(coverage.following)
    mirror.run_jobs()

    assert states(dead) == ["recovered", "unconfirmed", "recovered", "recovered"]
    assert len(receiver.received) == 4


def test_an_inactive_endpoints_backlog_goes_to_another_less_what_that_one_got_itself(
    ish, shop, mirror, receiver, emit, outage, add_endpoint, catch_up, replay, states
):
    dead = outage(2)
    receiver.fail(503)
    cancelled = emit(2)
    new = add_endpoint()
    both = emit(1)
    ish.deactivate(shop)
    catch_up()
    assert replays.count_unreplayed_cancelled(mirror.endpoint(shop)) == 3

    job = replay(to=new)

    assert processed(new.receiver) == once_each(dead + cancelled + both)
    assert (states(dead), reasons(job)) == (["recovered"] * 2, {"replay.target_has_own": 1})
    assert replays.count_unreplayed_cancelled(mirror.endpoint(shop)) == 1


def test_what_went_to_one_target_does_not_go_to_a_second(receiver, outage, add_endpoint, mirror, replay):
    outage(2, gap=0.01)
    new = add_endpoint()
    first = replay(to=new, run=False)
    runner.run(first.id, lambda: new.receiver.processed and jobs.cancel(first, ACTOR))

    second = replay()

    assert (second.total, (processed(receiver) + processed(new.receiver)).most_common(1)[0][1]) == (1, 1)


def test_a_target_that_is_deactivated_gets_no_more(ish, mirror, outage, add_endpoint, replay, states):
    dead, new = outage(2), add_endpoint()
    job = replay(to=new, run=False)
    ish.deactivate(new)
    mirror.sync()

    mirror.run_jobs()

    assert (job.state, job.secret, new.receiver.received, states(dead)) == ("done", None, [], ["open"] * 2)
