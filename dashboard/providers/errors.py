"""How a call can go wrong, sorted by the one thing that matters: might it have been carried out?"""

from dashboard.core.errors import Refusal


class ProviderError(Refusal):
    """The message is in plain words, and holds no secret."""


class Unanswered(ProviderError):
    """A time-out, a 5xx, or a lost or unreadable reply. The call may have been carried out."""


class NotDone(ProviderError):
    """The call was provably not carried out."""


class Unreachable(NotDone):
    """The request was never sent."""


class RateLimited(NotDone):
    """The provider has asked us to wait."""


class SignInRefused(NotDone):
    """The password is wrong. Trying it again could lock the account."""


class Rejected(NotDone):
    """The provider answered 4xx."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
