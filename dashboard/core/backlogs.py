"""Works through a backlog that nobody waits for, without crowding out capture and the pages."""

import time
from collections.abc import Callable

from dashboard.core.leases import Lease, stopping

BATCH = 250
REST = 3
"""It rests this many times as long as a batch took, which leaves others the processor and SQLite's one lock."""
LONGEST_REST_SECONDS = 1.0


def work_through(next_batch: Callable[[], bool], lease: Lease) -> None:
    """`next_batch` does one in a transaction, and says whether more may be waiting."""
    started_at = time.monotonic()
    while next_batch():
        stopping.wait(min(REST * (time.monotonic() - started_at), LONGEST_REST_SECONDS))
        lease.keep()
        started_at = time.monotonic()
