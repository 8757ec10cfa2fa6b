"""Takes a new Hookwatch through the simulator's past week, by setting its clock and calling its usual code."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from dashboard.core import clock
from dashboard.core.errors import UserError
from dashboard.core.transactions import stop_reading
from dashboard.entrypoints.cli.syncing import sync_and_follow_up
from dashboard.entrypoints.web.simulator_client import control
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import inbox, receiving
from dashboard.mirror.events.models import Capture
from dashboard.mirror.sync.actions import run_now
from dashboard.mirror.sync.models import PassKind
from dashboard.operations.capture import actions as captures
from dashboard.providers.profile import Capability

HALF_A_PASS = timedelta(seconds=5)


def live_through_the_week(actor: str) -> None:
    week, live = control("GET", "demo"), connections.live()
    for connection in live:
        with _clock_at(datetime.fromisoformat(week["began"])):
            capture = captures.turn_on(connection, connection.profile.event_types, actor)
        _receive_the_week(capture)
    suspended_at = datetime.fromisoformat(week["suspendedAt"])
    _look_at_endpoints(live, suspended_at - HALF_A_PASS)
    control("POST", "demo/suspend")
    _look_at_endpoints(live, suspended_at + HALF_A_PASS)
    sync_and_follow_up(live)


def _receive_the_week(capture: Capture) -> None:
    """Each request is verified as it would have been on arrival. They share one commit."""
    if capture.endpoint is None:
        raise UserError("The simulator did not register capture’s endpoint.")
    token, arrivals = capture.token, []
    for request in control("POST", f"demo/backfill/{capture.endpoint.provider_id}"):
        headers = {name.lower(): value for name, value in request["headers"].items()}
        with _clock_at(datetime.fromisoformat(request["at"])):
            arrivals.append(receiving.admit(token, headers, request["body"].encode()))
    stop_reading()
    inbox.write(arrivals)


def _look_at_endpoints(live: list[Connection], moment: datetime) -> None:
    """Where a provider keeps no history, looking is the only way to know when an endpoint was suspended."""
    with _clock_at(moment):
        for connection in live:
            if not connection.can(Capability.HISTORY):
                run_now(connection, PassKind.ENDPOINTS)


@contextmanager
def _clock_at(moment: datetime) -> Iterator[None]:
    """The clock runs on from that moment."""
    usual = clock.source
    behind = usual() - moment
    clock.source = lambda: usual() - behind
    try:
        yield
    finally:
        clock.source = usual
