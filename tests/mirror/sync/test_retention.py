"""A provider that prunes old rows raises no alarm, and a list that is cut still does."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import changed_rows
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.sync import absences, freshness
from dashboard.mirror.sync.models import SyncTask
from tests.support.mirror import ACTOR

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
DELIVERED, DEAD, CANCELLED = 2, 4, 5


class History:
    """An endpoint's rows at the provider."""

    def __init__(self, mirror, sim, shop):
        self.mirror, self.sim, self.shop, self.rows = mirror, sim, shop, []

    def add(self, span, every, status=DELIVERED):
        """Rows from an hour ago, back through `span`."""
        times = [clock.now() - HOUR - n * every for n in range(span // every)]
        self.rows += [self.sim.ishtaran.add_delivery(self.shop, status=status, created_at=at) for at in times]

    def live(self, span, every):
        self.sim.advance(span.total_seconds())
        self.add(span, every)

    def prune(self, age, status=None):
        """Drops the rows over that age. Returns how many count as missing after a full pass."""
        for row in self.rows:
            row.hidden |= row.created_at < clock.now() - age and status in (None, row.status)
        self.mirror.sync()
        return freshness.freshness_of(self.mirror.connection).missing

    def accept(self):
        absences.accept(self.mirror.endpoint(self.shop), "That is their retention.", ACTOR)


@pytest.fixture
def history(mirror, sim, shop):
    return History(mirror, sim, shop)


@pytest.mark.parametrize("failed", [DEAD, CANCELLED])
def test_failures_may_be_kept_for_longer_than_successes(mirror, history, failed):
    history.add(30 * DAY, 6 * HOUR)
    history.add(60 * DAY, DAY, failed)
    mirror.sync()

    for _ in range(3):
        history.live(DAY, 6 * HOUR)
        for row in history.rows:
            row.hidden |= row.status == DELIVERED and row.created_at < clock.now() - 30 * DAY
        assert history.prune(60 * DAY) == 0
    assert len(mirror.all(Delivery, absence="aged")) == 3 * (4 + 1)


def test_a_weekly_clean_up_raises_no_alarm(mirror, history):
    history.add(30 * DAY, 12 * HOUR)
    mirror.sync()

    for _ in range(3):
        history.live(7 * DAY, 12 * HOUR)
        mirror.sync()
        assert history.prune(30 * DAY) == 0


def test_one_event_in_twenty_days_raises_no_alarm(mirror, sim, history):
    history.add(40 * DAY, 20 * DAY)
    mirror.sync()

    for _ in range(3):
        sim.advance(10 * DAY.total_seconds())
        assert history.prune(30 * DAY) == 0
        sim.advance(10 * DAY.total_seconds())
        history.add(DAY, DAY)
    assert len(mirror.all(Delivery, absence="aged")) == 3


@pytest.fixture
def accepted_monthly_clean_up(mirror, history):
    history.add(60 * DAY, DAY)
    mirror.sync()
    assert history.prune(30 * DAY) == 30
    history.accept()


@pytest.mark.engines("sqlite", "postgresql")
def test_an_accepted_retention_is_remembered(mirror, history, accepted_monthly_clean_up):
    history.live(30 * DAY, DAY)
    mirror.sync()

    assert history.prune(29 * DAY) == 0
    assert history.prune(10 * DAY) == 19


def test_a_known_retention_does_not_creep_down(history, accepted_monthly_clean_up):
    assert history.prune(23 * DAY) == 0
    assert history.prune(12 * DAY) == 11


def test_a_retention_is_forgotten_when_the_rows_come_back(mirror, history, accepted_monthly_clean_up):
    for row in history.rows:
        row.hidden = False
    mirror.sync()

    assert history.prune(30 * DAY) == 30


def test_accepting_a_loss_from_the_middle_teaches_no_retention(mirror, history):
    history.add(60 * DAY, DAY)
    mirror.sync()
    history.rows[5].hidden = True
    mirror.sync()
    history.accept()

    assert history.prune(30 * DAY) == 30


def test_failures_that_go_before_older_successes_have_not_aged(mirror, history):
    history.add(60 * DAY, DAY)
    history.add(40 * DAY, 10 * DAY, DEAD)
    mirror.sync()

    assert history.prune(30 * DAY, DEAD) == 1


class TestAfterAnUpgrade:
    @pytest.fixture(autouse=True)
    def never_compared(self, mirror, history):
        """Release 0.1.0 kept every row, and did not note which had left the list."""
        history.add(200 * DAY, 2 * DAY)
        history.add(200 * DAY, 20 * DAY, CANCELLED)
        mirror.sync()
        with transaction():
            changed_rows(sa.update(SyncTask).values(retention=None))

    def test_rows_that_were_pruned_long_ago_raise_no_alarm(self, mirror, history):
        assert history.prune(30 * DAY) == 0
        assert mirror.situation().all_clear
        assert history.prune(5 * DAY) > 0

    def test_a_row_from_the_middle_is_still_missing(self, history):
        history.rows[3].hidden = True
        assert history.prune(300 * DAY) == 1

    def test_a_list_that_lacks_recent_rows_is_still_short(self, history):
        assert history.prune(HOUR / 2) == len(history.rows)
