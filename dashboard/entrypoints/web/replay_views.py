"""What the pages of dead letters, deliveries and events say and offer about replay."""

from dataclasses import dataclass

from dashboard.core.database import db
from dashboard.mirror.deliveries import queries as deliveries
from dashboard.mirror.deliveries.facets import Facets
from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.models import Delivery, ReplayProgress, ReplayState
from dashboard.mirror.events.models import Event
from dashboard.mirror.replays import queries
from dashboard.mirror.replays.models import Replay
from dashboard.mirror.replays.owners import MISSED
from dashboard.operations.recovery import eligibility
from dashboard.providers.values import DeliveryStatus

LISTED = 20


@dataclass(frozen=True)
class ReplayPanel:
    replays: list[Replay]
    """Newest first."""
    progress: ReplayProgress | None = None
    cancelled: bool = False
    """It is about a cancelled delivery, which has no chain to say these things."""
    offered: bool = False


def offers_cancelled(filters: Filter, facets: Facets) -> bool:
    listed = (
        list(filters.statuses) == [DeliveryStatus.CANCELLED] and facets.statuses[DeliveryStatus.CANCELLED]
    )
    return bool(listed) and not facets.mixed and any(map(eligibility.can_replay, filters.endpoints))


def for_delivery(delivery: Delivery) -> ReplayPanel:
    original = deliveries.in_chain_with(delivery)[0] if delivery.root_id else delivery
    progress = db.session.get(ReplayProgress, original.id)
    cancelled = original.status is DeliveryStatus.CANCELLED
    settled = progress is not None and progress.state in (ReplayState.UNDER_WAY, ReplayState.ARRIVED)
    return ReplayPanel(
        queries.for_delivery(original, LISTED) if progress or original.status in MISSED else [],
        progress,
        cancelled,
        offered=cancelled and not settled and eligibility.can_replay(original.endpoint),
    )


def for_event(event: Event) -> ReplayPanel:
    return ReplayPanel(queries.for_event(event.connection_id, event.origin_id, LISTED))
