"""Stops a call to the simulator halfway, so that a test can act while it is in flight."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from dashboard.simulator import Fault


@contextmanager
def reply_held(app, sim, path, action, method="POST"):
    """Runs `action` in a thread. The block starts once its call has been carried out, and its end lets the reply go."""
    rule = sim.faults.add(Fault.HELD, path=path, method=method)

    def run():
        with app.app_context():
            return action()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run)
        future.release = rule.released.set
        try:
            assert rule.performed.wait(60), "the call was never made"
            yield future
        finally:
            rule.released.set()
    future.result()
