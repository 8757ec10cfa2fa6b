"""Where Ishtaran's payloads and resources keep their business id, amount, asset and reason."""

from collections.abc import Mapping, Sequence

from dashboard.providers.facts import checked_facts
from dashboard.providers.payloads import PayloadField
from dashboard.providers.values import PayloadFacts

ID_FIELDS = {
    "transaction": "TransactionId",
    "payment_intent": "PaymentIntentId",
    "deposit": "DepositId",
    "deposit.address_generated": "PaymentIntentId",
    "settlement": "SettlementId",
    "refund": "RefundId",
    "withdrawal": "WithdrawalId",
    "withdrawal_destination": "WithdrawalDestinationId",
}
"""By event type, or else by its family."""


def of_event(event_type: str, fields: Sequence[PayloadField]) -> PayloadFacts:
    values = _given(fields)
    id_field = ID_FIELDS.get(event_type) or ID_FIELDS.get(event_type.partition(".")[0])
    if id_field is None:  # The type is new, or not known yet. A payload that names one thing is about that.
        named = values.keys() & ID_FIELDS.values()
        id_field = named.pop() if len(named) == 1 else ""
    return checked_facts(
        resource_id=values.get(id_field, "").lower(),
        amount=values.get("GrossAmount") or values.get("Amount"),
        asset_reference=values.get("AssetNetworkId", "").lower(),
        reason=values.get("Reason"),
    )


def of_resource(resource_id: str, fields: Sequence[PayloadField]) -> PayloadFacts:
    values = _given(fields)
    return checked_facts(
        resource_id=resource_id.lower(),
        amount=values.get("grossAmount") or values.get("amount"),
        asset_reference=values.get("assetNetworkId", "").lower(),
        reason=values.get("reason"),
    )


def _given(fields: Sequence[PayloadField]) -> Mapping[str, str]:
    return {path: value for path, value in fields if value != "null"}
