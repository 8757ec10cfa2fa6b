"""A replay's preview, when it is too large for one request, and when it is given another target."""

from uuid import uuid4

import pytest

from dashboard.core.errors import UserError
from dashboard.operations.recovery import dismissing, queries, time_outs
from dashboard.operations.recovery.replay import actions, planning, previews
from tests.support.mirror import ACTOR


@pytest.fixture
def two_at_a_time(monkeypatch):
    monkeypatch.setattr(planning, "BATCH", 2)
    monkeypatch.setattr(planning, "BATCHES_AT_ONCE", 1)


@pytest.mark.engines("sqlite", "postgresql")
def test_the_worker_finishes_a_large_one_from_where_the_request_stopped(
    two_at_a_time, mirror, shop, receiver, outage, operator
):
    dismissed, *dead = outage(5)
    dismissing.dismiss(mirror.chain(dismissed), "Booked by hand", ACTOR)
    ids = " ".join(each.id for each in [dismissed, *dead])

    waiting = operator.post("/jobs/paste", purpose="replay", ids=ids)
    assert waiting.texts("h1") == ["Preparing the replay"]
    assert operator.refresh(waiting.url).texts("#planning")
    mirror.run_jobs()

    assert operator.refresh(waiting.url).response.headers["HX-Redirect"] in waiting.url
    ready = operator.get(waiting.url)
    assert (ready.texts("#left-out .lead"), receiver.received) == ([dismissed.id], [])
    ready.press("Replay 4 events", secret=shop.secret, per_second="1000")
    mirror.run_jobs()
    assert len(receiver.processed) == len(dead)


def test_half_of_one_cannot_be_started_or_narrowed(two_at_a_time, shop, outage, preview):
    outage(3)
    job = preview()

    with pytest.raises(UserError, match="still being prepared"):
        actions.start(job, ACTOR, shop.secret, include_uncertain=True)
    with pytest.raises(UserError, match="still being prepared"):
        time_outs.leave_out(job)


def test_a_script_waits_for_all_of_it(two_at_a_time, api, shop, outage):
    outage(5)

    assert api("POST", "/replays", {"endpoint": shop.id, "secret": shop.secret}).json["total"] == 5


@pytest.mark.engines("sqlite", "postgresql")
def test_another_target_still_names_the_unknown_ids_and_judges_the_rest_afresh(mirror, outage, add_endpoint):
    dismissed, dead = outage(2)
    dismissing.dismiss(mirror.chain(dismissed), "Booked by hand", ACTOR)
    new, unknown = add_endpoint(), str(uuid4())
    first = previews.by_ids([unknown, dismissed.id, dead.id], mirror.connection, ACTOR)

    second = previews.again(first, ACTOR, mirror.endpoint(new))

    assert [str(each.subject) for each in queries.omissions(second)] == [unknown, dismissed.id]
