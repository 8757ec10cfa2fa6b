"""A rotation checklist, ready for its button."""

import pytest

from tests.support.visitor import Visitor


@pytest.fixture
def checklist(mirror, shop, operator):
    mirror.sync()
    return operator.get(f"/endpoints/{shop.id}").press("Rotate secret")


@pytest.fixture
def rotate(checklist):
    return lambda: checklist.press("Rotate now", check=["store", "deploy"])


@pytest.fixture
def colleague(app):
    return Visitor.signed_in(app, "operator", "colleague@example.com")
