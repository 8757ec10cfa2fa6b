"""The causes of failed deliveries, with their labels and remedies. Each provider reads its own error texts."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from hashlib import blake2b
from http import HTTPStatus
from itertools import combinations

from babel import Locale

from dashboard.core.i18n import _, lazy_gettext, locale, search_language, speaking
from dashboard.core.text import clip, one_line
from dashboard.providers.delivery_errors import NetworkFailure
from dashboard.providers.profile import Profile

NO_ERROR = "none"
UNRECOGNISED = "other-"
TIME_OUTS = (NetworkFailure.TIMEOUT.value, NetworkFailure.DROPPED.value, "http-408", "http-504", "http-524")
"""The receiver had the request, and its own answer never came, so it may have done the work."""


class Certainty(StrEnum):
    """The cause of a lost event: where in a suspension it fell. Only `DURING` is sure to have been missed."""

    BEFORE = "before_suspension"
    AT_START = "uncertain_start"
    DURING = "while_suspended"
    AT_END = "uncertain_end"


LOST = frozenset(Certainty)

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_STATUSES = {f"http-{status}": status for status in range(300, 600)}
_VARIABLE = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[\w-]*\d[\w:.+/-]*(?<![.:])", re.I)
"""Any UUID, such as a receiver's request id, and any word with a digit."""
_MASK_RUN = re.compile(r"#(?:[\s,]*#)+")

_LABELS = {
    NetworkFailure.TIMEOUT: lazy_gettext("Time-out"),
    NetworkFailure.DNS: lazy_gettext("DNS failure"),
    NetworkFailure.TLS: lazy_gettext("TLS failure"),
    NetworkFailure.REFUSED: lazy_gettext("Connection refused"),
    NetworkFailure.DROPPED: lazy_gettext("Connection cut off"),
    NO_ERROR: lazy_gettext("No error given"),
    Certainty.BEFORE: lazy_gettext("May have failed before a suspension"),
    Certainty.AT_START: lazy_gettext("Uncertain: at the start of a suspension"),
    Certainty.DURING: lazy_gettext("Discarded during a suspension"),
    Certainty.AT_END: lazy_gettext("Uncertain: at the end of a suspension"),
}
_TOO_SLOW = lazy_gettext(
    "The receiver is slow or overloaded. It may still have processed the event, so check before redelivering."
)
_BETWEEN_CHECKS = lazy_gettext(
    "The endpoint’s status changed between two checks, so your app may have received the event. A replay"
    " is safe if your app skips the event ids that it already has."
)
_REMEDIES = {
    Certainty.BEFORE: lazy_gettext(
        "Failed deliveries led to the suspension, and the provider does not say which."
        " A replay is safe if your app skips the event ids that it already has."
    ),
    Certainty.AT_START: _BETWEEN_CHECKS,
    Certainty.DURING: lazy_gettext("Fix the receiver, reactivate the endpoint, and then replay."),
    Certainty.AT_END: _BETWEEN_CHECKS,
    NetworkFailure.TIMEOUT: _TOO_SLOW,
    NetworkFailure.DNS: lazy_gettext(
        "The host name does not resolve. Check its DNS record, and the domain’s renewal."
    ),
    NetworkFailure.TLS: lazy_gettext("Check the certificate’s expiry, its chain and its host name."),
    NetworkFailure.REFUSED: lazy_gettext(
        "Nothing is listening. Check that the receiver is running, and check the firewall."
    ),
    NetworkFailure.DROPPED: lazy_gettext(
        "The receiver, or its proxy, closed the connection with no reply. Look for a crash or a restart."
        " It may still have processed the event, so check before redelivering."
    ),
    NO_ERROR: lazy_gettext("The provider gave no reason. Look in the receiver’s logs."),
    "http-401": lazy_gettext("The receiver rejects the signature. Check its signing secret and its clock."),
    "http-403": lazy_gettext(
        "Check the signing secret, and any firewall or allow-list in front of the receiver."
    ),
    "http-404": lazy_gettext("The receiver has no such path. Check its routes, and the last deploy."),
    "http-405": lazy_gettext("The receiver does not accept POST at that path."),
    "http-413": lazy_gettext("The receiver, or a proxy, refuses a body of this size."),
    "http-429": lazy_gettext(
        "The receiver is limiting requests. Raise its limit, and redeliver at a slow pace."
    ),
    "http-500": lazy_gettext("The receiver’s handler is failing. Look in its logs for these event types."),
    "http-504": _TOO_SLOW,
}
_REMEDIES_BY_FIRST_DIGIT = {
    3: lazy_gettext("Redirects are not followed. Serve the registered address directly."),
    4: lazy_gettext("The receiver rejects the request. Look in its logs for what it cannot accept."),
    5: lazy_gettext("The receiver is down, or its proxy cannot reach it."),
}
RECOGNISED = frozenset(map(str, [*_LABELS, *_STATUSES]))


@dataclass(frozen=True)
class Cause:
    """Why deliveries failed. It holds only facts, so it can be a message's parameter."""

    key: str
    example: str = ""
    """The masked text of an error that is not recognised."""
    after_rotation: bool = False

    @property
    def label(self) -> str:
        if status := _STATUSES.get(self.key):
            return f"HTTP {status} {_PHRASES.get(status, '')}".strip()
        return str(_LABELS.get(self.key, self.example))

    @property
    def remedy(self) -> str:
        if self.after_rotation:
            return _("The secret had just been rotated. Deploy the new one to the receiver.")
        if self.key in _REMEDIES:
            return str(_REMEDIES[self.key])
        if status := _STATUSES.get(self.key):
            return str(_REMEDIES_BY_FIRST_DIGIT[status // 100])
        return _("Hookwatch does not recognise this error. Look in the receiver’s logs.")


def classify(error: str, profile: Profile) -> str:
    """The key of an error's cause. Texts that the provider does not recognise are grouped by their wording."""
    failure = profile.read_error(error)
    key = f"http-{failure}" if isinstance(failure, int) else str(failure)
    return key if key in RECOGNISED else _key_by_wording(error)


def describe(key: str, example: str = "", *, after_rotation: bool = False) -> Cause:
    """The cause with this key. A rotation explains only the statuses that a wrong signature gets."""
    return Cause(
        key,
        example="" if key in RECOGNISED else mask(example),
        after_rotation=after_rotation and _STATUSES.get(key) in (400, 401, 403),
    )


def mask(error: str) -> str:
    """The text with its ids, numbers and times as "#"."""
    return clip(_MASK_RUN.sub("#", _VARIABLE.sub("#", " ".join(one_line(error).split()))), 160)


def labelled(text: str) -> list[str]:
    """The causes whose labels hold these whole words, whatever their case, spaces and hyphens."""
    if "#" in text:
        return [_key_by_wording(text)]
    with speaking(search_language.get()):
        return _keys_by_words(locale()).get(re.sub(r"[\s-]", "", text.casefold()), [])


@cache
def _keys_by_words(language: Locale) -> dict[str, list[str]]:
    """Each run of words in a label, joined up. "No error given" counts only whole, or "error" would find it."""
    keys: defaultdict[str, list[str]] = defaultdict(list)
    for key in sorted(RECOGNISED):
        words = re.split("[ -]", Cause(key).label.casefold())
        runs = [(0, len(words))] if key == NO_ERROR else combinations(range(len(words) + 1), 2)
        for start, end in runs:
            keys["".join(words[start:end])].append(key)
    return dict(keys)


def _key_by_wording(error: str) -> str:
    wording = mask(error.casefold().strip()).casefold()
    return UNRECOGNISED + blake2b(wording.encode(), digest_size=6).hexdigest()
