"""What jobs, their items and their audit entries store."""

from datetime import timedelta

from dashboard.core.i18n import _, duration, listed, ngettext, number
from dashboard.core.messages import Message, message
from dashboard.providers.values import DeliveryStatus

# How a job's dead letters were chosen


@message("job.scope.filter")
def scope_filter(filters: Message | None) -> str:
    if filters is None:
        return _("All unresolved dead letters")
    return _("Dead letters that match the filter (%(filters)s)", filters=filters)


@message("job.scope.ids")
def scope_ids(count: int) -> str:
    return ngettext("%(num)s chosen id", "%(num)s chosen ids", count)


@message("job.scope.held")
def scope_held(job_id: int) -> str:
    return _("Held back by job %(job)s", job=job_id)


@message("job.scope.one")
def scope_one(chain_id: str) -> str:
    return _("Dead letter %(id)s", id=chain_id)


# What was left out of a job


@message("job.dead_letters")
def dead_letters(count: int) -> str:
    return ngettext("%(num)s dead letter", "%(num)s dead letters", count)


@message("job.dead_letters_of")
def dead_letters_of(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s dead letter of %(endpoint)s",
        "%(num)s dead letters of %(endpoint)s",
        count,
        endpoint=endpoint,
    )


@message("job.other_words")
def other_words(count: int, example: str) -> str:
    return ngettext(
        "%(num)s other word, “%(example)s”",
        "%(num)s other words, such as “%(example)s”",
        count,
        example=example,
    )


@message("job.not_ids")
def not_ids() -> str:
    return _("They are not ids.")


@message("job.unknown_id")
def unknown_id() -> str:
    return _("No delivery has this id.")


@message("job.damaged_id")
def damaged_id() -> str:
    return _("It looks like an id, but a character is missing, extra or wrong.")


@message("job.ambiguous_id")
def ambiguous_id(count: int) -> str:
    return ngettext(
        "%(num)s delivery starts with this. Give the whole id.",
        "%(num)s deliveries start with this. Give the whole id.",
        count,
    )


@message("job.not_a_dead_letter")
def not_a_dead_letter() -> str:
    return _("It is not a dead letter.")


@message("job.changed_since_job")
def changed_since_job(job_id: int) -> str:
    return _("Redelivered, dismissed or otherwise changed since job %(job)s.", job=job_id)


# Why a dead letter was not sent or dismissed


@message("job.item.under_way")
def under_way() -> str:
    return _("A redelivery or a replay is already queued or in progress.")


@message("job.item.unconfirmed")
def unconfirmed() -> str:
    return _("An earlier redelivery or replay is unconfirmed, so a person must decide.")


@message("job.item.recovered")
def recovered() -> str:
    return _("It has been delivered.")


@message("job.item.dismissed")
def dismissed() -> str:
    return _("It was dismissed.")


@message("job.item.partly_replayed")
def partly_replayed() -> str:
    return _("An event that may match this delivery has been replayed, so a redelivery could be a duplicate.")


@message("job.item.no_longer_dead")
def no_longer_dead() -> str:
    return _("The provider no longer lists it as a dead letter.")


@message("job.item.overtaken")
def overtaken() -> str:
    return _("It was redelivered meanwhile, and failed again.")


@message("job.item.sent_before")
def sent_before() -> str:
    return _("It has been redelivered before.")


@message("job.item.withdrawn")
def withdrawn() -> str:
    return _("Its call was withdrawn.")


@message("job.item.changed")
def changed_after_preview() -> str:
    return _("It changed after the preview.")


@message("job.item.endpoint_inactive")
def endpoint_inactive() -> str:
    return _("Its endpoint is inactive, and a redelivery can only go to the same endpoint.")


@message("job.item.endpoint_suspended")
def endpoint_suspended() -> str:
    return _("Its endpoint is suspended.")


@message("job.item.endpoint_unknown")
def endpoint_unknown() -> str:
    return _("Its endpoint’s status is unknown.")


@message("job.item.unreadable_row")
def in_unreadable_row() -> str:
    return _("A row that could not be read mentions it, and may be a redelivery.")


@message("job.item.unlisted")
def unlisted() -> str:
    return _("It is no longer in the provider’s list, so an earlier redelivery could be hidden.")


@message("job.item.newer_unlisted")
def newer_unlisted() -> str:
    return _("The provider’s list lacks newer deliveries, so an earlier redelivery could be hidden.")


