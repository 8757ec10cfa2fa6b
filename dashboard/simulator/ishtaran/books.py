"""Keeps every story, and finds one by the id of any of its resources."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from random import Random

from dashboard.simulator.formats import new_uuid
from dashboard.simulator.ishtaran.assets import SYMBOLS
from dashboard.simulator.ishtaran.stories import Event, Story

RESOURCE_IDS = ("TransactionId", "PaymentIntentId", "DepositId", "SettlementId", "RefundId", "WithdrawalId")
ACCOUNT_WIDE_IDS = (
    "OrganizationId",
    "ApplicationId",
    "EnvironmentId",
    "PricingPolicyId",
    "PlatformRevenueAccountId",
    "ActorMemberId",
)


class Books:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._shared_ids = {name: new_uuid(rng) for name in ACCOUNT_WIDE_IDS}
        self._asset_rng = Random(new_uuid(rng))
        self._stories: dict[tuple[str, str], Story] = {}
        self.organization_id = self._shared_ids["OrganizationId"]

    def find(self, id_name: str, resource_id: str) -> Story | None:
        return self._stories.get((id_name, resource_id.lower()))

    def begin(self, at: datetime) -> Story:
        story = Story(
            self._rng, at, self._shared_ids | {"AssetNetworkId": self._asset_rng.choice(list(SYMBOLS))}
        )
        self._index(story)
        return story

    def tell(self, story: Story, event_type: str, at: datetime) -> Event:
        story.events.append(Event(event_type, story, at, {}))
        return story.events[-1]

    def record(self, event_type: str, at: datetime, overrides: Mapping[str, object]) -> Event:
        """An event that continues the story of a known id in `overrides`, or begins a new one."""
        ids = {
            name: value for name, value in overrides.items() if name.endswith("Id") and isinstance(value, str)
        }
        known = (self.find(name, value) for name, value in ids.items())
        story = next(filter(None, known), None) or self.begin(at)
        story.ids |= ids
        self._index(story)
        amounts = {name: Decimal(str(value)) for name, value in overrides.items() if name.endswith("Amount")}
        story.amount = amounts.get("Amount", amounts.get("GrossAmount", story.amount))
        event = self.tell(story, event_type, at)
        # Fixed now, since a later event may change the story's ids or amount.
        event.overrides = {**event.payload, **overrides, **amounts}
        return event

    def _index(self, story: Story) -> None:
        for name in RESOURCE_IDS:
            self._stories[name, story.id(name).lower()] = story
