"""What the worker does for incidents."""

from collections.abc import Callable

from dashboard.monitoring.incidents import counting, detection

PERIODIC_TASKS: list[tuple[Callable[[], object], float]] = [(detection.detect, 2), (counting.catch_up, 2)]


def run_all() -> None:
    """For `hookwatch sync`, which has no worker."""
    detection.detect(wait=True)
    counting.catch_up()
