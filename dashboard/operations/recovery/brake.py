"""When a job must stop itself."""

from enum import StrEnum

WINDOW = 20
"""At most this many redeliveries are out with no first outcome seen."""
MEMORY = 20
TOLERANCE = 5
"""This many failures among an endpoint's last `MEMORY` outcomes trip the brake.

A receiver that dies therefore gets fewer than `TOLERANCE + WINDOW` more.
"""


class Mark(StrEnum):
    """A redelivery's first outcome."""

    DELIVERED = "+"
    RECEIVER_FAILED = "-"
    PROVIDER_FAILED = "?"
    """The call was refused, or its reply was lost."""


def remember(recent: str, mark: Mark) -> str:
    return (recent + mark)[-MEMORY:]


def tripped(recent: str, *, minding_receiver: bool) -> bool:
    """A person can turn the brake off for a failing receiver, but not for a failing provider."""
    at_receiver = recent.count(Mark.RECEIVER_FAILED) if minding_receiver else 0
    return at_receiver + recent.count(Mark.PROVIDER_FAILED) >= TOLERANCE
