"""What one capture is known to have missed. It stays known after that capture is turned off."""

from datetime import timedelta
from functools import cached_property

import sqlalchemy as sa

from dashboard.core import clock
from dashboard.core.database import db, unindexed
from dashboard.mirror.deliveries import tallies
from dashboard.mirror.deliveries.models import UNRESOLVED, Chain, Delivery
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.endpoints.models import Suspension
from dashboard.mirror.events import queries
from dashboard.mirror.events.models import Capture, Event, EventAlias
from dashboard.providers.values import DeliveryStatus

RECENT = timedelta(hours=12)
"""Shorter than payloads are ever kept, so an event that is not here never was."""


class Gaps:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.endpoint = capture.endpoint

    @cached_property
    def dead(self) -> int:
        """Its unresolved dead letters. A delivery can die after its event was stored, if the answer is lost."""
        return self._count_dead()

    @cached_property
    def missed(self) -> int:
        """The dead letters whose event is not here, under any id in their chain."""
        same = Delivery.connection_id == Chain.connection_id
        redelivered = sa.exists().where(same, Delivery.root_id == Chain.provider_id, _is_here(Delivery))
        return self._count_dead(~_is_here(Chain), ~redelivered) if self.dead else 0

    @cached_property
    def retrying(self) -> int:
        return self._count(DeliveryStatus.RETRYING)

    @cached_property
    def cancelled(self) -> int:
        """A cancelled redelivery is left out, since its dead letter is counted."""
        unexpired = Delivery.created_at >= queries.kept_since()
        return self._count(
            DeliveryStatus.CANCELLED, unexpired, Delivery.root_id.is_(None), ~_is_here(Delivery)
        )

    @cached_property
    def acknowledged_elsewhere(self) -> int:
        """Deliveries that succeeded in its last hours, and are not here: a wrong proxy, or a restored backup."""
        if self.endpoint is None:
            return 0
        start = max((self.capture.stopped_at or clock.now()) - RECENT, queries.kept_since())
        recent = tallies.created_between([self.endpoint], start, clock.now() + RECENT)
        return self._count(DeliveryStatus.DELIVERED, *recent, ~_is_here(Delivery))

    @property
    def fillable(self) -> int:
        """The events that could still arrive, and never will once the endpoint is deactivated."""
        can_arrive = self.endpoint and self.endpoint.active and not self.capture.stopped_at
        return self.missed + self._count(DeliveryStatus.RETRYING, ~_is_here(Delivery)) if can_arrive else 0

    @property
    def uncaptured_types(self) -> list[str]:
        """Those that the app subscribes to, and this capture does not."""
        if self.endpoint is None or self.endpoint.event_types is None:
            return []
        wanted = endpoints.subscribed_types(self.capture.connection)
        return [name for name in wanted if name not in self.endpoint.event_types]

    @property
    def suspensions(self) -> list[Suspension]:
        """One that began after capture was turned off lost nothing more."""
        stopped_at = self.capture.stopped_at
        found = suspensions.list_suspensions(self.endpoint) if self.endpoint else []
        return [each for each in found if stopped_at is None or each.began_by <= stopped_at]

    def _count_dead(self, *conditions: sa.ColumnElement[bool]) -> int:
        query = sa.select(sa.func.count(Chain.id)).filter_by(endpoint_id=self.capture.endpoint_id)
        return db.session.scalar(query.where(Chain.state.in_(UNRESOLVED), *conditions)) or 0

    def _count(self, status: DeliveryStatus, *conditions: sa.ColumnElement[bool]) -> int:
        query = sa.select(sa.func.count(Delivery.id)).filter_by(endpoint_id=self.capture.endpoint_id)
        return db.session.scalar(query.where(Delivery.status == status, *conditions)) or 0


def _is_here(model: type[Delivery] | type[Chain]) -> sa.ColumnElement[bool]:
    """An event's aliases are the ids of the deliveries that brought it."""
    keyed = sa.exists().where(
        EventAlias.value == sa.func.lower(model.provider_id), EventAlias.event_id == Event.id
    )
    return keyed.where(unindexed(Event.connection_id) == model.connection_id).correlate(model)
