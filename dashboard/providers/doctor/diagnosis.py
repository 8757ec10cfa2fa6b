"""Says why a signature does not verify, by trying the usual mistakes. It keeps and logs nothing."""

import hmac
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, product

from dashboard.core import clock
from dashboard.core.errors import BadInput
from dashboard.core.i18n import duration
from dashboard.core.parameters import Parameters
from dashboard.core.text import plural
from dashboard.providers.doctor import mistakes, reserializing
from dashboard.providers.doctor.causes import WORDING, Cause
from dashboard.providers.doctor.headers import MAX_HEADERS, content_length, read_headers
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.signatures import Claim

MAX_BODY = 1_000_000
MOST_BYTES = 300_000_000
"""How much is hashed at most. The simplest guesses come first, so a large body only loses the far-fetched ones."""


@dataclass(frozen=True)
class Finding:
    cause: Cause
    title: str
    advice: str


@dataclass(frozen=True)
class Diagnosis:
    provider: str
    """Its label."""
    findings: list[Finding]

    @property
    def valid(self) -> bool:
        return not self.findings

    @property
    def causes(self) -> list[Cause]:
        return [finding.cause for finding in self.findings]


def diagnose(provider_name: str | None, secret: str, headers: str, body: bytes, now: datetime) -> Diagnosis:
    """With no provider named, the headers' format decides."""
    found = read_headers(headers)
    nearest = _nearest(found)
    provider = PROVIDERS[provider_name] if provider_name else nearest
    claim, length = provider.scheme.claim(found), content_length(found)
    clues = ""
    if provider is not nearest and all(nearest.scheme.claim(found)):
        causes = [Cause.OTHER_PROVIDER]
    elif not (causes := _missing(secret, claim)):
        explained = _explain(secret, claim, body, length)
        if explained is None:
            suspected, clues = _suspect(body, length)
            explained = (suspected,)
        causes = list(dict.fromkeys([*explained, *_untimely(provider, claim, now)]))
    return Diagnosis(provider.profile.label, [_word(cause, provider, claim, now, clues) for cause in causes])


def arrival_time(text: str) -> datetime:
    """Blank means now."""
    try:
        return Parameters([("at", text)], ["at"]).moment("at") or clock.now()
    except BadInput:
        raise BadInput("Give the time of arrival with its zone, such as 2026-09-10T12:00:00Z.") from None


def _nearest(headers: dict[str, str]) -> type[Provider]:
    """The format that finds the shorter signature has understood more of the header."""

    def leftover(provider: type[Provider]) -> int:
        return min(map(len, provider.scheme.claim(headers).signatures), default=MAX_HEADERS)

    return min(PROVIDERS.values(), key=leftover)


def _missing(secret: str, claim: Claim) -> list[Cause]:
    lacks = {
        Cause.NO_SECRET: not secret.strip(),
        Cause.NO_SIGNATURE: not claim.signatures,
        Cause.NO_TIMESTAMP: _seconds(claim) is None,
    }
    return [cause for cause, lacking in lacks.items() if lacking]


def _untimely(provider: type[Provider], claim: Claim, now: datetime) -> list[Cause]:
    causes = []
    seconds = _seconds(claim) or 0
    if mistakes.is_milliseconds(claim.timestamp):
        causes.append(Cause.MILLISECONDS)
    if not provider.scheme.is_timely(seconds, now):
        causes.append(Cause.STALE if seconds < now.timestamp() else Cause.FUTURE)
    return causes


def _explain(secret: str, claim: Claim, body: bytes, length: int | None) -> tuple[Cause, ...] | None:
    """The fewest mistakes that make the signature verify, if any do."""
    digests = {digest: why for each in claim.signatures for digest, why in mistakes.digests(each).items()}
    spellings = (mistakes.secrets(secret), mistakes.preambles(claim.timestamp), mistakes.bodies(body))
    guesses = sorted(
        product(*(each.items() for each in spellings)), key=lambda guess: sum(len(why) for _, why in guess)
    )
    affordable = MOST_BYTES // (len(body) + 1000)
    for (key, of_key), (preamble, of_preamble), (signed, of_body) in guesses[:affordable]:
        if (of_digest := digests.get(hmac.digest(key, preamble + signed, "sha256"))) is not None:
            return (*of_key, *of_body, *of_preamble, *of_digest)
    # There are too many repairs to try with every other mistake.
    key, of_key = mistakes.tidied_secret(secret)
    preamble = f"{claim.timestamp}.".encode()
    for signed in islice(reserializing.repairs(body, length), affordable):
        if (of_digest := digests.get(hmac.digest(key, preamble + signed, "sha256"))) is not None:
            return (*of_key, Cause.RESERIALIZED, *of_digest)
    return None


def _suspect(body: bytes, length: int | None) -> tuple[Cause, str]:
    """The likeliest cause when nothing verifies, and the clues to it."""
    signs = reserializing.signs(body, length)
    resized = length not in (None, len(body), len(body.strip()))
    clues = (
        [f"The body has {plural(len(body), 'byte')}, but Content-Length is {length:,}."] if resized else []
    )
    if signs or resized:
        return Cause.PROBABLY_RESERIALIZED if signs else Cause.OTHER_LENGTH, " ".join([*clues, *signs])
    if length is None:
        return Cause.UNEXPLAINED, "Give the Content-Length header too: it can show that the body has changed."
    return Cause.UNEXPLAINED, "The body has the length that was sent, so check the secret first."


def _seconds(claim: Claim) -> int | None:
    if not re.fullmatch(r"[0-9]{1,13}", claim.timestamp):
        return None
    return int(claim.timestamp) // (1000 if mistakes.is_milliseconds(claim.timestamp) else 1)


def _word(cause: Cause, provider: type[Provider], claim: Claim, now: datetime, clues: str) -> Finding:
    facts = {
        "clues": clues,
        "provider": provider.profile.label,
        "gap": duration(timedelta(seconds=abs(int(now.timestamp()) - (_seconds(claim) or 0)))),
        "oldest": provider.scheme.oldest,
        "newest": provider.scheme.newest,
    }
    return Finding(cause, *(text.format(**facts) for text in WORDING[cause]))
