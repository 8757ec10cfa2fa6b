"""A rotation checklist, ready for its button."""

import pytest


@pytest.fixture
def checklist(mirror, shop, operator):
    mirror.sync()
    return operator.get(f"/endpoints/{shop.id}").press("Rotate secret")


@pytest.fixture
def rotate(checklist):
    return lambda: checklist.press("Rotate now", check=["store", "deploy"])
