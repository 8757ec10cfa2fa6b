"""Puts a diagnosis into words, for the page and the command alike."""

from typing import NamedTuple

from dashboard.core.i18n import _, duration, ngettext, number
from dashboard.providers.doctor.mistakes import PREFIX
from dashboard.providers.doctor.results import Clue, Diagnosis, Mistake
from dashboard.providers.signatures import SIGNATURE


class Explanation(NamedTuple):
    mistake: Mistake
    title: str
    advice: str


def explain(diagnosis: Diagnosis) -> list[Explanation]:
    words = (
        _of_headers(diagnosis) | _of_timestamp(diagnosis) | _of_secret() | _of_body() | _of_guesses(diagnosis)
    )
    return [Explanation(mistake, *words[mistake]) for mistake in diagnosis.mistakes]


def _of_headers(diagnosis: Diagnosis) -> dict[Mistake, tuple[str, str]]:
    provider = diagnosis.provider.profile.label
    return {
        Mistake.NO_SIGNATURE: (
            _("The headers hold no signature."),
            _("%(header)s must be there, as %(provider)s sent it.", header=SIGNATURE, provider=provider),
        ),
        Mistake.OTHER_PROVIDER: (
            _("These headers are in another provider’s format."),
            _("%(provider)s does not send them like this. Choose another provider.", provider=provider),
        ),
        Mistake.BASE64: (
            _("The signature is in base64, and not in hex."),
            _("%(provider)s sends the HMAC as lower-case hex.", provider=provider),
        ),
        Mistake.LABELLED: (
            _("The signature has a label, such as sha256=, before it."),
            _("%(provider)s sends only the hex digits.", provider=provider),
        ),
    }


def _of_timestamp(diagnosis: Diagnosis) -> dict[Mistake, tuple[str, str]]:
    provider, scheme, gap = (
        diagnosis.provider.profile.label,
        diagnosis.provider.scheme,
        duration(abs(diagnosis.age)),
    )
    what_to_sign = _("Sign the timestamp, a dot, and then the body.")
    return {
        Mistake.NO_TIMESTAMP: (
            _("The timestamp is missing, or is not a number."),
            _("%(provider)s sends it in Unix seconds, and signs it with the body.", provider=provider),
        ),
        Mistake.STALE: (
            _("The timestamp is stale: it is %(gap)s old.", gap=gap),
            _(
                "A receiver must refuse one that is more than %(seconds)s sec old. This is normal for a request from"
                " a log. Otherwise, check the receiver’s clock, and verify a request before you queue it.",
                seconds=number(scheme.oldest),
            ),
        ),
        Mistake.FUTURE: (
            _("The timestamp is %(gap)s in the future.", gap=gap),
            _(
                "A receiver must refuse one that is more than %(seconds)s sec ahead. Check the clocks.",
                seconds=number(scheme.newest),
            ),
        ),
        Mistake.MILLISECONDS: (
            _("A timestamp in milliseconds was used."),
            _(
                "%(provider)s sends and signs Unix seconds. Sign the header’s value exactly as it is.",
                provider=provider,
            ),
        ),
        Mistake.TIMESTAMP_LEFT_OUT: (_("The timestamp was left out of what was signed."), what_to_sign),
        Mistake.DOT_LEFT_OUT: (_("The dot between the timestamp and the body was left out."), what_to_sign),
    }


def _of_secret() -> dict[Mistake, tuple[str, str]]:
    return {
        Mistake.NO_SECRET: (_("No secret was given."), _("Give the signing secret that the receiver uses.")),
        Mistake.SECRET_SPACES: (
            _("The secret has spaces or a line end around it."),
            _("The signature verifies without them. Check how the secret was pasted or read from its file."),
        ),
        Mistake.SIGNER_SPACES: (
            _("The request was signed with spaces or a line end around the secret."),
            _("The program that made this signature read them as part of the secret."),
        ),
        Mistake.SECRET_QUOTES: (
            _("The secret has quotes around it."),
            _("The signature verifies without them. Check how the environment file is read."),
        ),
        Mistake.MISSING_PREFIX: (
            _("The secret is missing its %(prefix)s prefix.", prefix=PREFIX),
            _("The key is the whole secret, with its prefix."),
        ),
        Mistake.SIGNED_WITHOUT_PREFIX: (
            _("The request was signed without the secret’s %(prefix)s prefix.", prefix=PREFIX),
            _("The key is the whole secret, exactly as it was issued."),
        ),
        Mistake.DECODED_SECRET: (
            _("The request was signed with the secret decoded from hex or base64."),
            _("The key is the secret’s own text, in UTF-8."),
        ),
    }


def _of_body() -> dict[Mistake, tuple[str, str]]:
    return {
        Mistake.RESERIALIZED: (
            _("The JSON was re-serialized."),
            _(
                "The signature verifies with other spacing, escapes, key order or zeros at the end of an amount."
                " Verify the raw bytes, before any JSON parser sees them."
            ),
        ),
        Mistake.EXTRA_NEWLINE: (
            _("The body has a trailing newline that was not signed."),
            _("Something added it after signing, often an editor, echo or a logger."),
        ),
        Mistake.MISSING_NEWLINE: (
            _("The body has lost a trailing newline that was signed."),
            _("Do not trim the body before you verify it."),
        ),
        Mistake.LINE_ENDS: (
            _("The body’s line ends were changed."),
            _(
                "The signature verifies with LF for CRLF, or the reverse. Read the body as bytes, and not as text."
            ),
        ),
        Mistake.BYTE_ORDER_MARK: (
            _("The body starts with a byte order mark that was not signed."),
            _("An editor probably added it."),
        ),
    }


def _of_guesses(diagnosis: Diagnosis) -> dict[Mistake, tuple[str, str]]:
    """For a signature that nothing makes verify. The advice comes with the clues."""
    clues = [_clues(diagnosis)[clue] for clue in diagnosis.clues]
    verify_raw = _(
        "Verify the raw bytes, before any JSON parser sees them. If those fail too, check the secret."
    )
    how_resized = _("A JSON parser may have re-serialized it, or a log may have cut it short.")
    either = _(
        "Either the secret is wrong, or the body has changed. The secret may have been rotated, or may belong to"
        " another endpoint or environment."
    )
    return {
        Mistake.PROBABLY_RESERIALIZED: (
            _("The signature does not match, and the JSON was probably re-serialized."),
            " ".join([*clues, verify_raw]),
        ),
        Mistake.OTHER_LENGTH: (
            _("The signature does not match, and the body is not the one that was sent."),
            " ".join([*clues, how_resized, verify_raw]),
        ),
        Mistake.UNEXPLAINED: (
            _("The signature does not match, and none of the usual mistakes explains it."),
            " ".join([either, *clues]),
        ),
    }


def _clues(diagnosis: Diagnosis) -> dict[Clue, str]:
    return {
        Clue.OTHER_LENGTH: ngettext(
            "The body has %(num)s byte, but Content-Length is %(declared)s.",
            "The body has %(num)s bytes, but Content-Length is %(declared)s.",
            diagnosis.body_length,
            declared=number(diagnosis.content_length or 0),
        ),
        Clue.SPACING: _(
            "It has spaces or line ends between its values, as json.dumps and pretty-printers write them."
        ),
        Clue.ROUNDED_AMOUNT: _("An amount looks rounded to a float, which cannot be undone."),
        Clue.SORTED_KEYS: _("Its keys are in alphabetical order."),
        Clue.NO_LENGTH: _("Give the Content-Length header too. It can show that the body has changed."),
        Clue.SAME_LENGTH: _("The body has the length that was sent, so check the secret first."),
    }
