"""The usual mistakes in signing, as other spellings of the secret, the body, the timestamp and the signature."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from dashboard.providers.doctor import reserializing
from dashboard.providers.doctor.results import Mistake

PREFIX = "whsec_"

Spellings = dict[bytes, tuple[Mistake, ...]]
"""Each with the mistakes that would explain it."""


def secrets(given: str) -> Spellings:
    found: Spellings = {}
    spaces = (Mistake.SECRET_SPACES,) if given != given.strip() else ()
    for text, mistakes in (
        (given, ()),
        (given.strip(), spaces),
        (given.strip().strip("\"'"), (*spaces, Mistake.SECRET_QUOTES)),
    ):
        secret = text.encode(errors="replace")
        found.setdefault(secret, mistakes)
        for other, mistake in _other_secrets(secret, PREFIX.encode()):
            found.setdefault(other, (*mistakes, mistake))
    return found


def tidied_secret(given: str) -> tuple[bytes, tuple[Mistake, ...]]:
    """Without spaces or quotes round it, and with the mistakes that those would be."""
    secret = given.strip().strip("\"'").encode(errors="replace")
    return secret, secrets(given)[secret]


def bodies(given: bytes) -> Spellings:
    found: Spellings = {given: ()}
    unix = given.replace(b"\r\n", b"\n")
    for body, mistakes in (
        (given, ()),
        (unix, (Mistake.LINE_ENDS,)),
        (unix.replace(b"\n", b"\r\n"), (Mistake.LINE_ENDS,)),
    ):
        found.setdefault(body, mistakes)
        found.setdefault(body.rstrip(), (*mistakes, Mistake.EXTRA_NEWLINE))
        found.setdefault(re.sub(rb"\r?\n\Z", b"", body), (*mistakes, Mistake.EXTRA_NEWLINE))
        for end in (b"\n", b"\r\n"):
            found.setdefault(body + end, (*mistakes, Mistake.MISSING_NEWLINE))
    found.setdefault(given.removeprefix(b"\xef\xbb\xbf"), (Mistake.BYTE_ORDER_MARK,))
    with suppress(RecursionError):
        for body in reserializing.respellings(given):
            found.setdefault(body, (Mistake.RESERIALIZED,))
    return found


def preambles(timestamp: str) -> Spellings:
    """What was put before the body."""
    other_unit = timestamp[:-3] if is_milliseconds(timestamp) else f"{timestamp}000"
    return {
        timestamp.encode(): (Mistake.DOT_LEFT_OUT,),
        b"": (Mistake.TIMESTAMP_LEFT_OUT,),
        f"{other_unit}.".encode(): (Mistake.MILLISECONDS,),
        f"{timestamp}.".encode(): (),
    }


def digests(signature: str) -> Spellings:
    """The bytes that the signature could stand for."""
    found: Spellings = {}
    bare = re.sub(r"(?i)^(sha-?256|v1)[=,]", "", signature)
    mistakes = (Mistake.LABELLED,) if bare != signature else ()
    with suppress(ValueError):
        found[base64.urlsafe_b64decode(bare + "==")] = (*mistakes, Mistake.BASE64)
    if re.fullmatch(r"[0-9a-fA-F]{64}", bare):
        found[bytes.fromhex(bare)] = mistakes
    return found


def is_milliseconds(timestamp: str) -> bool:
    return len(timestamp) == 13


def _other_secrets(secret: bytes, prefix: bytes) -> Iterator[tuple[bytes, Mistake]]:
    bare = secret.removeprefix(prefix)
    yield prefix + bare, Mistake.MISSING_PREFIX
    yield bare, Mistake.SIGNED_WITHOUT_PREFIX
    for padded in (secret + b"\n", secret + b"\r\n", secret + b" ", b" " + secret, b" " + secret + b" "):
        yield padded, Mistake.SIGNER_SPACES
    with suppress(ValueError):
        yield bytes.fromhex(bare.decode()), Mistake.DECODED_SECRET
    with suppress(ValueError):
        yield base64.b64decode(bare, validate=True), Mistake.DECODED_SECRET
