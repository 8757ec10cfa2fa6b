"""Steady traffic, for a rotation to happen under."""

import threading
from contextlib import contextmanager


@contextmanager
def traffic(ish, every=0.05):
    """Emits an event every so many seconds, until the block ends."""
    done = threading.Event()

    def emit():
        while not done.wait(every):
            ish.emit()

    thread = threading.Thread(target=emit)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
