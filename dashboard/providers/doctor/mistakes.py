"""The usual mistakes in signing, as other spellings of the secret, the body, the timestamp and the signature."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from dashboard.providers.doctor.causes import PREFIX, Cause

JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:]|[^\s{}\[\],:"]+')
DOTNET_ESCAPES = re.compile(r"[+<>&'`]|[^\x00-\x7e]")

Spellings = dict[bytes, tuple[Cause, ...]]
"""Each with the mistakes that would explain it."""


def secrets(given: str) -> Spellings:
    found: Spellings = {}
    spaces = (Cause.SECRET_SPACES,) if given != given.strip() else ()
    for text, causes in (
        (given, ()),
        (given.strip(), spaces),
        (given.strip().strip("\"'"), (*spaces, Cause.SECRET_QUOTES)),
    ):
        secret = text.encode(errors="replace")
        found.setdefault(secret, causes)
        for other, cause in _other_secrets(secret, PREFIX.encode()):
            found.setdefault(other, (*causes, cause))
    return found


def bodies(given: bytes) -> Spellings:
    found: Spellings = {given: ()}
    unix = given.replace(b"\r\n", b"\n")
    for body, causes in (
        (given, ()),
        (unix, (Cause.LINE_ENDS,)),
        (unix.replace(b"\n", b"\r\n"), (Cause.LINE_ENDS,)),
    ):
        found.setdefault(body, causes)
        found.setdefault(body.rstrip(), (*causes, Cause.EXTRA_NEWLINE))
        found.setdefault(re.sub(rb"\r?\n\Z", b"", body), (*causes, Cause.EXTRA_NEWLINE))
        for end in (b"\n", b"\r\n"):
            found.setdefault(body + end, (*causes, Cause.MISSING_NEWLINE))
    found.setdefault(given.removeprefix(b"\xef\xbb\xbf"), (Cause.BYTE_ORDER_MARK,))
    with suppress(ValueError, RecursionError):
        for text in _serializations(given.decode("utf-8-sig")):
            found.setdefault(text.encode(errors="replace"), (Cause.RESERIALIZED,))
    return found


def preambles(timestamp: str) -> Spellings:
    """What was put before the body."""
    other_unit = timestamp[:-3] if is_milliseconds(timestamp) else f"{timestamp}000"
    return {
        timestamp.encode(): (Cause.DOT_LEFT_OUT,),
        b"": (Cause.TIMESTAMP_LEFT_OUT,),
        f"{other_unit}.".encode(): (Cause.MILLISECONDS,),
        f"{timestamp}.".encode(): (),
    }


def digests(signature: str) -> Spellings:
    """The bytes that the signature could stand for."""
    found: Spellings = {}
    bare = re.sub(r"(?i)^(sha-?256|v1)[=,]", "", signature)
    causes = (Cause.LABELLED,) if bare != signature else ()
    with suppress(ValueError):
        found[base64.urlsafe_b64decode(bare + "==")] = (*causes, Cause.BASE64)
    if re.fullmatch(r"[0-9a-fA-F]{64}", bare):
        found[bytes.fromhex(bare)] = causes
    return found


def is_milliseconds(timestamp: str) -> bool:
    return len(timestamp) == 13


def _other_secrets(secret: bytes, prefix: bytes) -> Iterator[tuple[bytes, Cause]]:
    bare = secret.removeprefix(prefix)
    yield prefix + bare, Cause.MISSING_PREFIX
    yield bare, Cause.SIGNED_WITHOUT_PREFIX
    for padded in (secret + b"\n", secret + b"\r\n", secret + b" ", b" " + secret, b" " + secret + b" "):
        yield padded, Cause.SIGNER_SPACES
    with suppress(ValueError):
        yield bytes.fromhex(bare.decode()), Cause.DECODED_SECRET
    with suppress(ValueError):
        yield base64.b64decode(bare, validate=True), Cause.DECODED_SECRET


def _serializations(text: str) -> Iterator[str]:
    """First with every number as it is spelled, and then as a parser would have left it."""
    document, tokens = json.loads(text), JSON_TOKEN.findall(text)
    for spelled in (
        tokens,
        *([_respell(token, style) for token in tokens] for style in ("ascii", "utf8", "dotnet")),
    ):
        yield "".join(spelled)
        yield "".join(f"{token} " if token in ",:" else token for token in spelled)
    for sort_keys in (False, True):
        for indent, separators in ((None, (",", ":")), (None, None), (2, None), (4, None)):
            yield json.dumps(document, indent=indent, separators=separators, sort_keys=sort_keys)


def _respell(token: str, style: str) -> str:
    if not token.startswith('"'):
        return token
    text = json.dumps(json.loads(token), ensure_ascii=style == "ascii")
    return DOTNET_ESCAPES.sub(_escape, text) if style == "dotnet" else text


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be", errors="replace").hex().upper()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))
