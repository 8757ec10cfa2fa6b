"""Waiting for conditions, and doing things at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor


def wait_until(condition, seconds=60):
    """Returns the condition's first true value."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "the condition never came true"
        time.sleep(min(0.01 + waited / 20, 0.2))
    return value


def at_once(app, *tasks):
    """Runs each task in a thread with its own database session. Returns each one's result, or its exception."""
    start = threading.Barrier(len(tasks))

    def run(task):
        with app.app_context():
            start.wait()
            return task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return [
            future.exception() or future.result() for future in [pool.submit(run, task) for task in tasks]
        ]
