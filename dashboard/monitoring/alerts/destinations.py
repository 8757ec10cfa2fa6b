"""Follows a notice to each destination of a URL that has several, such as e-mail addresses or chats."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from dashboard.core.text import clip, one_line

MOST_NAMED = 5


class DestinationTracker:
    """Apprise's plugins ask `is_delivered` before each destination, and call `mark_delivered` once it has accepted.

    Apprise keeps those answers only during one call. This takes their place, so that a later try skips the
    destinations that have the notice.
    """

    def __init__(self, service: Any, reached_before: Collection[str]) -> None:
        self._name = _NAMES.get(str(service.service_name), _masked)
        self._reached_before = reached_before
        self._destinations: dict[str, object] = {}
        self._unaccepted: Counter[str] = Counter()  # A notice that is split is offered once for each piece.
        if hasattr(service, "smtp_host"):
            _give_each_address_its_own_copy(service)
        if len(service) > 1:
            service.is_delivered, service.mark_delivered = self._is_delivered, self._mark_delivered

    @property
    def reached(self) -> frozenset[str]:
        """The destinations that have the whole notice, from this try or an earlier one."""
        accepted = (key for key in self._destinations if self._unaccepted[key] <= 0)
        return frozenset([*self._reached_before, *accepted])

    @property
    def missed_names(self) -> list[str]:
        """Of the destinations that were tried in vain, as far as it is safe to show them."""
        names = (
            self._name(destination)
            for key, destination in self._destinations.items()
            if self._unaccepted[key] > 0
        )
        return sorted({clip(one_line(name), 100) for name in names if name})[:MOST_NAMED]

    def _is_delivered(self, destination: object, per_message: bool = False) -> bool:
        key = repr(destination)
        if key in self._reached_before:
            return True
        # Apprise also asks about icons, and about each piece as a whole, with a bare marker.
        if not per_message and type(destination) is not object:
            self._destinations[key] = destination
            self._unaccepted[key] += 1
        return False

    def _mark_delivered(self, destination: object, per_message: bool = False) -> None:
        self._unaccepted[repr(destination)] -= 1


def _give_each_address_its_own_copy(service: Any) -> None:
    """Apprise adds `cc` and `bcc` to every message, and fails a whole message for one refused address."""
    addresses = {address: name for name, address in service.targets}
    addresses |= {address: False for address in sorted(service.cc | service.bcc) if address not in addresses}
    service.targets = [(name, address) for address, name in addresses.items()]
    service.cc, service.bcc = set(), set()


def _slack_channel(destination: object) -> str | None:
    match destination:
        case ("message", str(channel)):
            return channel
    return None


def _telegram_chat(destination: object) -> str | None:
    match destination:
        case (chat, _topic):
            return str(chat)
    return None


def _masked(destination: object) -> str | None:
    """Only its end, since a topic or a device's token may be all that it takes to read or send."""
    return (
        f"…{destination[-min(4, len(destination) // 3) :]}"
        if isinstance(destination, str) and len(destination) >= 3
        else None
    )


_NAMES: dict[str, Callable[[object], str | None]] = {
    "E-Mail": str,
    "Slack": _slack_channel,
    "Telegram": _telegram_chat,
}
"""By Apprise's name for the service: how to name a destination that is no secret."""
