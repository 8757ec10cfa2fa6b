"""Orders the tests so that the processes which run them finish together."""

import gc

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest start first. The tests that share a demo go to one process, so that it starts once.

    One that starts a demo for itself alone takes a minute or two.
    """
    items.sort(key=lambda item: item.path.parent.name not in ("browser", "faults"))
    for item in items:
        if "own_demo" in item.fixturenames:
            item.add_marker(pytest.mark.scale)
        elif "demo" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("demo"))


def pytest_collection_finish():
    gc.freeze()  # Or every collection walks all the imported modules again.
