"""The one clock. Tests set `source`."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

SKEW = timedelta(seconds=30)
"""The clocks of two hosts that share a database may differ by this much."""

source: Callable[[], datetime] = lambda: datetime.now(UTC)  # noqa: E731


def now() -> datetime:
    return source()


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def in_utc_with_seconds(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ", "seconds").replace("+00:00", " UTC")


def in_utc(moment: datetime) -> str:
    """For a sentence that no page puts into the reader's zone."""
    return in_utc_with_seconds(moment).replace(":00 UTC", " UTC")


def horizon() -> datetime:
    """A stored time of something that has happened is not trusted beyond this: it came from a fast clock."""
    return now() + SKEW


def is_ahead(moment: datetime | None) -> bool:
    return moment is not None and moment > horizon()


def trusted(moment: datetime | None) -> datetime | None:
    """The stored time, or None if it is in the future."""
    return None if is_ahead(moment) else moment
