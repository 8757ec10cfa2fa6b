from datetime import timedelta

import pytest

from dashboard.providers.ishtaran.profile import PROFILE
from dashboard.providers.retry_schedule import RetrySchedule

MINUTE = timedelta(minutes=1)


def test_ishtarans_nine_waits_add_up_as_it_documents():
    assert PROFILE.retries.usual_span == timedelta(hours=4, minutes=15, seconds=30)


def test_the_last_wait_repeats():
    schedule = RetrySchedule([MINUTE, 2 * MINUTE], jitter=0.5, max_attempts=5, span=60 * MINUTE)

    assert schedule.time_between(1, 5) == (3.5 * MINUTE, 10.5 * MINUTE)
    assert schedule.time_between(5, 5) == (timedelta(), timedelta())


@pytest.mark.parametrize(("minutes", "attempts"), [(0, 1), (1, 3), (15, 6), (1000, 9)])
def test_an_age_is_a_number_of_attempts_short_of_the_last(minutes, attempts):
    assert PROFILE.retries.attempts_after(minutes * MINUTE) == attempts
