"""What the worker does for alerts."""

from collections.abc import Callable

from dashboard.monitoring.alerts import dispatch, evaluation, heartbeat, outbox

PERIODIC_TASKS: list[tuple[Callable[[], object], float]] = [
    (evaluation.evaluate, 5),
    (dispatch.send_due, 1),
    (heartbeat.ping_if_due, 5),
    (outbox.delete_old_notices, 3600),
]
