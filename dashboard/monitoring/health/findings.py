"""What a check gives for each thing that is wrong."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from datetime import datetime

from dashboard.core.messages import Message
from dashboard.ledger.models import Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.targets import Target
from dashboard.operations.endpoint_moves.models import EndpointMove
from dashboard.operations.recovery.models import Job
from dashboard.operations.rotation.models import Cutover


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    subject: Connection | Endpoint | Suspension | Cutover | EndpointMove | Job | Operation
    _: KW_ONLY
    title: Message
    detail: Message
    advice: Message
    target: Target
    """Where to act on it."""
    listing: Target | None = None
    """The rows that it counts, if they are not at the target."""
    since: datetime | None = None
    """None where the mirror holds no time for it."""
    size: int = 0
    """How many deliveries, events or rows it is about."""
    outlook: Message | None = None
    """What happens next."""
    countdown: Countdown | None = None
    cause: str = ""
    """The key of the cause of its failures."""
    confirmable: bool = False
    """It reports a change that may have been meant, and nobody has said so yet."""

    @property
    def key(self) -> str:
        """What tells it from others of its kind on the connection. Alerts store it as their subject."""
        match self.subject:
            case Endpoint(provider_id=provider_id):
                return provider_id
            case Suspension(id=number) | Cutover(id=number) | EndpointMove(id=number) | Job(id=number):
                return str(number)
            case Operation(kind=kind, target=target):
                return f"{kind} {target}"
        return "redeliveries" if self.kind is FindingKind.UNCONFIRMED else ""


Findings = Iterator[Finding]
