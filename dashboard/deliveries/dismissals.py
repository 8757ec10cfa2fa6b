"""Closes, with a reason, a delivery whose outcome the provider will not tell. Nothing here reaches the provider."""

from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import among, db, lock
from dashboard.core.errors import BadInput, Refusal
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.text import one_line
from dashboard.deliveries import store
from dashboard.deliveries.models import Delivery, DeliveryDismissal
from dashboard.endpoints.models import Endpoint
from dashboard.providers.values import UNFINISHED, DeliveryStatus

MAX_REASON = 500
DROPPED = Delivery.status.in_(UNFINISHED) & Delivery.gone
UNKNOWN = (Delivery.status == DeliveryStatus.UNKNOWN) & ~Delivery.dismissal.has()


def dismiss(delivery: Delivery, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    """A dropped delivery stops counting as retrying: its status becomes unknown. The caller commits."""
    reason = read_reason(reason)
    lock(Endpoint, delivery.endpoint_id)
    if delivery.dismissal:
        raise Refusal(f"{delivery.dismissal.actor} has already dismissed this delivery.")
    seen.require("The delivery", digest=str(delivery.digest))
    if not delivery.in_doubt:
        raise Refusal("Not dismissed. The provider says what became of this delivery.")
    delivery.dismissal = DeliveryDismissal(status=delivery.status, actor=actor, reason=reason, at=clock.now())
    store.set_status(delivery, DeliveryStatus.UNKNOWN)
    _audit(delivery, actor, "delivery.dismiss", reason)


def undo(delivery: Delivery, actor: str, seen: Seen = UNSEEN) -> None:
    """The caller commits."""
    lock(Endpoint, delivery.endpoint_id)
    if delivery.dismissal is None:
        raise Refusal("This delivery is not dismissed, so there is nothing to undo.")
    seen.require("The dismissal", at=delivery.dismissal.at, reason=delivery.dismissal.reason)
    status, delivery.dismissal = delivery.dismissal.status, None
    store.set_status(delivery, status)
    _audit(delivery, actor, "delivery.undo_dismiss")


def counts(endpoints: Collection[Endpoint]) -> Counter[int]:
    """By endpoint."""
    dismissed = Delivery.id.in_(sa.select(DeliveryDismissal.delivery_id))
    query = sa.select(Delivery.endpoint_id, sa.func.count()).where(dismissed).group_by(Delivery.endpoint_id)
    wanted = {each.id for each in endpoints}
    return Counter({key: count for key, count in db.session.execute(query) if key in wanted})


def awaiting(endpoints: Collection[Endpoint], kind: sa.ColumnElement[bool]) -> tuple[Delivery | None, int]:
    """The first of the deliveries that are `DROPPED` or `UNKNOWN`, and how many there are."""
    if not endpoints:
        return None, 0
    query = sa.select(sa.func.min(Delivery.id), sa.func.count())
    first, count = db.session.execute(query.where(among(Delivery.endpoint_id, endpoints), kind)).one()
    return db.session.get(Delivery, first) if count else None, count


def read_reason(typed: str) -> str:
    reason = one_line(typed)
    if not 0 < len(reason) <= MAX_REASON:
        raise BadInput(f"Give a reason, of at most {MAX_REASON} characters.")
    return reason


def _audit(delivery: Delivery, actor: str, action: str, detail: str = "") -> None:
    audit.record(actor, action, delivery.provider_id, detail=detail, connection_id=delivery.connection_id)
