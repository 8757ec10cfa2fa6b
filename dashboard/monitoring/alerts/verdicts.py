"""What a rule's trigger can say of one subject."""

from dataclasses import dataclass, field
from typing import Any

from dashboard.core.messages import Message
from dashboard.monitoring.health.findings import Finding


@dataclass(frozen=True)
class Trouble:
    """A finding that has lasted long enough, or is large enough, to tell someone."""

    finding: Finding
    update: Message | None = None
    """Why people who know of the alert should be told again."""
    final_title: Message | None = None
    """For once it is over, where the title has a count or an extent that would read as what remains."""
    memory: dict[str, Any] = field(default_factory=dict)
    """What the trigger needs to know next time."""


@dataclass(frozen=True)
class Clear:
    """There is evidence that it is over."""

    reason: Message
    recovered: bool = True


Verdict = Trouble | Clear | None
"""None changes nothing: a lack of evidence neither opens an alert nor resolves one."""
