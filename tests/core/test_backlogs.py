from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from dashboard.core import backlogs


def test_it_rests_in_proportion_to_each_batch_and_keeps_its_lease(monkeypatch):
    clock, rests, lease = SimpleNamespace(seconds=0), [], Mock()
    durations = [0.1, 5, 0.2]

    def rest(seconds):
        rests.append(seconds)
        clock.seconds += seconds

    def next_batch():
        clock.seconds += durations.pop(0)
        return bool(durations)

    monkeypatch.setattr(backlogs, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    monkeypatch.setattr(backlogs, "stopping", SimpleNamespace(wait=rest))
    backlogs.work_through(next_batch, lease)

    assert rests == pytest.approx([0.3, 1])
    assert (durations, lease.keep.call_count) == ([], 2)
