"""A job's result in plain text, for an incident report."""

from datetime import datetime

from dashboard.core import clock
from dashboard.core.text import one_line, plural
from dashboard.redelivery import fates, queries
from dashboard.redelivery.fates import Fate, Progress

WORDING = {
    Fate.RECOVERED: "delivered",
    Fate.AWAITED: "sent, with no outcome yet",
    Fate.RETRYING: "sent, and still being retried",
    Fate.FAILED_AGAIN: "sent, and failed again",
    Fate.UNCONFIRMED: "unconfirmed: the reply was lost, and no new delivery has been seen",
    Fate.REFUSED: "refused by the provider",
    Fate.SKIPPED: "skipped, having changed since the preview",
    Fate.CANCELLED: "not sent, because the job was cancelled",
    Fate.QUEUED: "not sent yet",
    Fate.DISMISSED: "dismissed",
}


def statement(progress: Progress) -> str:
    job = progress.job
    chosen, owed = queries.preview(job), fates.still_owed(job)
    endpoints = ", ".join(
        f"{endpoint.label} ({count:,})" for endpoint, count in chosen.endpoints.most_common()
    )
    lines = [
        f"Redelivery job {job.id} on {job.connection.name}, started by {job.actor} at {_utc(job.started_at)}.",
        f"It covered {plural(job.total, 'dead letter')} for {endpoints},"
        f" from events between {_utc(chosen.oldest)} and {_utc(chosen.newest)}.",
        *([f"It ended at {_utc(job.finished_at)}. {job.note or ''}"] if job.finished_at else []),
        *(f"- {progress.fates[fate]:,} {words}" for fate, words in WORDING.items() if progress.fates[fate]),
        f"As of {_utc(clock.now())}, {f'{owed:,}' if owed else 'none'} of them"
        f" {'are' if owed > 1 else 'is'} still owed.",
    ]
    return "\n".join(map(one_line, lines))


def _utc(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "an unknown time"
