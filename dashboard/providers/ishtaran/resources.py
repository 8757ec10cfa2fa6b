"""The things that Ishtaran's payloads name, and their statuses as its SDK numbers them."""

from collections.abc import Sequence
from typing import NamedTuple

from dashboard.core.i18n import lazy_gettext, lazy_pgettext
from dashboard.providers import payloads
from dashboard.providers.ishtaran import facts
from dashboard.providers.payloads import PayloadField
from dashboard.providers.values import Resource, ResourceState
from dashboard.providers.wire import is_id


class ResourceType(NamedTuple):
    id_field: str
    path: str
    label: str
    statuses: str
    """In the order of their numbers."""


TYPES = {
    "transaction": ResourceType(
        "TransactionId",
        "/v1/transactions",
        lazy_gettext("Transaction"),
        "created awaiting_funds funded reserved settled partially_refunded refunded frozen cancelled"
        " partially_settled",
    ),
    "payment intent": ResourceType(
        "PaymentIntentId",
        "/v1/payment-intents",
        lazy_gettext("Payment intent"),
        "pending partially_paid paid expired cancelled",
    ),
    "deposit": ResourceType(
        "DepositId",
        "/v1/deposits",
        lazy_gettext("Deposit"),
        "detected confirming confirmed under_review reorg_detected rejected",
    ),
    "settlement": ResourceType(
        "SettlementId", "/v1/settlements", lazy_gettext("Settlement"), "pending executing completed failed"
    ),
    "refund": ResourceType(
        "RefundId", "/v1/refunds", lazy_gettext("Refund"), "requested approved executed rejected"
    ),
    "withdrawal": ResourceType(
        "WithdrawalId",
        "/v1/withdrawals",
        lazy_gettext("Withdrawal"),
        "requested validating pending_approval approved rejected broadcasting broadcast_failed confirming"
        " completed cancelled",
    ),
}
STATUS_LABELS = {
    "approved": lazy_gettext("Approved"),
    "awaiting_funds": lazy_gettext("Awaiting funds"),
    "broadcast_failed": lazy_gettext("Broadcast failed"),
    "broadcasting": lazy_gettext("Broadcasting"),
    "cancelled": lazy_pgettext("payment status", "Cancelled"),
    "completed": lazy_gettext("Completed"),
    "confirmed": lazy_pgettext("payment status", "Confirmed"),
    "confirming": lazy_gettext("Confirming"),
    "created": lazy_pgettext("payment status", "Created"),
    "detected": lazy_gettext("Detected"),
    "executed": lazy_gettext("Executed"),
    "executing": lazy_gettext("Executing"),
    "expired": lazy_pgettext("payment status", "Expired"),
    "failed": lazy_pgettext("payment status", "Failed"),
    "frozen": lazy_gettext("Frozen"),
    "funded": lazy_gettext("Funded"),
    "paid": lazy_gettext("Paid"),
    "partially_paid": lazy_gettext("Partially paid"),
    "partially_refunded": lazy_gettext("Partially refunded"),
    "partially_settled": lazy_gettext("Partially settled"),
    "pending": lazy_pgettext("payment status", "Pending"),
    "pending_approval": lazy_gettext("Pending approval"),
    "refunded": lazy_gettext("Refunded"),
    "rejected": lazy_gettext("Rejected"),
    "reorg_detected": lazy_gettext("Reorg detected"),
    "requested": lazy_gettext("Requested"),
    "reserved": lazy_gettext("Reserved"),
    "settled": lazy_gettext("Settled"),
    "under_review": lazy_gettext("Under review"),
    "validating": lazy_gettext("Validating"),
}
WITH_ASSET = ("withdrawal", "transaction", "payment intent")
"""The kinds that are documented to name their asset. Each of the others names one of these."""
_KINDS = {each.id_field: kind for kind, each in TYPES.items()}


def named_by(fields: Sequence[PayloadField]) -> list[Resource]:
    named = ((_KINDS[path], value) for path, value in fields if path in _KINDS and is_id(value))
    return [Resource(kind, id, TYPES[kind].label) for kind, id in dict.fromkeys(named) if id != "null"]


def with_id(resource_id: str) -> list[Resource]:
    return [Resource(kind, resource_id, each.label) for kind, each in TYPES.items()]


def nearest_to_asset(resources: Sequence[Resource]) -> Resource | None:
    return min(resources, key=lambda each: each.kind not in WITH_ASSET, default=None)


def path_of(resource: Resource) -> str:
    return f"{TYPES[resource.kind].path}/{resource.id}"


def state_of(resource: Resource, body: bytes) -> ResourceState:
    names = {str(number): name for number, name in enumerate(TYPES[resource.kind].statuses.split())}
    status = names.get(payloads.top_level(body).get("status", ""))
    fields = payloads.fields(body)
    # A resource spells in camelCase what a payload spells in PascalCase.
    named = named_by([PayloadField(path[:1].upper() + path[1:], value) for path, value in fields])
    return ResourceState(
        status=status,
        label=STATUS_LABELS[status] if status else None,
        body=body,
        facts=facts.of_resource(resource.id, fields),
        related=[each for each in named if each.kind != resource.kind],
    )
