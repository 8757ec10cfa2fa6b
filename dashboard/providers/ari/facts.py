"""Reads ARi's `event_object`. Its fields are not documented, so only a field that names itself counts."""

import re
from collections.abc import Sequence

from dashboard.providers.facts import checked_facts
from dashboard.providers.payloads import PayloadField
from dashboard.providers.values import PayloadFacts


def of_event(event_type: str, fields: Sequence[PayloadField]) -> PayloadFacts:
    """The business id is named after a word of the type, as `transfer_id` is for `transfer.failed`, or is `id`."""
    values = {
        field.name: field.value
        for field in fields
        if field.path == f"event_object.{field.name}" and field.value != "null"
    }
    id_fields = [*(f"{word}_id" for word in re.split(r"[._]", event_type)), "id"]
    return checked_facts(
        resource_id=next((values[name] for name in id_fields if name in values), None),
        amount=values.get("amount"),
        asset_reference=values.get("currency", "").upper(),
        reason=values.get("reason"),
    )
