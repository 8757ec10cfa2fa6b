"""The current state of a story's transaction, payment intent, deposit, settlement, refund and withdrawal."""

from collections.abc import Callable

from dashboard.simulator.ishtaran.stories import FEE_PERCENTAGE, INTENT_LIFETIME, Story

Document = dict[str, object]

# The status in which each event leaves a resource, numbered as in the official SDK.
TRANSACTION_STATUS = {
    "payment_intent.created": 1,
    "deposit.confirmed": 2,
    "transaction.funded": 2,
    "transaction.reserved": 3,
    "transaction.unfrozen": 3,
    "settlement.executed": 4,
    "transaction.settled": 4,
    "refund.executed": 6,
    "transaction.refunded": 6,
    "transaction.frozen": 7,
    "transaction.cancelled": 8,
}
INTENT_STATUS = {
    "deposit.confirmed": 2,
    "payment_intent.expired": 3,
    "payment_intent.late_deposit_received": 3,
    "payment_intent.cancelled": 4,
}
DEPOSIT_STATUS = {
    "deposit.detected": 0,
    "deposit.confirming": 1,
    "deposit.confirmed": 2,
    "payment_intent.late_deposit_received": 2,
    "deposit.under_review": 3,
    "deposit.reorg_frozen": 4,
    "deposit.rejected": 5,
}
SETTLEMENT_STATUS = {
    "settlement.fee_applied": 1,
    "settlement.executed": 2,
    "settlement.split_portion_retained": 2,
    "settlement.split_portion_released": 2,
    "transaction.settled": 2,
    "settlement.failed": 3,
}
REFUND_STATUS = {"refund.executed": 2, "transaction.refunded": 2, "refund.rejected": 3}
WITHDRAWAL_STATUS = {
    "withdrawal.requested": 2,
    "withdrawal.approved": 3,
    "withdrawal.rejected": 4,
    "withdrawal.broadcast_failed": 6,
    "withdrawal.failed": 6,
    "withdrawal.broadcast": 7,
    "withdrawal.requires_reconciliation": 7,
    "withdrawal.confirmed": 8,
    "withdrawal.cancelled": 9,
}


def transaction(story: Story) -> Document:
    document = _common(story, TRANSACTION_STATUS, "TransactionId", "ApplicationId", "PayerAccountId")
    return document | {
        "participants": [
            {"accountId": story.id("PayerAccountId"), "role": "buyer", "isPayer": True},
            {"accountId": story.id("AccountId"), "role": "seller", "isPayer": False},
        ],
        "settledAmount": story.amount if document["status"] == 4 else 0,
        "refundedAmount": story.amount if document["status"] == 6 else 0,
    }


def payment_intent(story: Story) -> Document:
    has_deposit = any(event.type in DEPOSIT_STATUS for event in story.events)
    return _common(story, INTENT_STATUS, "PaymentIntentId", "TransactionId") | {
        "expiresAt": story.began + INTENT_LIFETIME,
        "depositAddress": story.id("Address"),
        "deposits": [deposit(story)] if has_deposit else [],
    }


def deposit(story: Story) -> Document:
    status = _status(story, DEPOSIT_STATUS)
    return _common(story, DEPOSIT_STATUS, "DepositId", "PaymentIntentId", "TechnicalReference") | {
        "confirmationCount": {1: 6, 2: 19, 4: 19}.get(status, 0),
        "wasConfirmedBeforeReorg": status == 4,
        "isLate": story.time_of("payment_intent.late_deposit_received") is not None,
    }


def settlement(story: Story) -> Document:
    ids = ("SettlementId", "TransactionId", "ApplicationId", "PlatformRevenueAccountId", "PricingPolicyId")
    document = _common(story, SETTLEMENT_STATUS, *ids)
    return document | {
        "grossAmount": document.pop("amount"),
        "platformFeeAmount": story.fee,
        "distributableAmount": story.amount - story.fee,
        "feePercentageApplied": FEE_PERCENTAGE,
        "splitAllocations": [_allocation(story)],
        "executedAt": story.time_of("settlement.executed"),
    }


def refund(story: Story) -> Document:
    return _common(story, REFUND_STATUS, "RefundId", "TransactionId") | {
        "reason": "Requested by the buyer",
        "executedAt": story.time_of("refund.executed"),
    }


def withdrawal(story: Story) -> Document:
    ids = ("WithdrawalId", "EnvironmentId", "AccountId", "WithdrawalDestinationId")
    status = _status(story, WITHDRAWAL_STATUS)
    return _common(story, WITHDRAWAL_STATUS, *ids) | {
        "estimatedRecipientAmount": story.amount,
        "finalRecipientAmount": story.amount if status == 8 else None,
        "technicalReference": story.id("TechnicalReference") if status in (7, 8) else None,
    }


def _allocation(story: Story) -> Document:
    released_at = story.time_of("settlement.split_portion_released")
    retained = story.time_of("settlement.split_portion_retained") is not None
    return {
        "splitAllocationId": story.id("AllocationId"),
        "participantId": story.id("ParticipantId"),
        "accountId": story.id("AccountId"),
        "amount": story.amount - story.fee,
        "status": 2 if released_at else int(retained),
        "retentionReason": 1 if retained else None,
        "releasedAt": released_at,
    }


def _common(story: Story, statuses: dict[str, int], *id_names: str) -> Document:
    ids = {camel_case(name): story.id(name) for name in (*id_names, "OrganizationId", "AssetNetworkId")}
    return {**ids, "amount": story.amount, "status": _status(story, statuses), "createdAt": story.began}


def _status(story: Story, statuses: dict[str, int]) -> int:
    return next((statuses[event.type] for event in reversed(story.events) if event.type in statuses), 0)


def camel_case(name: str) -> str:
    return name[0].lower() + name[1:]


RESOURCES: dict[str, tuple[str, Callable[[Story], Document]]] = {
    "transactions": ("TransactionId", transaction),
    "payment-intents": ("PaymentIntentId", payment_intent),
    "deposits": ("DepositId", deposit),
    "settlements": ("SettlementId", settlement),
    "refunds": ("RefundId", refund),
    "withdrawals": ("WithdrawalId", withdrawal),
}
