"""Failures at an endpoint that share a cause."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from dashboard.mirror.deliveries import causes
from dashboard.mirror.deliveries.models import (
    Delivery,
    Tally,
)
from dashboard.mirror.endpoints.models import Endpoint

CUTOVER_SPAN = timedelta(hours=24)


@dataclass
class Failure:
    """A failed attempt, or several with one cause."""

    endpoint: Endpoint
    key: str
    """The cause's."""
    example: str
    first_at: datetime
    """When the oldest of the events happened."""
    last_at: datetime
    """When an attempt last failed this way."""
    attempts: int = 0

    @property
    def after_rotation(self) -> bool:
        rotated_at = self.endpoint.secret_set_at
        return rotated_at is not None and self.first_at - CUTOVER_SPAN <= rotated_at <= self.last_at

    @property
    def cause(self) -> causes.Cause:
        return causes.describe(self.key, self.example, after_rotation=self.after_rotation)


def tallied_in_row() -> sa.ColumnElement[bool]:
    """The deliveries with the endpoint, status and event type of the tally in the enclosing query."""
    return sa.and_(
        *(getattr(Delivery, name) == getattr(Tally, name) for name in ("endpoint_id", "status", "event_type"))
    )
