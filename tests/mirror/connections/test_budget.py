import pytest

from dashboard.mirror.connections import budget
from dashboard.mirror.connections.budget import SharedBudget
from dashboard.providers.errors import RateLimited


class WallClock:
    def __init__(self):
        self.now = 2e9

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def test_callers_share_one_budget_and_sit_out_a_pause(app, mirror, settings, monkeypatch):
    monkeypatch.setattr(budget, "time", wall := WallClock())
    app.extensions["settings"] = settings.model_copy(update={"requests_per_second": 4})
    one, other = (SharedBudget(mirror.connection.id, None) for _ in range(2))
    for rate_limiter in (one, other, one, other, one):
        rate_limiter.wait()
    assert wall.now == 2e9 + 1

    one.pause(3)
    other.wait()
    assert wall.now == 2e9 + 4
    one.pause(60)
    with pytest.raises(RateLimited):
        other.wait()


def test_a_job_that_wants_the_whole_budget_leaves_sync_one_slot_in_three(app, mirror, settings, monkeypatch):
    monkeypatch.setattr(budget, "time", wall := WallClock())
    app.extensions["settings"] = settings.model_copy(update={"requests_per_second": 4})
    sync, job = (SharedBudget(mirror.connection.id, None, for_job=for_job) for for_job in (False, True))
    sync.wait()
    job_slots = []

    def sleep_while_the_job_asks(seconds):
        wall.now += seconds
        job_slots.append(wall.now + job._take_slot() - 2e9)

    wall.sleep = sleep_while_the_job_asks
    sync.wait()

    assert (job_slots, wall.now - 2e9) == ([0.25, 0.5, 1], 0.75)


def test_sync_keeps_its_third_when_several_jobs_have_queued(app, mirror, settings, monkeypatch):
    monkeypatch.setattr(budget, "time", wall := WallClock())
    app.extensions["settings"] = settings.model_copy(update={"requests_per_second": 4})
    sync, job = (SharedBudget(mirror.connection.id, None, for_job=for_job) for for_job in (False, True))
    for _ in range(8):
        job._take_slot()

    sync._take_slot()

    assert (wall.now - 2e9) * 4 == 3


def test_a_pass_that_is_held_up_by_others_stops_giving_way_to_jobs(app, mirror, settings, monkeypatch):
    monkeypatch.setattr(budget, "time", wall := WallClock())
    monkeypatch.setattr(budget, "LONGEST_LAG", 0.01)
    app.extensions["settings"] = settings.model_copy(update={"requests_per_second": 4})
    sync, job = (SharedBudget(mirror.connection.id, None, for_job=for_job) for for_job in (False, True))
    job._take_slot()

    with budget._turns[mirror.connection.id]:
        delays = [sync._take_slot(), job._take_slot()]

    assert (delays, wall.now) == ([0.25, 0.5], 2e9)
