"""A restore loses capture's newer copies, and must not lose the knowledge that an app missed them."""

from urllib.parse import urlsplit

import pytest

from dashboard.core import clock
from dashboard.mirror.deliveries.models import Chain
from dashboard.mirror.endpoints.models import Suspension
from dashboard.operations.capture import actions as captures
from dashboard.operations.recovery import dismissing
from tests.support.mirror import ACTOR
from tests.support.recount import assert_counts_equal_a_recount
from tests.support.visitor import Visitor

pytestmark = pytest.mark.engines("sqlite")


@pytest.fixture
def connection_settings(sim):
    return {
        "capture_url": "http://127.0.0.1:1",
        "ari_base_url": sim.url,
        "ari_subscription_key": sim.ari.subscription_key,
    }


@pytest.fixture
def lose(app, sim, mirror):
    """Suspends an endpoint, and gives a function that has it miss an event which capture gets."""
    hook = sim.ari.add_webhook(events=["transfer.completed"])
    mirror.sync()
    captures.turn_on(mirror.connection, ["transfer.completed"], ACTOR)
    mirror.sync()
    sim.ari.suspend(hook)
    mirror.sync()

    def one_event():
        sim.advance(5)
        [delivery] = sim.ari.emit()
        message = delivery.event.message(delivery.webhook.secret, int(clock.now().timestamp()), sim.world.rng)
        Visitor(app).send(
            "POST", urlsplit(delivery.webhook.url).path, data=message.body, headers=message.headers
        )
        sim.advance(5)
        mirror.sync()
        return delivery.event.id

    return one_event


def test_events_lost_since_the_backup_stay_in_the_queue_as_people_left_them(hookwatch, go_back, mirror, lose):
    before = lose()
    hookwatch("backup", "backup.db")
    dismissed, since = lose(), lose()
    dismissing.dismiss(mirror.all(Chain)[1], "Entered by hand", ACTOR)

    assert "were carried over" in go_back().out
    mirror.sync()

    states = {chain.public_id: chain.state for chain in mirror.all(Chain)}
    assert states == {before: "open", dismissed: "dismissed", since: "open"}
    assert not mirror.all(Suspension)[0].awaits_reconciling
    assert_counts_equal_a_recount(mirror)


def test_with_nothing_to_carry_over_the_suspension_must_be_reconciled(hookwatch, go_back, mirror, lose):
    before = lose()
    hookwatch("backup", "backup.db")
    lose()

    go_back("--no-carry-over")
    mirror.sync()

    assert [chain.public_id for chain in mirror.all(Chain)] == [before]
    assert mirror.all(Suspension)[0].blind_spots == {"restored": []}
