"""Capture that really receives, as the tests of its events have it."""

from tests.mirror.events.conftest import (  # noqa: F401
    ari_capture,
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
)
