"""Every status that is drawn as a badge has its words."""

import pytest

from dashboard.audit.models import Outcome
from dashboard.entrypoints.web.badges import WORDS
from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.events.reach import ReachStatus
from dashboard.mirror.sync.freshness import SyncState
from dashboard.monitoring.alerts.channel_models import ChannelState, NoticeState
from dashboard.monitoring.alerts.rules import Severity
from dashboard.monitoring.health.badges import EndpointCondition
from dashboard.monitoring.health.capture import CaptureCondition
from dashboard.operations.recovery.outcomes import ItemOutcome
from dashboard.operations.rotation.models import CutoverEnding
from dashboard.providers.values import DeliveryStatus, EndpointStatus

DRAWN = [
    CaptureCondition,
    ChainState,
    ChannelState,
    DeliveryStatus,
    CutoverEnding,
    EndpointCondition,
    EndpointStatus,
    ItemOutcome,
    NoticeState,
    Outcome,
    ReachStatus,
    Severity,
    SyncState,
]


@pytest.mark.parametrize("statuses", DRAWN)
def test_every_status_has_words(statuses):
    assert set(statuses) - WORDS.keys() == set()
