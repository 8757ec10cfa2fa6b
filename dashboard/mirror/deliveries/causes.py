"""Sorts error texts into causes. The wording is not documented, and may be Portuguese."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from http import HTTPStatus
from itertools import combinations

from dashboard.core.text import clip, one_line

NO_ERROR = "none"
UNRECOGNISED = "other-"
TIME_OUTS = ("timeout", "http-408", "http-504", "http-524")

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_BY_PHRASE = {phrase.lower().replace(" ", ""): code for code, phrase in _PHRASES.items() if code >= 300}
_LEADS = (
    r"http(?:/[\d.]+)?|status ?(?:code)?|c[oó]digo|success|[eê]xito|sucesso|respond\w+|retur?n\w+|retorn\w+"
)
_STATUS = re.compile(
    rf"(?:^|\b(?:{_LEADS})(?: with| com)?[\s:=(]*)([345]\d\d)(?![.,]?\d| ?(?:ms|s|se[cg]\w*)\b)"
)
_CODE_AND_PHRASE = re.compile(r"(?<![:\d])([345]\d\d) \(?([a-z ]+)")
_NAMED_STATUS = re.compile(r"^(?:(?:http|status(?: ?code)?)[\s:=]*)?([a-z ]+?)\.?$")
_NETWORK = {
    "dns": r"\bdns\b|no such host|name or service not known|name resolution|resolve (?:the )?(?:remote )?(?:host|name)"
    r"|nodename nor|enotfound|host n[aã]o [eé] conhecido|host desconhecido|resolver o (?:nome|host)",
    "timeout": r"timed? ?out|tempo limite|tempo esgotado|task was cancel|tarefa foi cancelada|deadline exceeded",
    "tls": r"\b(?:ssl|tls)\b|certifica[dt]|handshake",
    "refused": r"connection (?:was )?refused|actively refused|econnrefused|conex[aã]o (?:foi )?recusada|recusou",
}
_ADDRESS = re.compile(r"\S+://\S+|\([\w.-]+:\d+\)")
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


def classify(error: str) -> str:
    """The cause's key. An HTTP status comes first, since the rest may quote the receiver's reply."""
    text = error.casefold().strip()
    if status := _http_status(text):
        return f"http-{status}"
    prose = _ADDRESS.sub("", text)
    for key, pattern in _NETWORK.items():
        if re.search(pattern, prose):
            return key
    return UNRECOGNISED + blake2b(mask(text).casefold().encode(), digest_size=6).hexdigest()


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
        return [key] if (key := classify(text)).startswith(UNRECOGNISED) else []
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


def _http_status(text: str) -> int | None:
    if match := _STATUS.search(text):
        return int(match[1])
    for code, words in _CODE_AND_PHRASE.findall(text):
        if words.startswith(_PHRASES.get(int(code), "?").lower()):
            return int(code)
    named = _NAMED_STATUS.match(text)
    return _BY_PHRASE.get(named[1].replace(" ", "")) if named else None
