"""Says why a signature does not verify, by trying the usual mistakes. It keeps and logs nothing."""

import hmac
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

from dashboard.core import clock
from dashboard.core.errors import BadInput
from dashboard.core.parameters import Parameters
from dashboard.core.text import duration
from dashboard.providers.doctor import mistakes
from dashboard.providers.doctor.causes import WORDING, Cause
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.signatures import SIGNATURE, TIMESTAMP, Claim

MAX_BODY = 1_000_000
MAX_HEADERS = 20_000
MOST_BYTES = 300_000_000
"""How much is hashed at most. The simplest guesses come first, so a large body only loses the far-fetched ones."""
HEADER_VALUE = (
    r"""["']?\s*+(?:=>|[:=,])?\s*+\[?["']?"""  # What stands between a name and its value.
    r"""((?:(?!\s[\w-]{0,9}x[-_]webhook|\s[\w-]{1,60}:\s)[^\r\n"'])*)"""  # Up to a quote, or the next header.
)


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
    claim = provider.scheme.claim(found)
    if provider is not nearest and all(nearest.scheme.claim(found)):
        causes = [Cause.OTHER_PROVIDER]
    else:
        causes = _missing(secret, claim) or _examine(provider, secret, claim, body, now)
    return Diagnosis(provider.profile.label, [_word(cause, provider, claim, now) for cause in causes])


def arrival_time(text: str) -> datetime:
    """Blank means now."""
    try:
        return Parameters([("at", text)], ["at"]).moment("at") or clock.now()
    except BadInput:
        raise BadInput("Give the time of arrival with its zone, such as 2026-09-10T12:00:00Z.") from None


def read_headers(text: str) -> dict[str, str]:
    """As they come from a log, a curl command, a JSON object, a CGI environment or a browser's inspector."""
    found = {}
    for name in (SIGNATURE, TIMESTAMP):
        if match := re.search(name.replace("-", "[-_]?") + HEADER_VALUE, text[:MAX_HEADERS], re.IGNORECASE):
            found[name.lower()] = match[1].strip(" \t,;\\]})")
    return found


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


def _examine(provider: type[Provider], secret: str, claim: Claim, body: bytes, now: datetime) -> list[Cause]:
    causes = list(_explain(secret, claim, body))
    seconds = _seconds(claim) or 0
    if mistakes.is_milliseconds(claim.timestamp):
        causes.append(Cause.MILLISECONDS)
    if not provider.scheme.is_timely(seconds, now):
        causes.append(Cause.STALE if seconds < now.timestamp() else Cause.FUTURE)
    return list(dict.fromkeys(causes))


def _explain(secret: str, claim: Claim, body: bytes) -> tuple[Cause, ...]:
    """The fewest mistakes that make the signature verify."""
    digests = {digest: why for each in claim.signatures for digest, why in mistakes.digests(each).items()}
    spellings = (mistakes.secrets(secret), mistakes.preambles(claim.timestamp), mistakes.bodies(body))
    guesses = sorted(
        product(*(each.items() for each in spellings)), key=lambda guess: sum(len(why) for _, why in guess)
    )
    affordable = MOST_BYTES // (len(body) + 1000)
    for (key, of_key), (preamble, of_preamble), (signed, of_body) in guesses[:affordable]:
        if (of_digest := digests.get(hmac.digest(key, preamble + signed, "sha256"))) is not None:
            return (*of_key, *of_body, *of_preamble, *of_digest)
    return (Cause.UNEXPLAINED,)


def _seconds(claim: Claim) -> int | None:
    if not re.fullmatch(r"[0-9]{1,13}", claim.timestamp):
        return None
    return int(claim.timestamp) // (1000 if mistakes.is_milliseconds(claim.timestamp) else 1)


def _word(cause: Cause, provider: type[Provider], claim: Claim, now: datetime) -> Finding:
    facts = {
        "provider": provider.profile.label,
        "gap": duration(timedelta(seconds=abs(int(now.timestamp()) - (_seconds(claim) or 0)))),
        "oldest": provider.scheme.oldest,
        "newest": provider.scheme.newest,
    }
    return Finding(cause, *(text.format(**facts) for text in WORDING[cause]))
