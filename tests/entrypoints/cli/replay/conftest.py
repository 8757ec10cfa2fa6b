"""A running Hookwatch that captures, and a laptop with a token for it and an app of its own."""

import pytest

from dashboard.accounts import tokens
from dashboard.accounts.models import Role
from tests.mirror.events.conftest import (  # noqa: F401
    ari_capture,
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
)


@pytest.fixture
def my_app(sim):
    receiver = sim.add_receiver("laptop")
    receiver.secret = "local secret"
    return receiver


@pytest.fixture
def laptop(hookwatch, served, settings, my_app, tmp_path, monkeypatch):  # noqa: F811
    """Its environment. The folder `laptop` is where its database would go."""
    monkeypatch.delenv("HOOKWATCH_DATABASE_URL", raising=False)
    environment = {
        "HOME": str(tmp_path),
        "XDG_STATE_HOME": str(tmp_path / "state"),
        "HOOKWATCH_DATA_DIR": str(tmp_path / "laptop"),
        "HOOKWATCH_URL": settings.capture_url,
        "HOOKWATCH_TOKEN": tokens.create("laptop", Role.OPERATOR, "test"),
        "WEBHOOK_SECRET": my_app.secret,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return environment


@pytest.fixture
def emit(ish, capture, catch_up):  # noqa: F811
    """Has an event captured and confirmed, and gives capture's delivery of it."""

    def emit(*arguments, **fields):
        delivery = ish.emit(*arguments, **fields)[-1]
        catch_up(1)
        return delivery

    return emit
