"""A job's result in plain text, for an incident report, a terminal or a script."""

from datetime import datetime

from dashboard.core import clock
from dashboard.core.text import clip, one_line, plural
from dashboard.operations.recovery import outcomes, queries
from dashboard.operations.recovery.outcomes import ItemOutcome, Progress

WORDING = {
    ItemOutcome.RECOVERED: "delivered",
    ItemOutcome.AWAITED: "sent, with no outcome yet",
    ItemOutcome.RETRYING: "sent, and still being retried",
    ItemOutcome.FAILED_AGAIN: "sent, and failed again",
    ItemOutcome.UNCONFIRMED: "unconfirmed: the reply was lost, and no new delivery has been seen",
    ItemOutcome.REFUSED: "refused by the provider",
    ItemOutcome.HELD: "held back, and not sent",
    ItemOutcome.SKIPPED: "skipped, having changed since the preview",
    ItemOutcome.CANCELLED: "not sent, because the job was cancelled",
    ItemOutcome.QUEUED: "not sent yet",
}
LONGEST_REASON = 200
RISK = (
    "A script, or Hookwatch before a restore, may already have redelivered them."
    " Sending them again would make your app process those events twice."
)


def statement(progress: Progress) -> str:
    job = progress.job
    chosen, owed = queries.preview(job), outcomes.still_owed(job)
    endpoints = ", ".join(
        f"{endpoint.label} ({count:,})" for endpoint, count in chosen.endpoints.most_common()
    )
    lines = [
        f"Redelivery job {job.id} on {job.connection.name}, started by {job.actor} at {_utc(job.started_at)}.",
        f"It covered {plural(job.total, 'dead letter')} for {endpoints},"
        f" from events between {_utc(chosen.oldest)} and {_utc(chosen.newest)}.",
        *([f"It ended at {_utc(job.finished_at)}. {job.note or ''}"] if job.finished_at else []),
        *([f"{job.overridden_by} accepted the risk of duplicates."] if job.overridden_by else []),
        *(_tally(progress, fate) for fate in WORDING if progress.fates[fate]),
        f"As of {_utc(clock.now())}, {f'{owed:,}' if owed else 'none'} of them"
        f" {'are' if owed > 1 else 'is'} still owed.",
    ]
    if progress.left_out:
        lines.append(
            f"Left out of the job, and not counted above: {progress.left_out:,}."
            f" The first is {queries.first_omission(job)}"
        )
    return "\n".join(map(one_line, lines))


def warnings(progress: Progress) -> list[str]:
    found = [waiting] if (waiting := why_waiting(progress)) else []
    if held := progress.fates[ItemOutcome.HELD]:
        found.append(f"{plural(held, 'dead letter')} held back. {progress.reasons[ItemOutcome.HELD]} {RISK}")
    return found


def why_waiting(progress: Progress) -> str | None:
    provider = progress.job.connection.profile.label
    if until := progress.rate_limited_until:
        return f"{provider} asked Hookwatch to wait until {until:%H:%M:%S} UTC."
    if progress.job.awaiting_list:
        return f"Hookwatch is waiting for {provider}’s list to show a recent redelivery."
    return None


def _tally(progress: Progress, fate: ItemOutcome) -> str:
    count, reason = progress.fates[fate], progress.reasons.get(fate)
    line = f"- {count:,} {WORDING[fate]}"
    if not reason or fate is ItemOutcome.CANCELLED:
        return line
    return f"{line}. {'For example: ' if count > 1 else ''}{clip(reason, LONGEST_REASON)}"


def _utc(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "an unknown time"
