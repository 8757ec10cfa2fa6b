"""Turns the fields that a provider has picked from a payload into facts. A value of the wrong form is left out."""

import re
from decimal import Decimal

from dashboard.core.text import clip, one_line
from dashboard.providers.values import PayloadFacts
from dashboard.providers.wire import is_id

MAX_REASON = 500
_NUMBER = re.compile(r"-?[0-9]{1,80}(\.[0-9]{1,80})?([eE][-+]?[0-9]{1,2})?")
"""Bounded, since a sum keeps every digit."""


def checked_facts(
    resource_id: str | None, amount: str | None, asset_reference: str | None, reason: str | None
) -> PayloadFacts:
    return PayloadFacts(
        resource_id=resource_id if resource_id and is_id(resource_id) else None,
        amount=Decimal(amount) if amount and _NUMBER.fullmatch(amount) else None,
        asset_reference=asset_reference if asset_reference and is_id(asset_reference) else None,
        reason=clip(one_line(reason or ""), MAX_REASON) or None,
    )
