"""What a list of one event type proves to a job that is about to redeliver."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Protocol

import sqlalchemy as sa

from dashboard.core.database import EPOCH, db
from dashboard.mirror.deliveries.models import Absence, Delivery
from dashboard.mirror.sync.comparison import Comparison
from dashboard.providers.values import DeliveryStatus, Unreadable


class HasCreationTime(Protocol):
    @property
    def created_at(self) -> datetime: ...


@dataclass(frozen=True)
class Listing:
    unreadable: list[Unreadable]
    lacking: dict[str, datetime]
    """The known rows that the list lacks: when each was created, by its provider id."""

    def vouches_for(self, delivery: HasCreationTime) -> bool:
        """Whether a redelivery of it would be in the list. Not if the list lacks it, or any newer row."""
        return self.vouches_from(delivery.created_at)

    def vouches_from(self, moment: datetime) -> bool:
        """Whether it has every known row that was created then or later."""
        return self._newest_lacking is None or moment > self._newest_lacking

    @cached_property
    def _newest_lacking(self) -> datetime | None:
        return max(self.lacking.values(), default=None)


def lacking(comparison: Comparison, event_type: str) -> dict[str, datetime]:
    """Of a list that was read to its end."""
    # Naming every status lets the index by facets go straight to the event type.
    of_type = (Delivery.status.in_(list(DeliveryStatus)), Delivery.event_type == event_type)
    rows = sa.select(Delivery.id, Delivery.provider_id, Delivery.created_at)
    found, newest_listed = {}, EPOCH
    for key, provider_id, created_at in comparison.stream(rows.where(*of_type)):
        if comparison.has(key):
            newest_listed = max(newest_listed, created_at)
        else:
            found[provider_id] = created_at
    # A provider may cut its list first and filter it afterwards. Then only rows of other types show the cut.
    beyond = rows.where(
        *comparison.known,
        Delivery.absence.in_([Absence.MISSING, Absence.ACCEPTED]),
        Delivery.event_type != event_type,
        Delivery.created_at >= newest_listed,
        ~Delivery.gone,
    )
    if newest := db.session.execute(beyond.order_by(Delivery.created_at.desc()).limit(1)).first():
        found[newest.provider_id] = newest.created_at
    return found
