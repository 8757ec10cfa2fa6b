"""One decision on many unconfirmed dead letters, which covers only the lost replies that its preview showed."""

import pytest

from dashboard.operations.recovery import actions, queries
from dashboard.simulator import Fault
from tests.support.mirror import ACTOR, calls
from tests.support.recount import assert_counts_equal_a_recount
from tests.support.visitor import Script

QUEUE = "/dead-letters?state=unconfirmed"


@pytest.fixture
def dead(mirror, sim, outage):
    """Three that are unconfirmed, and then one that is open."""
    made = outage(4)
    for each in made[:3]:
        sim.faults.add(Fault.DROPPED, path="/redeliver")
        mirror.click_redeliver(each)
        mirror.run_jobs()
    sim.advance(1)
    mirror.sync()
    sim.calls.clear()
    return made


@pytest.fixture
def states(mirror, dead):
    return lambda: [mirror.chain(each).state for each in dead]


def preview_again(operator):
    queue = operator.get("/dead-letters").follow("Decide the unconfirmed dead letters together")
    return queue.press("Redeliver 3 again to shop.example.com/hooks…")


def lose_another_reply(mirror, sim, operator, delivery):
    sim.faults.add(Fault.DROPPED, path="/redeliver")
    operator.get(f"/deliveries/{delivery.id}").press("Send it again", accept="on")
    mirror.run_jobs()
    sim.calls.clear()


def test_they_are_sent_again_only_with_the_risk_accepted(mirror, sim, operator, states):
    preview = preview_again(operator)
    assert "Sync has read the whole list since then" in preview.text
    assert "only if you accept" in preview.press("Redeliver 3 dead letters").refusal
    assert states() == ["unconfirmed"] * 3 + ["open"]

    for _double_click in range(2):
        job = preview.press("Redeliver 3 dead letters", accept="y", per_second="1000")
    mirror.run_jobs()
    mirror.sync()

    assert len(calls(sim, "/redeliver")) == len(mirror.audit("call.override")) == 3
    assert states() == ["recovered"] * 3 + ["open"]
    assert "operator@example.com accepted the risk of duplicates" in operator.get(job.url).text


def test_a_reply_lost_after_the_preview_is_not_decided(mirror, sim, operator, dead, states):
    again, dismissal = preview_again(operator), operator.get(QUEUE).press("Dismiss 3 dead letters…")
    lose_another_reply(mirror, sim, operator, dead[1])

    again.press("Redeliver 3 dead letters", accept="y", per_second="1000")
    mirror.run_jobs()
    dismissal.press("Dismiss 3 dead letters", reason="In the logs")

    assert len(calls(sim, "/redeliver")) == 2
    assert states() == ["recovered", "unconfirmed", "recovered", "open"]


def test_one_whose_delivery_turns_up_is_not_sent_again(mirror, sim, ish, operator, dead):
    preview = preview_again(operator)
    ish.redeliver(dead[0].id)

    preview.press("Redeliver 3 dead letters", accept="y", per_second="1000")
    mirror.run_jobs()

    assert [dead[0].id in call.path for call in calls(sim, "/redeliver")] == [False, False]


def test_cancelling_leaves_them_unconfirmed_and_not_open(mirror, dead, states):
    job = mirror.preview(state="unconfirmed")
    actions.start(job, ACTOR, accept_duplicates=True)
    assert states()[:3] == ["redelivering"] * 3

    actions.cancel(job, ACTOR)

    assert states()[:3] == ["unconfirmed"] * 3


def test_ticked_ones_are_dismissed_and_an_undo_brings_the_doubt_back(mirror, operator, dead, states):
    queue = operator.get(QUEUE)
    assert len(queue.soup.select("[form=ticked]:not([disabled])")) == 3

    preview = queue.press("Dismiss…", ids=[each.id for each in dead[:2]])
    assert "These are unconfirmed" in preview.text
    done = preview.press("Dismiss 2 dead letters", reason="In the logs")
    assert states() == ["dismissed", "dismissed", "unconfirmed", "open"]

    done.press("Undo 2 dismissals")
    assert states() == ["unconfirmed"] * 3 + ["open"]
    assert_counts_equal_a_recount(mirror)


def test_any_other_choice_leaves_them_out(mirror, app, dead):
    job = mirror.preview()
    assert (job.total, queries.omissions(job)[0].size) == (1, 3)

    mixed = {"ids": [each.id for each in dead], "acceptDuplicates": True}
    assert Script(app, "operator").post("/api/v1/redeliveries", mixed).status_code == 400


def test_a_script_must_accept_duplicates_too(app, sim, hookwatch, dead, states):
    script, asked = Script(app, "operator"), {"ids": [dead[0].id]}
    assert "only if you accept" in script.post("/api/v1/redeliveries", asked).json["detail"]
    assert "only if you accept" in hookwatch("redeliver", "--unconfirmed", "--yes").error
    assert calls(sim, "/redeliver") == []

    assert script.post("/api/v1/redeliveries", asked | {"acceptDuplicates": True}).json["total"] == 1
    result = hookwatch("redeliver", "--unconfirmed", "--accept-duplicates", "--per-second", "1000", "--yes")

    assert not result.failed
    assert states() == ["redelivering", "recovered", "recovered", "open"]