@message("job.item.no_error")
def failed_without_error(status: DeliveryStatus) -> str:
    return {
        DeliveryStatus.CANCELLED: _("The provider cancelled it."),
        DeliveryStatus.UNKNOWN: _("Its status is unknown."),
    }.get(status, _("The provider gave no error."))


# Why a job paused or ended


@message("job.paused_by")
def paused_by(actor: str) -> str:
    return _("Paused by %(actor)s.", actor=actor)


@message("job.cancelled_by")
def cancelled_by(actor: str) -> str:
    return _("Cancelled by %(actor)s.", actor=actor)


@message("job.cancelled")
def cancelled() -> str:
    return _("The job was cancelled.")


@message("job.undone_by")
def undone_by(actor: str) -> str:
    return _("Undone by %(actor)s.", actor=actor)


@message("job.restored")
def restored() -> str:
    return _("The database was restored from a backup, so some of this may have been sent since.")


@message("job.canary_failed")
def canary_failed(endpoint: str, problem: Message) -> str:
    return _("The canary to %(endpoint)s failed: %(problem)s", endpoint=endpoint, problem=problem)


@message("job.receiver_failing")
def receiver_failing(endpoint: str, failed: int, total: int, problem: Message) -> str:
    return ngettext(
        "%(num)s of the last %(total)s events sent to %(endpoint)s failed. The error: %(problem)s",
        "%(num)s of the last %(total)s events sent to %(endpoint)s failed. The latest error: %(problem)s",
        failed,
        total=total,
        endpoint=endpoint,
        problem=problem,
    )


@message("job.calls_failing")
def calls_failing(provider: str, endpoint: str, failed: int, total: int, problem: Message) -> str:
    return _(
        "%(provider)s refused or did not confirm %(failed)s of the last %(total)s calls for %(endpoint)s."
        " The latest error: %(problem)s",
        provider=provider,
        failed=failed,
        total=total,
        endpoint=endpoint,
        problem=problem,
    )


@message("job.probe_unconfirmed")
def probe_unconfirmed(provider: str, endpoint: str, problem: Message) -> str:
    return _(
        "%(provider)s did not confirm a redelivery to %(endpoint)s, and its list does not show it."
        " That list may be incomplete, so nothing more was sent. The error: %(problem)s",
        provider=provider,
        endpoint=endpoint,
        problem=problem,
    )


@message("job.no_outcome")
def no_outcome(waited: timedelta) -> str:
    return _(
        "No first outcome was seen for %(duration)s, so nothing more was sent.", duration=duration(waited)
    )


@message("job.endpoints_inactive")
def endpoints_inactive(endpoints: list[str]) -> str:
    return ngettext(
        "%(endpoints)s is no longer active.",
        "%(endpoints)s are no longer active.",
        len(endpoints),
        endpoints=listed(endpoints),
    )


# For the audit log


@message("job.started")
def started(count: int, per_second: float, scope: Message) -> str:
    return ngettext(
        "%(num)s dead letter at %(pace)s a second. %(scope)s",
        "%(num)s dead letters at %(pace)s a second. %(scope)s",
        count,
        pace=number(per_second),
        scope=scope,
    )


@message("job.finished")
def finished(sent: int, total: int) -> str:
    return ngettext("%(num)s of %(total)s sent", "%(num)s of %(total)s sent", sent, total=number(total))


@message("job.resumed_without_canary")
def resumed_without_canary() -> str:
    return _("Resumed without a canary")


@message("job.resumed_without_brake")
def resumed_without_brake() -> str:
    return _("Resumed with the automatic pause off")


@message("job.resumed_without_outcomes")
def resumed_without_outcomes() -> str:
    return _("Resumed without waiting for the missing outcomes")


@message("job.duplicates_accepted")
def duplicates_accepted(subject: Message, held_in: int) -> str:
    return _(
        "Accepted that %(subject)s, held back by job %(job)s, may be processed twice."
        " The provider’s list could be hiding an earlier redelivery.",
        subject=subject,
        job=held_in,
    )


@message("job.dismissed")
def dismissed_in_bulk(count: int, reason: str) -> str:
    return ngettext(
        "%(num)s dead letter: %(reason)s", "%(num)s dead letters: %(reason)s", count, reason=reason
    )


@message("job.no_lost_reply")
def no_lost_reply() -> str:
    return _("It is unconfirmed, but not because a redelivery’s reply was lost. Replay it, or dismiss it.")


@message("job.timed_out")
def timed_out() -> str:
    return _("It timed out or was cut off, so your app may already have processed the event.")
