"""Says why a signature does not verify, by trying the usual mistakes. It keeps and logs nothing."""

import hmac
import re
from datetime import datetime, timedelta
from itertools import islice, product

from dashboard.core import clock
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.parameters import Parameters
from dashboard.providers.doctor import mistakes, reserializing
from dashboard.providers.doctor.headers import MAX_HEADERS, content_length, read_headers
from dashboard.providers.doctor.results import Clue, Diagnosis, Mistake
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.signatures import SignatureClaim

MAX_BODY = 1_000_000
MOST_BYTES = 300_000_000
"""How much is hashed at most. The simplest guesses come first, so a large body only loses the far-fetched ones."""


def diagnose(provider_name: str | None, secret: str, headers: str, body: bytes, now: datetime) -> Diagnosis:
    """Find why a receiver must refuse a request, if it must. With no provider named, the headers' format decides."""
    found = read_headers(headers)
    nearest = _nearest(found)
    provider = PROVIDERS[provider_name] if provider_name else nearest
    claim, length = provider.scheme.claim(found), content_length(found)
    if provider is not nearest and all(nearest.scheme.claim(found)):
        return Diagnosis(provider, [Mistake.OTHER_PROVIDER])
    if missing := _missing(secret, claim):
        return Diagnosis(provider, missing)
    proven = _prove(secret, claim, body, length)
    named, clues = _suspect(body, length) if proven is None else (proven, [])
    return Diagnosis(
        provider,
        mistakes=list(dict.fromkeys([*named, *_untimely(provider, claim, now)])),
        clues=clues,
        age=timedelta(seconds=int(now.timestamp()) - (_seconds(claim) or 0)),
        body_length=len(body),
        content_length=length,
    )


def arrival_time(text: str) -> datetime:
    """Read the time when a request arrived. Blank means now."""
    try:
        return Parameters([("at", text)], ["at"]).moment("at") or clock.now()
    except BadInput:
        raise BadInput(_("Give the time of arrival with its zone, such as 2026-09-10T12:00:00Z.")) from None


def require_small(body: bytes) -> None:
    if len(body) > MAX_BODY:
        raise BadInput(_("The body is over the limit of 1 MB."))


def _nearest(headers: dict[str, str]) -> type[Provider]:
    """The provider whose format fits best: one that finds a shorter signature has understood more of the header."""

    def leftover(provider: type[Provider]) -> int:
        return min(map(len, provider.scheme.claim(headers).signatures), default=MAX_HEADERS)

    return min(PROVIDERS.values(), key=leftover)


def _missing(secret: str, claim: SignatureClaim) -> list[Mistake]:
    lacks = {
        Mistake.NO_SECRET: not secret.strip(),
        Mistake.NO_SIGNATURE: not claim.signatures,
        Mistake.NO_TIMESTAMP: _seconds(claim) is None,
    }
    return [mistake for mistake, lacking in lacks.items() if lacking]


def _untimely(provider: type[Provider], claim: SignatureClaim, now: datetime) -> list[Mistake]:
    found = []
    seconds = _seconds(claim) or 0
    if mistakes.is_milliseconds(claim.timestamp):
        found.append(Mistake.MILLISECONDS)
    if not provider.scheme.is_timely(seconds, now):
        found.append(Mistake.STALE if seconds < now.timestamp() else Mistake.FUTURE)
    return found


def _prove(secret: str, claim: SignatureClaim, body: bytes, length: int | None) -> tuple[Mistake, ...] | None:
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
            return (*of_key, Mistake.RESERIALIZED, *of_digest)
    return None


def _suspect(body: bytes, length: int | None) -> tuple[tuple[Mistake, ...], list[Clue]]:
    """The likeliest mistake when nothing verifies, and the clues to it."""
    resized = [] if length in (None, len(body), len(body.strip())) else [Clue.OTHER_LENGTH]
    if signs := reserializing.signs(body, length):
        return (Mistake.PROBABLY_RESERIALIZED,), [*resized, *signs]
    if resized:
        return (Mistake.OTHER_LENGTH,), resized
    return (Mistake.UNEXPLAINED,), [Clue.NO_LENGTH if length is None else Clue.SAME_LENGTH]


def _seconds(claim: SignatureClaim) -> int | None:
    if not re.fullmatch(r"[0-9]{1,13}", claim.timestamp):
        return None
    return int(claim.timestamp) // (1000 if mistakes.is_milliseconds(claim.timestamp) else 1)
