"""What a receiver's status proves: that the event arrived, that it was turned away, or neither."""

from dashboard.operations.recovery import messages as job_messages
from dashboard.operations.recovery.models import PauseReason
from dashboard.operations.recovery.replayer import messages
from dashboard.operations.recovery.replayer.posting import Answer
from dashboard.operations.recovery.sender import Halt
from dashboard.providers.errors import RateLimited, Rejected, Unanswered
from dashboard.providers.failures import DEFAULT_PAUSE_SECONDS, GAVE_UP, retry_after

BAD_SIGNATURE = (400, 401, 403)
"""What receivers answer to a signature that does not verify."""
MOVED = (301, 307, 308)
"""Unlike the other redirects, these are never how a server says that it has done the work."""


def require_accepted(answer: Answer, canary_to: str | None) -> None:
    """A 5xx proves nothing: a gateway may have given up, or the app may have failed after it did the work.

    A canary that is turned away pauses the job and keeps its place, so that a wrong secret costs no event.
    """
    status = answer.status
    if 200 <= status < 300:
        return
    if seconds := wait_asked(answer):
        raise RateLimited(messages.answered(status), status, seconds=seconds)
    if status in GAVE_UP or not (400 <= status < 500 or status in MOVED):
        raise Unanswered(messages.answered_unclearly(status), status)
    if canary_to is None:
        raise Rejected(messages.answered(status), status)
    problem = messages.probably_the_secret if status in BAD_SIGNATURE else messages.answered
    raise Halt(PauseReason.CANARY, job_messages.canary_failed(canary_to, problem(status)))


def wait_asked(answer: Answer) -> float:
    return max(retry_after(answer.headers), DEFAULT_PAUSE_SECONDS) if answer.status == 429 else 0
