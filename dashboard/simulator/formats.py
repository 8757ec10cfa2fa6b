"""Ids, timestamps and JSON as the providers write them."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from random import Random


def new_uuid(rng: Random) -> str:
    # Three times as fast as uuid.UUID, which shows when planting a million rows.
    digits = new_hex(rng, 32)
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def new_hex(rng: Random, length: int) -> str:
    return f"{rng.getrandbits(length * 4):0{length}x}"


def dotnet_time(moment: datetime, zone: str = "+00:00") -> str:
    """Up to seven fraction digits, with trailing zeros dropped."""
    text = moment.astimezone(UTC).isoformat(timespec="microseconds")[:26]
    # The seventh digit stays under 5, so rounding and truncating both give `moment` back.
    return f"{text}{moment.microsecond % 5}".rstrip("0").rstrip(".") + zone


def to_json(value: object) -> str:
    """Compact JSON in which a Decimal is a number with all its digits."""
    match value:
        case Decimal():
            return f"{value:f}"
        case datetime():
            return f'"{dotnet_time(value)}"'
        case dict():
            return "{" + ",".join(f"{json.dumps(key)}:{to_json(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(to_json, value)) + "]"
        case _:
            return json.dumps(value)
