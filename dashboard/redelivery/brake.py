"""When a job must stop itself."""

WINDOW = 20
"""At most this many redeliveries are out with no first outcome seen."""
MEMORY = 20
TOLERANCE = 5
"""This many failures among an endpoint's last `MEMORY` outcomes trip the brake.

A receiver that dies therefore gets fewer than `TOLERANCE + WINDOW` more.
"""


def remember(recent: str, delivered: bool) -> str:
    return (recent + ("+" if delivered else "-"))[-MEMORY:]


def failures(recent: str) -> int:
    return recent.count("-")


def tripped(recent: str) -> bool:
    return failures(recent) >= TOLERANCE
