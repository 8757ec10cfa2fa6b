"""Searches dead letters by an id in their payloads."""

from functools import cached_property

import sqlalchemy as sa

from dashboard.mirror.deliveries.filters import Filter
from dashboard.mirror.deliveries.lookup import in_its_chain
from dashboard.mirror.deliveries.models import Chain, Delivery
from dashboard.mirror.events import search_keys, searching
from dashboard.mirror.events.matching.models import DeliveryMatch
from dashboard.mirror.events.matching.queries import could_carry
from dashboard.mirror.events.matching.values import MatchStatus


class PayloadFilter(Filter):
    """The filter of a caller who may read payloads."""

    reads_payloads = True

    @cached_property
    def found_in_payloads(self) -> sa.ColumnElement[bool] | None:
        """A mere candidate is not listed. The rows of a group are, since one of them is the event's own."""
        if not self.text or not self.is_for_dead_letters or self.found_by_id:
            return None
        if not (ids := searching.completed(searching.spellings(self.text))):
            return None
        holders = search_keys.holders(ids)
        known = Delivery.lost_event_id.is_not(None) | DeliveryMatch.status.in_(
            [MatchStatus.UNIQUE, MatchStatus.GROUP]
        )
        carriers = (
            sa.select(Chain.id)
            .select_from(Delivery)
            .join(Chain, in_its_chain(Delivery))
            .outerjoin(DeliveryMatch, DeliveryMatch.delivery_id == Delivery.id)
            .where(Delivery.id.in_(sa.select(could_carry(holders).subquery())), known)
        )
        return Chain.id.in_(carriers.correlate(None))
