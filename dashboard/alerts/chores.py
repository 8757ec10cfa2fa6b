"""What the worker does for alerts."""

from collections.abc import Callable

from dashboard.alerts import evaluation, heartbeat, outbox

CHORES: list[tuple[Callable[[], object], float]] = [
    (evaluation.evaluate, 5),
    (outbox.send_due, 1),
    (heartbeat.ping_if_due, 5),
    (outbox.drop_old_notices, 3600),
]
