"""From an ARi suspension to its replay, and the choices that a replay shares with a redelivery."""

import pytest

from tests.support.recount import assert_counts_equal_a_recount
from tests.support.suspensions import Story
from tests.support.visitor import Script


@pytest.fixture
def story(sim, mirror):
    return Story(sim, mirror)


@pytest.fixture
def hook(sim, receiver, ari_capture, story):
    webhook = sim.ari.add_webhook(receiver.url, ["transfer.completed"], receiver)
    story.sync()
    return webhook


def replay_all(page, hook, count):
    preview = page.press(f"Replay {count} dead letters…")
    return preview.press(f"Replay {count} events", secret=hook.secret, per_second="1000")


def test_fix_reactivate_replay_gets_every_event_to_the_app_once(sim, mirror, story, hook, receiver, operator):
    delivered = story.emit()
    receiver.fail(503)
    failed = story.emit(2)
    sim.ari.exhaust(hook)
    story.sync()
    thrown_away = story.emit(3)
    assert list(story.alerts()) == ["suspended"]

    receiver.mend()
    flow = operator.get("/suspensions/1").press("Reactivate")
    replay_all(flow, hook, 6)
    assert list(story.alerts()) == ["suspended"]
    mirror.run_jobs()

    assert sorted(each.key for each in receiver.processed) == sorted(delivered + failed + thrown_away)
    assert operator.get(flow.url).texts("#outcome") == ["6 have reached your app."]
    assert story.alerts() == {}
    assert_counts_equal_a_recount(mirror)


def test_a_lost_event_is_exact_and_a_redelivery_passes_over_it(app, story, hook, outage):
    story.lose(hook, 1)
    outage(2)
    script = Script(app, "operator")

    [row] = script.get("/api/v1/dead-letters?connection=ARi").json["items"]
    job = script.post("/api/v1/redeliveries", {"filter": {"state": "open"}}).json

    assert row["match"] == "exact"
    assert (job["total"], job["leftOut"]) == (2, [])


def test_unconfirmed_replays_are_decided_together(mirror, story, hook, receiver, operator):
    for _ in range(2):
        [event_id] = story.lose(hook, 1)
        receiver.lose_replies()
        preview = operator.post("/jobs/ticked", ids=event_id, purpose="replay")
        preview.press("Replay 1 event", secret=hook.secret)
        mirror.run_jobs()

    def unconfirmed():
        return operator.get("/dead-letters?state=unconfirmed&connection=ARi")

    dismissal = (
        unconfirmed().press("Dismiss 2 dead letters…").press("Dismiss 2 dead letters", reason="Logged")
    )
    assert unconfirmed().texts("tbody tr") == []
    dismissal.press("Undo 2 dismissals")

    queue = unconfirmed()
    preview = queue.press(next(label for label in queue.buttons if label.startswith("Replay 2 of")))
    start = next(label for label in preview.buttons if label.startswith("Replay 2"))
    preview.press(start, secret=hook.secret, include_uncertain="y", per_second="1000")
    mirror.run_jobs()
    assert operator.get("/dead-letters?state=recovered").texts("tbody .state .badge") == ["Recovered"] * 2
    assert len(receiver.processed) == 2


def test_a_replay_leaves_out_a_burst_that_timed_out(mirror, shop, receiver, outage, operator, states):
    slow, others = outage(2, gap=0, failure="timeout"), outage(2)
    whole = operator.post(f"/jobs/matching?endpoint={shop.id}", purpose="replay")

    rest = whole.press("Leave out 2 that timed out or were cut off")
    assert len(rest.texts("#left-out tbody tr")) == 2
    rest.press("Replay 2 events", secret=shop.secret, per_second="1000")
    mirror.run_jobs()

    assert states(slow + others) == ["open"] * 2 + ["recovered"] * 2
