"""A job's result in plain text, for an incident report, a terminal or a script."""

from collections.abc import Iterator
from datetime import datetime

from dashboard.core import clock
from dashboard.core.i18n import _, lazy_gettext, lazy_pgettext, ngettext, number
from dashboard.core.text import clip, one_line
from dashboard.operations.recovery import outcomes, queries
from dashboard.operations.recovery.models import Job
from dashboard.operations.recovery.outcomes import ItemOutcome, Progress

LABELS = {
    ItemOutcome.RECOVERED: lazy_pgettext("events", "Delivered"),
    ItemOutcome.AWAITED: lazy_gettext("Sent, with no outcome yet"),
    ItemOutcome.RETRYING: lazy_gettext("Sent, and still being retried"),
    ItemOutcome.FAILED_AGAIN: lazy_gettext("Sent, and failed again"),
    ItemOutcome.UNCONFIRMED: lazy_gettext(
        "Unconfirmed (the reply was lost, and no new delivery has been seen)"
    ),
    ItemOutcome.REFUSED: lazy_gettext("Refused by the provider"),
    ItemOutcome.HELD: lazy_gettext("Held back, and not sent"),
    ItemOutcome.SKIPPED: lazy_gettext("Skipped, because it changed after the preview"),
    ItemOutcome.CANCELLED: lazy_gettext("Not sent, because the job was cancelled"),
    ItemOutcome.QUEUED: lazy_gettext("Not sent yet"),
}
_OF_REPLAYS = LABELS | {
    ItemOutcome.UNCONFIRMED: lazy_gettext("Unconfirmed (the receiver may have processed it)"),
    ItemOutcome.REFUSED: lazy_gettext("Refused by the receiver"),
}
LONGEST_REASON = 200
RISK = lazy_gettext(
    "A script, or Hookwatch before a restore, may already have redelivered them."
    " Sending them again would make your app process those events twice."
)


def label(job: Job, outcome: ItemOutcome) -> str:
    return str((_OF_REPLAYS if job.is_replay else LABELS)[outcome])


def statement(progress: Progress) -> str:
    """What the job covered, and what became of it."""
    return "\n".join(map(one_line, _lines(progress)))


def warnings(progress: Progress) -> list[str]:
    found = [waiting] if (waiting := why_waiting(progress.job)) else []
    if held := progress.counts[ItemOutcome.HELD]:
        count = (
            ngettext("%(num)s event was held back.", "%(num)s events were held back.", held)
            if progress.job.is_replay
            else ngettext("%(num)s dead letter was held back.", "%(num)s dead letters were held back.", held)
        )
        found.append(f"{count} {progress.reasons[ItemOutcome.HELD]} {RISK}")
    return found


def why_waiting(job: Job) -> str | None:
    provider = job.connection.profile.label
    if until := queries.rate_limited_until(job):
        time = f"{until:%H:%M:%S} UTC"
        if until == job.wait_until:
            return _("The receiver asked Hookwatch to wait until %(time)s.", time=time)
        return _("%(provider)s asked Hookwatch to wait until %(time)s.", provider=provider, time=time)
    if job.awaiting_list:
        return _(
            "Hookwatch is waiting for %(provider)s’s list to show a recent redelivery.", provider=provider
        )
    return None


def _lines(progress: Progress) -> Iterator[str]:
    job = progress.job
    yield from _replay_covered(job) if job.is_replay else _redelivery_covered(job)
    if job.finished_at:
        yield _("It ended at %(time)s. %(note)s", time=_utc(job.finished_at), note=job.note or "")
    if actor := job.overridden_by or job.uncertain_by:
        yield _("%(actor)s accepted the risk of duplicates.", actor=actor)
    yield from (f"- {_tally(progress, outcome)}" for outcome in LABELS if progress.counts[outcome])
    yield (_chosen_unresolved if job.is_replay else _unresolved)(outcomes.count_unresolved(job))
    if progress.left_out:
        yield _(
            "Left out of the job, and not counted above: %(count)s. The first is %(first)s",
            count=number(progress.left_out),
            first=queries.first_omission(job),
        )


def _replay_covered(job: Job) -> Iterator[str]:
    chosen, (source, target) = queries.preview(job), job.route
    yield _("Replay job %(job)s on %(connection)s, started by %(actor)s at %(time)s.", **_start_of(job))
    yield ngettext(
        "It covered %(num)s event for %(target)s, between %(oldest)s and %(newest)s.",
        "It covered %(num)s events for %(target)s, between %(oldest)s and %(newest)s.",
        job.total,
        target=target.label,
        oldest=_utc(chosen.oldest),
        newest=_utc(chosen.newest),
    )
    if source != target:
        yield _("The endpoint that missed them is %(source)s.", source=source.label)


def _redelivery_covered(job: Job) -> Iterator[str]:
    chosen = queries.preview(job)
    yield _("Redelivery job %(job)s on %(connection)s, started by %(actor)s at %(time)s.", **_start_of(job))
    yield ngettext(
        "It covered %(num)s dead letter for %(endpoints)s, from events between %(oldest)s and %(newest)s.",
        "It covered %(num)s dead letters for %(endpoints)s, from events between %(oldest)s and %(newest)s.",
        job.total,
        endpoints=", ".join(f"{each.label} ({number(n)})" for each, n in chosen.endpoints.most_common()),
        oldest=_utc(chosen.oldest),
        newest=_utc(chosen.newest),
    )


def _start_of(job: Job) -> dict[str, object]:
    return {
        "job": job.id,
        "connection": job.connection.name,
        "actor": job.actor,
        "time": _utc(job.started_at),
    }


def _tally(progress: Progress, outcome: ItemOutcome) -> str:
    count, reason = progress.counts[outcome], progress.reasons.get(outcome)
    if not reason or outcome is ItemOutcome.CANCELLED:
        return _("%(outcome)s: %(count)s", outcome=label(progress.job, outcome), count=number(count))
    return ngettext(
        "%(outcome)s: %(num)s. %(reason)s",
        "%(outcome)s: %(num)s. For example: %(reason)s",
        count,
        outcome=label(progress.job, outcome),
        reason=clip(reason, LONGEST_REASON),
    )


def _unresolved(count: int) -> str:
    now = _utc(clock.now())
    if not count:
        return _("As of %(time)s, none of them is unresolved.", time=now)
    return ngettext(
        "As of %(time)s, %(num)s of them is still unresolved.",
        "As of %(time)s, %(num)s of them are still unresolved.",
        count,
        time=now,
    )


def _chosen_unresolved(count: int) -> str:
    return ngettext(
        "As of %(time)s, %(num)s of the chosen dead letters is unresolved.",
        "As of %(time)s, %(num)s of the chosen dead letters are unresolved.",
        count,
        time=_utc(clock.now()),
    )


def _utc(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else _("an unknown time")
