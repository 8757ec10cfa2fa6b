"""A rotation's evidence on a history so long that the download budget makes full passes rare."""

import pytest

from dashboard.mirror.sync import actions as sync
from dashboard.mirror.sync import schedule
from dashboard.operations.rotation import periodic_tasks


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"download_gb_per_day": 1e-6})


@pytest.fixture
def work(sim):
    def after(seconds):
        sim.advance(seconds)
        periodic_tasks.settle()
        for task in schedule.due_tasks():
            sync.run_if_due(task)

    return after


def test_evidence_does_not_wait_for_a_stretched_pass(sim, ish, mirror, shop, receiver, work, operator):
    for _ in range(20):
        ish.add_delivery(shop, status=2)
    mirror.sync()
    counted_until = mirror.endpoint(shop).counted_until
    checklist = operator.get(f"/endpoints/{shop.id}").press("Rotate secret")
    work(120)
    assert mirror.endpoint(shop).counted_until == counted_until

    checklist.press("Rotate now", check=["store", "deploy"]).press("I have stored it")
    receiver.secret = shop.secret
    sim.advance(2)
    ish.emit()
    work(60)
    assert "Finish" in operator.get(checklist.url).buttons

    counted_until = mirror.endpoint(shop).counted_until
    work(120)
    assert mirror.endpoint(shop).counted_until == counted_until
