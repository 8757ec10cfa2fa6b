"""How a call can go wrong, sorted by the one thing that matters: might it have been carried out?"""

from dashboard.core.errors import UserError
from dashboard.core.messages import Message


class ProviderError(UserError):
    """The message is in plain words, and holds no secret."""

    def __init__(
        self,
        message: Message | str,
        status: int | None = None,
        *,
        code: str | None = None,
        seconds: float = 0,
    ) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, if there was an answer."""
        self.code = code
        """The provider's own name for the error."""
        self.seconds = seconds
        """How long the provider asked us to wait, from now."""


class Unanswered(ProviderError):
    """A time-out, a 5xx, or a lost or unreadable reply. The call may have been carried out."""


class NotDone(ProviderError):
    """The call was provably not carried out."""


class Unreachable(NotDone):
    """The request was never sent, or a gateway turned it away."""


class RateLimited(NotDone):
    """The provider has asked us to wait for `seconds`."""


class SignInRefused(NotDone):
    """The password or key is wrong. Trying it again could lock the account."""


class Rejected(NotDone):
    """The provider itself answered 4xx."""

    status: int
