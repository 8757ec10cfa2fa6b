"""What a check can say of one subject."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Finding:
    """Something is wrong."""

    title: str
    detail: str
    advice: str
    path: str
    since: datetime
    outlook: str = ""
    deadline: datetime | None = None
    pending_update: str | None = None
    """Why people who know of the alert should be told again."""
    cause: str = ""
    """Trouble that returns with another one is news."""
    final_title: str = ""
    """For once it is over, where the title has a count or an extent that would read as what remains."""
    memory: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Clear:
    """There is evidence that it is over."""

    reason: str
    recovered: bool = True


Verdict = Finding | Clear | None
"""None changes nothing: a lack of evidence neither opens an alert nor resolves one."""

Verdicts = Iterator[tuple[str, Verdict]]
"""Each with its subject."""

DEACTIVATED = Clear("The endpoint was deactivated.", recovered=False)
