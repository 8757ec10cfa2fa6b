"""When a job must stop itself."""

from enum import StrEnum

WINDOW = 20
"""At most this many items are out with no first outcome seen."""
MEMORY = 20
TOLERANCE = 5
"""This many failures among an endpoint's last `MEMORY` outcomes trip the brake.

A receiver that dies therefore gets fewer than `TOLERANCE + WINDOW` more.
"""


class FirstOutcome(StrEnum):
    """What first became of an item that was sent. The values are how `JobEndpoint.recent` stores it."""

    DELIVERED = "+"
    RECEIVER_FAILED = "-"
    CALL_FAILED = "?"
    """The call was refused, or its reply was lost."""


def remember(recent: str, outcome: FirstOutcome) -> str:
    return (recent + outcome)[-MEMORY:]


def tripped(recent: str, *, minding_receiver: bool) -> bool:
    """Whether too many have failed. A person can turn the brake off for a receiver, but not for failing calls."""
    at_receiver = recent.count(FirstOutcome.RECEIVER_FAILED) if minding_receiver else 0
    return at_receiver + recent.count(FirstOutcome.CALL_FAILED) >= TOLERANCE
