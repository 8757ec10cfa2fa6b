"""What the doctor can find, as codes and facts."""

from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum, auto

from dashboard.providers.protocol import Provider


class Mistake(StrEnum):
    """Why a receiver must refuse a request."""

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


class Clue(StrEnum):
    """What points to the likeliest mistake when nothing makes the signature verify."""

    OTHER_LENGTH = auto()
    SPACING = auto()
    ROUNDED_AMOUNT = auto()
    SORTED_KEYS = auto()
    NO_LENGTH = auto()
    SAME_LENGTH = auto()


@dataclass(frozen=True)
class Diagnosis:
    provider: type[Provider]
    mistakes: list[Mistake]
    clues: list[Clue] = field(default_factory=list)
    age: timedelta = timedelta(0)
    """Of the timestamp when the request arrived. It is negative for one in the future."""
    body_length: int = 0
    content_length: int | None = None

    @property
    def valid(self) -> bool:
        return not self.mistakes

    @property
    def only_untimely(self) -> bool:
        """The signature itself is right."""
        return self.mistakes in ([Mistake.STALE], [Mistake.FUTURE])
