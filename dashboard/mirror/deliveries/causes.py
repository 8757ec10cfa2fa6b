"""Sorts error texts into causes. The wording is not documented, and may be Portuguese."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from http import HTTPStatus
from itertools import combinations

from dashboard.core.text import clip, one_line
from dashboard.providers.ishtaran.profile import PROFILE as _OLD
from dashboard.providers.profile import Profile

NO_ERROR = "none"
UNRECOGNISED = "other-"
TIME_OUTS = ("timeout", "http-408", "http-504", "http-524")

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_VARIABLE = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[\w-]*\d[\w:.+/-]*(?<![.:])", re.I)
_MASK_RUN = re.compile(r"#(?:[\s,]*#)+")

_WORDING = {
    "timeout": (
        "Time-out",
        "The receiver is slow or overloaded. It may have done the work all the same, so check before redelivering.",
    ),
    "dns": ("DNS failure", "The host name does not resolve. Check its DNS record, and the domain’s renewal."),
    "tls": ("TLS failure", "Check the certificate’s expiry, its chain and its host name."),
    "refused": (
        "Connection refused",
        "Nothing is listening. Check that the receiver runs, and the firewall.",
    ),
    NO_ERROR: ("No error given", "The provider gave no reason. Look in the receiver’s logs."),
}
RECOGNISED = (*_WORDING, *(f"http-{status}" for status in range(300, 600)))
_STATUS_REMEDIES = {
    401: "The receiver rejects the signature. Check its signing secret and its clock.",
    403: "Check the signing secret, and any firewall or allow-list in front of the receiver.",
    404: "The receiver has no such path. Check its routes, and the last deploy.",
    405: "The receiver does not accept POST at that path.",
    413: "The receiver, or a proxy, refuses a body of this size.",
    429: "The receiver is limiting requests. Raise its limit, and redeliver at a slow pace.",
    500: "The receiver’s handler is failing. Look in its logs for these event types.",
    504: _WORDING["timeout"][1],
}
_CLASS_REMEDIES = {
    3: "Redirects are not followed. Serve the registered address directly.",
    4: "The receiver rejects the request. Look in its logs for what it cannot accept.",
    5: "The receiver is down, or its proxy cannot reach it.",
}


@dataclass(frozen=True)
class Cause:
    key: str
    label: str
    remedy: str


def classify(error: str, profile: Profile = _OLD) -> str:
    """The key of an error's cause. Texts that the provider does not recognise are grouped by their wording."""
    failure = profile.read_error(error)
    key = f"http-{failure}" if isinstance(failure, int) else str(failure)
    return key if key in RECOGNISED else _key_by_wording(error)


def mask(error: str) -> str:
    """The text with its ids, numbers and times as "#"."""
    return clip(_MASK_RUN.sub("#", _VARIABLE.sub("#", " ".join(one_line(error).split()))), 160)


def describe(key: str, example: str = "", *, after_rotation: bool = False) -> Cause:
    if not key.startswith("http-"):
        unrecognised = (
            mask(example),
            "Hookwatch does not recognise this error. Look in the receiver’s logs.",
        )
        return Cause(key, *_WORDING.get(key, unrecognised))
    status = int(key.removeprefix("http-"))
    remedy = _STATUS_REMEDIES.get(status, _CLASS_REMEDIES[status // 100])
    if after_rotation and status in (400, 401, 403):
        remedy = "The secret had just been rotated. Deploy the new one to the receiver."
    return Cause(key, f"HTTP {status} {_PHRASES.get(status, '')}".strip(), remedy)


def labelled(text: str) -> list[str]:
    """The causes whose labels hold these whole words, whatever their case, spaces and hyphens."""
    if "#" in text:
        return [_key_by_wording(text)]
    return _keys_by_words().get(re.sub(r"[\s-]", "", text.casefold()), [])


@cache
def _keys_by_words() -> dict[str, list[str]]:
    """Each run of words in a label, joined up. "No error given" counts only whole, or "error" would find it."""
    keys: defaultdict[str, list[str]] = defaultdict(list)
    for key in RECOGNISED:
        words = re.split("[ -]", describe(key).label.casefold())
        runs = [(0, len(words))] if key == NO_ERROR else combinations(range(len(words) + 1), 2)
        for start, end in runs:
            keys["".join(words[start:end])].append(key)
    return dict(keys)


def _key_by_wording(error: str) -> str:
    return (
        UNRECOGNISED + blake2b(mask(error.casefold().strip()).casefold().encode(), digest_size=6).hexdigest()
    )
