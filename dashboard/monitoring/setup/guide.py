"""Works out from what is stored how far the setup has come."""

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events.models import Capture, CapturePhase
from dashboard.monitoring.alerts import queries as alerts
from dashboard.monitoring.setup.models import SetupStep, SkippedStep


class SetupState(StrEnum):
    LEFT = "left"
    DONE = "done"
    SKIPPED = "skipped"
    IMPOSSIBLE = "impossible"
    """Capture, while every connection is watch-only."""


class SetupGuide:
    def __init__(self, connections: Iterable[Connection]) -> None:
        self.connections = [each for each in connections if not each.archived]
        self.channels = alerts.channels()
        self.skips = {each.step: each for each in db.session.scalars(sa.select(SkippedStep))}
        on = sa.select(Capture).filter_by(stopped_at=None)
        self.captures = {each.connection_id: each.phase for each in db.session.scalars(on)}
        """The phase of each capture that has not been turned off, by connection."""

    @cached_property
    def states(self) -> dict[SetupStep, SetupState]:
        found = {
            SetupStep.CONNECTION: SetupState.DONE if self.connections else SetupState.LEFT,
            SetupStep.CHANNEL: self._channel_state(),
            SetupStep.CAPTURE: self._capture_state(),
        }
        return {
            step: SetupState.SKIPPED if state is SetupState.LEFT and step in self.skips else state
            for step, state in found.items()
        }

    @property
    def left(self) -> list[SetupStep]:
        return [step for step, state in self.states.items() if state is SetupState.LEFT]

    def is_capturing(self, connection: Connection) -> bool:
        return self.captures.get(connection.id) is CapturePhase.ON

    def _channel_state(self) -> SetupState:
        """A channel counts once its service has accepted a test or a notification at its present URL."""
        return SetupState.DONE if any(each.sent_at for each in self.channels) else SetupState.LEFT

    def _capture_state(self) -> SetupState:
        able = [each for each in self.connections if not each.watch_only or self.is_capturing(each)]
        if self.connections and not able:
            return SetupState.IMPOSSIBLE
        return SetupState.DONE if able and all(map(self.is_capturing, able)) else SetupState.LEFT
