"""Follows a notice to each target of a URL that has several, such as e-mail addresses or chats."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from dashboard.core.text import clip, one_line

MOST_NAMED = 5


class TargetTracker:
    """Apprise's plugins ask `is_delivered` before each target, and call `mark_delivered` once it has accepted.

    Apprise keeps those answers only during one call. This takes their place, so that a later try skips the
    targets that have the notice.
    """

    def __init__(self, service: Any, reached_before: Collection[str]) -> None:
        self._name = _NAMES.get(str(service.service_name), _masked)
        self._reached_before = reached_before
        self._targets: dict[str, object] = {}
        self._unaccepted: Counter[str] = Counter()  # A notice that is split is offered once for each piece.
        if hasattr(service, "smtp_host"):
            _give_each_address_its_own_copy(service)
        if len(service) > 1:
            service.is_delivered, service.mark_delivered = self._is_delivered, self._mark_delivered

    @property
    def reached(self) -> frozenset[str]:
        """The targets that have the whole notice, from this try or an earlier one."""
        accepted = (key for key in self._targets if self._unaccepted[key] <= 0)
        return frozenset([*self._reached_before, *accepted])

    @property
    def missed_names(self) -> list[str]:
        """Of the targets that were tried in vain, as far as it is safe to show them."""
        names = (self._name(target) for key, target in self._targets.items() if self._unaccepted[key] > 0)
        return sorted({clip(one_line(name), 100) for name in names if name})[:MOST_NAMED]

    def _is_delivered(self, target: object, per_message: bool = False) -> bool:
        key = repr(target)
        if key in self._reached_before:
            return True
        # Apprise also asks about icons, and about each piece as a whole, with a bare marker.
        if not per_message and type(target) is not object:
            self._targets[key] = target
            self._unaccepted[key] += 1
        return False

    def _mark_delivered(self, target: object, per_message: bool = False) -> None:
        self._unaccepted[repr(target)] -= 1


def _give_each_address_its_own_copy(service: Any) -> None:
    """Apprise adds `cc` and `bcc` to every message, and fails a whole message for one refused address."""
    addresses = {address: name for name, address in service.targets}
    addresses |= {address: False for address in sorted(service.cc | service.bcc) if address not in addresses}
    service.targets = [(name, address) for address, name in addresses.items()]
    service.cc, service.bcc = set(), set()


def _slack_channel(target: object) -> str | None:
    match target:
        case ("message", str(channel)):
            return channel
    return None


def _telegram_chat(target: object) -> str | None:
    match target:
        case (chat, _topic):
            return str(chat)
    return None


def _masked(target: object) -> str | None:
    """Only its end, since a topic or a device's token may be all that it takes to read or send."""
    return f"…{target[-min(4, len(target) // 3) :]}" if isinstance(target, str) and len(target) >= 3 else None


_NAMES: dict[str, Callable[[object], str | None]] = {
    "E-Mail": str,
    "Slack": _slack_channel,
    "Telegram": _telegram_chat,
}
"""By Apprise's name for the service: how to name a target that is no secret."""
