"""Closes, with a reason, a delivery whose outcome the provider will not tell. Nothing here reaches the provider."""

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.errors import UserError
from dashboard.core.seen import UNSEEN, Seen
from dashboard.mirror.deliveries import dismissals, store
from dashboard.mirror.deliveries.models import Delivery, DeliveryDismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import absences
from dashboard.providers.values import DeliveryStatus


def dismiss(delivery: Delivery, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    """A dropped delivery stops counting as retrying: its status becomes unknown."""
    reason = dismissals.read_reason(reason)
    lock(Endpoint, delivery.endpoint_id)
    if delivery.dismissal:
        raise UserError(f"{delivery.dismissal.actor} has already dismissed this delivery.")
    seen.require("The delivery", digest=str(delivery.digest))
    if not delivery.in_doubt:
        raise UserError("Not dismissed. The provider says what became of this delivery.")
    delivery.dismissal = DeliveryDismissal(status=delivery.status, actor=actor, reason=reason, at=clock.now())
    store.set_status(delivery, DeliveryStatus.UNKNOWN)
    _finish(delivery, actor, "delivery.dismiss", reason)


def undo(delivery: Delivery, actor: str, seen: Seen = UNSEEN) -> None:
    lock(Endpoint, delivery.endpoint_id)
    if delivery.dismissal is None:
        raise UserError("This delivery is not dismissed, so there is nothing to undo.")
    seen.require("The dismissal", at=delivery.dismissal.at, reason=delivery.dismissal.reason)
    status, delivery.dismissal = delivery.dismissal.status, None
    store.set_status(delivery, status)
    _finish(delivery, actor, "delivery.undo_dismiss")


def _finish(delivery: Delivery, actor: str, action: str, detail: str = "") -> None:
    audit.record(actor, action, delivery.provider_id, detail=detail, connection_id=delivery.connection_id)
    absences.recount(delivery.endpoint)
    db.session.commit()
