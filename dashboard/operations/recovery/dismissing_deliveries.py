"""Closes, with a reason, a delivery whose outcome the provider will not tell. Nothing here reaches the provider."""

from dashboard.audit import actions as audit
from dashboard.core import clock
from dashboard.core.database import lock
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message, verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.deliveries import dismissals, store
from dashboard.mirror.deliveries.models import Delivery, DeliveryDismissal
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.sync import absences
from dashboard.providers.values import DeliveryStatus


@transaction()
def dismiss(delivery: Delivery, reason: str, actor: str, seen: Seen = UNSEEN) -> None:
    """Dismiss it. Its status becomes unknown, so that a dropped delivery stops counting as retrying."""
    reason = dismissals.read_reason(reason)
    lock(Endpoint, delivery.endpoint_id)
    if delivery.dismissal:
        raise UserError(_("%(actor)s has already dismissed this delivery.", actor=delivery.dismissal.actor))
    seen.require(_("This delivery"), digest=str(delivery.digest))
    if not delivery.in_doubt:
        raise UserError(_("Not dismissed. The provider says what happened to this delivery."))
    delivery.dismissal = DeliveryDismissal(status=delivery.status, actor=actor, reason=reason, at=clock.now())
    store.set_status(delivery, DeliveryStatus.UNKNOWN)
    _record(delivery, actor, "delivery.dismiss", verbatim(reason))


@transaction()
def undo(delivery: Delivery, actor: str, seen: Seen = UNSEEN) -> None:
    lock(Endpoint, delivery.endpoint_id)
    if delivery.dismissal is None:
        raise UserError(_("This delivery is not dismissed, so there is nothing to undo."))
    seen.require(_("The dismissal"), at=delivery.dismissal.at, reason=delivery.dismissal.reason)
    status, delivery.dismissal = delivery.dismissal.status, None
    store.set_status(delivery, status)
    _record(delivery, actor, "delivery.undo_dismiss")


def _record(delivery: Delivery, actor: str, action: str, reason: Message | None = None) -> None:
    audit.record(actor, action, delivery.provider_id, detail=reason, connection_id=delivery.connection_id)
    absences.recount(delivery.endpoint)
