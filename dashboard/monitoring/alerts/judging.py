"""The decisions behind the rules, as pure functions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median_low

LONE_ATTEMPTS = 6
"""After this many, about a quarter of an hour, one event with no success since is an outage too."""
FULL_PASS_PATIENCE = timedelta(seconds=30)

RECENT = timedelta(minutes=10)
MANY = 10
LARGE_SHARE = 0.2
"""Retries keep the share low: with 70% of attempts failing, under a third of recent events are retrying."""
LINGERING_SHARE = 0.1
"""Lower, so that a share which hovers at the limit neither resolves nor relapses."""
PERSISTENT_ATTEMPTS = 3
"""A deploy is over before an event's third attempt."""

WEEK = timedelta(weeks=1)
WEEKS_COMPARED = 4
DRIFT = timedelta(minutes=15)
"""A daily batch may run this much earlier or later than usual."""

CALM = timedelta(minutes=3)
CALM_PASSES = 3
RELAPSE_SPAN = timedelta(hours=1)
LONG_CALM = timedelta(minutes=30)
"""Whoever acknowledged an alert has stopped watching once it has been well for this long."""
REMINDER_AFTER = timedelta(minutes=30)
SOONEST_REMINDER = timedelta(minutes=1)


@dataclass(frozen=True)
class Streak:
    """The events that came after an endpoint's last success, and have failed."""

    events: int
    most_attempts: int
    since: datetime


@dataclass(frozen=True)
class Backlog:
    """The recent events that a full pass has counted, and those of them that are retrying."""

    events: int
    retrying: int
    persistent: int
    since: datetime


def is_widespread(backlog: Backlog, many: int, *, already_open: bool) -> bool:
    share = LINGERING_SHARE if already_open else LARGE_SHARE
    return backlog.retrying >= max(many, share * backlog.events)


def looks_failing(streak: Streak, events: int) -> bool:
    return streak.events >= events or streak.most_attempts >= LONE_ATTEMPTS


def is_failing(streak: Streak, lasted: timedelta, wait: timedelta, *, read_in_full: bool) -> bool:
    """Only a full pass shows the successes in between, so one is waited for, though not for long."""
    return streak.most_attempts > 1 and lasted >= (wait if read_in_full else wait + FULL_PASS_PATIENCE)


def owed_news(new_causes: Collection[str], quiet_for: timedelta, spell: timedelta) -> str | None:
    """Why dead letters that have just arrived deserve a notice of their own."""
    if new_causes:
        return "There are new dead letters, with a new cause."
    return "There are new dead letters, after a quiet spell." if quiet_for >= spell else None


def return_news(calm_for: timedelta, *, new_cause: bool) -> str | None:
    """Why trouble that returns to a recovering alert is more than flapping."""
    if new_cause:
        return "It is back, with a new cause."
    return "It is back, after a long calm." if calm_for >= LONG_CALM else None


def earlier_weeks(first: datetime, last: datetime, until: datetime) -> list[tuple[datetime, datetime]]:
    """The silence from `last` to `until`, at the same time of each earlier week that the history covers."""
    start, end = last + DRIFT, min(until, last + WEEK) - DRIFT
    weeks = [(start - n * WEEK, end - n * WEEK) for n in range(1, WEEKS_COMPARED + 1)]
    return [(start, end) for start, end in weeks if first <= start < end]


def usual(counts: Sequence[int]) -> int:
    """The median, so that one week's sale or holiday does not set the standard."""
    return median_low(counts) if counts else 0


def calm_needed(full_pass: timedelta, relapses: int) -> timedelta:
    """How long a recovery must last. One that has already proved false must last much longer."""
    return RELAPSE_SPAN if relapses else min(CALM, CALM_PASSES * full_pass)


def reminder_time(notified_at: datetime, deadline: datetime | None) -> datetime:
    wait = min(REMINDER_AFTER, (deadline - notified_at) / 2) if deadline else REMINDER_AFTER
    return notified_at + max(wait, SOONEST_REMINDER)
