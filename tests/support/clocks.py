"""Makes this process's clock wrong for a while."""

import time
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import pytest

from dashboard.core import clock
from dashboard.mirror.connections import budget

HOUR = timedelta(hours=1)


@contextmanager
def an_hour_fast():
    """Leaving it steps the clock back."""
    true_time = clock.source
    wall = SimpleNamespace(time=lambda: time.time() + HOUR.total_seconds(), sleep=time.sleep)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "source", lambda: true_time() + HOUR)
        patch.setattr(budget, "time", wall)
        yield
