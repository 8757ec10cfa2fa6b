"""Why a signature fails, and what the doctor says of each cause."""

from enum import StrEnum, auto

from dashboard.providers.signatures import SIGNATURE

PREFIX = "whsec_"


class Cause(StrEnum):
    NO_SECRET = auto()
    NO_SIGNATURE = auto()
    NO_TIMESTAMP = auto()
    OTHER_PROVIDER = auto()
    RESERIALIZED = auto()
    PROBABLY_RESERIALIZED = auto()
    OTHER_LENGTH = auto()
    EXTRA_NEWLINE = auto()
    MISSING_NEWLINE = auto()
    LINE_ENDS = auto()
    BYTE_ORDER_MARK = auto()
    STALE = auto()
    FUTURE = auto()
    MILLISECONDS = auto()
    SECRET_SPACES = auto()
    SIGNER_SPACES = auto()
    SECRET_QUOTES = auto()
    MISSING_PREFIX = auto()
    SIGNED_WITHOUT_PREFIX = auto()
    DECODED_SECRET = auto()
    BASE64 = auto()
    LABELLED = auto()
    TIMESTAMP_LEFT_OUT = auto()
    DOT_LEFT_OUT = auto()
    UNEXPLAINED = auto()


WORDING = {
    Cause.NO_SECRET: ("No secret was given.", "Give the signing secret that the receiver uses."),
    Cause.NO_SIGNATURE: (
        "The headers hold no signature.",
        f"{SIGNATURE} must be there, as {{provider}} sent it.",
    ),
    Cause.NO_TIMESTAMP: (
        "The timestamp is missing, or is not a number.",
        "{provider} sends it in Unix seconds, and signs it with the body.",
    ),
    Cause.OTHER_PROVIDER: (
        "These headers are in another provider’s format.",
        "They are not {provider}’s. Choose the other provider.",
    ),
    Cause.RESERIALIZED: (
        "The JSON was re-serialized.",
        "It verifies with other spacing, escapes, key order or zeros at the end of an amount. Verify the raw"
        " bytes, before any JSON parser sees them.",
    ),
    Cause.PROBABLY_RESERIALIZED: (
        "The signature does not match, and the JSON was probably re-serialized.",
        "{clues} Verify the raw bytes, before any JSON parser sees them. If those fail too, check the secret.",
    ),
    Cause.OTHER_LENGTH: (
        "The signature does not match, and the body is not the one that was sent.",
        "{clues} It may have been re-serialized by a JSON parser, or cut short by a log. Verify the raw bytes."
        " If those fail too, check the secret.",
    ),
    Cause.EXTRA_NEWLINE: (
        "The body has a trailing newline that was not signed.",
        "Something added it after signing, often an editor, echo or a logger.",
    ),
    Cause.MISSING_NEWLINE: (
        "The body has lost a trailing newline that was signed.",
        "Do not trim the body before verifying it.",
    ),
    Cause.LINE_ENDS: (
        "The body’s line ends were changed.",
        "It verifies with LF for CRLF, or the reverse. Read the body as bytes, and not as text.",
    ),
    Cause.BYTE_ORDER_MARK: (
        "The body starts with a byte order mark that was not signed.",
        "An editor probably added it.",
    ),
    Cause.STALE: (
        "The timestamp is stale: {gap} old.",
        "A receiver must refuse one older than {oldest} s. That is to be expected of a request from a log."
        " Otherwise check the receiver’s clock, and verify before queueing.",
    ),
    Cause.FUTURE: (
        "The timestamp is {gap} in the future.",
        "A receiver must refuse one more than {newest} s ahead. Check the clocks.",
    ),
    Cause.MILLISECONDS: (
        "A timestamp in milliseconds was used.",
        "{provider} sends and signs Unix seconds. Sign the header’s value exactly as it is.",
    ),
    Cause.SECRET_SPACES: (
        "The secret has spaces or a line end round it.",
        "It verifies without them. Check how the secret was pasted or read from its file.",
    ),
    Cause.SIGNER_SPACES: (
        "It was signed with spaces or a line end round the secret.",
        "Whatever made this signature read the secret with them.",
    ),
    Cause.SECRET_QUOTES: (
        "The secret has quotes round it.",
        "It verifies without them. Check how the environment file is read.",
    ),
    Cause.MISSING_PREFIX: (
        f"The secret is missing its {PREFIX} prefix.",
        "The key is the whole secret, prefix included.",
    ),
    Cause.SIGNED_WITHOUT_PREFIX: (
        f"It was signed with the {PREFIX} prefix missing from the secret.",
        "The key is the whole secret, exactly as it was issued.",
    ),
    Cause.DECODED_SECRET: (
        "It was signed with the secret decoded from hex or base64.",
        "The key is the secret’s own text, in UTF-8.",
    ),
    Cause.BASE64: (
        "The signature is in base64, and not in hex.",
        "{provider} sends the HMAC as lower-case hex.",
    ),
    Cause.LABELLED: (
        "The signature has a label, such as sha256=, before it.",
        "{provider} sends the hex digits alone.",
    ),
    Cause.TIMESTAMP_LEFT_OUT: (
        "The timestamp was left out of what was signed.",
        "Sign the timestamp, a dot, and then the body.",
    ),
    Cause.DOT_LEFT_OUT: (
        "The dot between the timestamp and the body was left out.",
        "Sign the timestamp, a dot, and then the body.",
    ),
    Cause.UNEXPLAINED: (
        "The signature does not match, and none of the usual mistakes explains it.",
        "Either the secret is wrong (rotated, or of another endpoint or environment), or the body has"
        " changed. {clues}",
    ),
}
