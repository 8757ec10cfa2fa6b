import pytest

from dashboard.mirror.connections import queries as connections
from dashboard.mirror.payments import actions
from tests.mirror.events.conftest import (  # noqa: F401
    ari_capture,
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
)


@pytest.fixture
def work(catch_up):  # noqa: F811
    """Lets some time pass, and does all that `hookwatch sync` does."""

    def work(seconds=10):
        catch_up(seconds)
        for connection in connections.live():
            actions.catch_up(connection)

    return work
