"""The words of each finding, in the order of `checks/`. Alerts store them as codes."""

from datetime import datetime, timedelta

from dashboard.core import clock
from dashboard.core.i18n import _, between, duration, ngettext
from dashboard.core.messages import Message, message
from dashboard.ledger.models import Kind
from dashboard.mirror.deliveries import causes
from dashboard.operations.recovery.models import PauseReason
from dashboard.operations.rotation.models import CutoverStep
from dashboard.providers.values import EndpointStatus


@message("finding.sentences")
def sentences(parts: list[Message]) -> str:
    return " ".join(map(str, parts))


# Sync


@message("finding.refused")
def refused(provider: str) -> str:
    return _("%(provider)s refused Hookwatch’s credentials", provider=provider)


@message("finding.refused_advice")
def refused_advice() -> str:
    return _(
        "Correct the connection’s credentials, or try again. Until then, a failing receiver goes unnoticed."
    )


@message("finding.sync_down")
def sync_down() -> str:
    return _("Sync is down")


@message("finding.pages_may_be_wrong")
def pages_may_be_wrong() -> str:
    return _("Hookwatch’s pages may be wrong.")


@message("finding.sync_down_advice")
def sync_down_advice() -> str:
    return _(
        "Check the provider’s status, and Hookwatch’s network and log. Until then, a failing receiver goes unnoticed."
    )


@message("finding.incomplete")
def incomplete(provider: str) -> str:
    return _("%(provider)s’s list of deliveries is incomplete", provider=provider)


@message("finding.incomplete_detail")
def incomplete_detail(count: int, endpoint: str | None) -> str:
    if endpoint is None:
        return ngettext(
            "It lacks %(num)s known delivery. It may hide failures and redeliveries too.",
            "It lacks %(num)s known deliveries. It may hide failures and redeliveries too.",
            count,
        )
    return ngettext(
        "It lacks %(num)s known delivery of %(endpoint)s. It may hide failures and redeliveries too.",
        "It lacks %(num)s known deliveries of %(endpoint)s. It may hide failures and redeliveries too.",
        count,
        endpoint=endpoint,
    )


@message("finding.incomplete_advice")
def incomplete_advice(provider: str) -> str:
    return _(
        "Ask %(provider)s why. Until the list is complete, a redelivery could be sent twice.",
        provider=provider,
    )


@message("finding.empty_list")
def empty_list(provider: str, endpoint: str) -> str:
    return _("%(provider)s lists no delivery for %(endpoint)s", provider=provider, endpoint=endpoint)


@message("finding.empty_list_detail")
def empty_list_detail() -> str:
    return _("It had deliveries before, so Hookwatch may not see failures.")


@message("finding.empty_list_advice")
def empty_list_advice() -> str:
    return _("Trigger an event, and check that it appears.")


@message("finding.unreadable")
def unreadable(count: int) -> str:
    return ngettext("%(num)s row could not be read", "%(num)s rows could not be read", count)


@message("finding.unreadable_detail")
def unreadable_detail(count: int) -> str:
    return ngettext(
        "The counts on these pages leave it out.", "The counts on these pages leave them out.", count
    )


@message("finding.importing")
def importing() -> str:
    return _("The history is still being read")


@message("finding.importing_detail")
def importing_detail() -> str:
    return _("Until it has been read in full, these numbers are partial.")


@message("finding.checking")
def checking() -> str:
    return _("Hookwatch is checking that it missed nothing")


@message("finding.checking_detail")
def checking_detail() -> str:
    return _("It is reading the whole history again.")


@message("finding.see_sync_page")
def see_sync_page() -> str:
    return _("The Sync page has the details.")


# Endpoints


@message("finding.suspended")
def suspended(endpoint: str) -> str:
    return _("%(endpoint)s is suspended", endpoint=endpoint)


@message("finding.suspended_detail")
def suspended_detail(provider: str) -> str:
    return _("%(provider)s is throwing its events away.", provider=provider)


@message("finding.suspended_advice")
def suspended_advice() -> str:
    return _("Fix the receiver, then reactivate the endpoint.")


@message("finding.registered")
def registered(endpoint: str) -> str:
    return _("%(endpoint)s was registered outside Hookwatch", endpoint=endpoint)


@message("finding.registered_detail")
def registered_detail(event_types: int | None) -> str:
    if event_types is None:
        return _("A new endpoint receives every payment event.")
    return ngettext(
        "A new endpoint receives %(num)s type of event.",
        "A new endpoint receives %(num)s types of event.",
        event_types,
    )


@message("finding.registered_advice")
def registered_advice() -> str:
    return _("If nobody knows it, take it out of use and change the provider’s credentials.")


@message("finding.deactivated")
def deactivated(endpoint: str) -> str:
    return _("%(endpoint)s was deactivated outside Hookwatch", endpoint=endpoint)


@message("finding.deactivated_detail")
def deactivated_detail() -> str:
    return _("It gets no more events.")


@message("finding.deactivated_advice")
def deactivated_advice() -> str:
    return _("If your app still needs it, register its address again.")


@message("finding.unknown_endpoint")
def unknown_endpoint(endpoint: str) -> str:
    return _("%(endpoint)s is no longer known to be active", endpoint=endpoint)


@message("finding.unknown_endpoint_detail")
def unknown_endpoint_detail(provider: str) -> str:
    return _(
        "%(provider)s has stopped listing it, or gives a status that Hookwatch does not know. It may get no events.",
        provider=provider,
    )


@message("finding.unknown_endpoint_advice")
def unknown_endpoint_advice(provider: str) -> str:
    return _("Look it up at %(provider)s, and check that your app still gets events.", provider=provider)


@message("finding.no_endpoint")
def no_endpoint() -> str:
    return _("No endpoint is active")


@message("finding.no_endpoint_detail")
def no_endpoint_detail() -> str:
    return _("Your app gets no events.")


@message("finding.no_endpoint_advice")
def no_endpoint_advice() -> str:
    return _("Register an endpoint.")


# Deliveries


@message("finding.failing")
def failing(endpoint: str) -> str:
    return _("%(endpoint)s is failing", endpoint=endpoint)


@message("finding.retrying")
def retrying(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s delivery is retrying at %(endpoint)s",
        "%(num)s deliveries are retrying at %(endpoint)s",
        count,
        endpoint=endpoint,
    )


@message("finding.cause")
def cause(key: str) -> str:
    return _("Cause: %(cause)s.", cause=_cause_name(key))


@message("finding.latest_cause")
def latest_cause(key: str) -> str:
    return _("Latest cause: %(cause)s.", cause=_cause_name(key))


def _cause_name(key: str) -> str:
    """The text of an unrecognised error may hold the receiver's reply, so it stays out of notices."""
    return _("an unrecognised error") if key.startswith(causes.UNRECOGNISED) else causes.describe(key).label


@message("finding.remedy")
def remedy(key: str, after_rotation: bool) -> str:
    return causes.describe(key, after_rotation=after_rotation).remedy


@message("finding.countdown")
def countdown(provider: str, count: int, earliest: datetime, latest: datetime, some_are_dead: bool) -> str:
    values = {"provider": provider, "time": between(earliest - clock.now(), latest - clock.now())}
    if count == 1:
        deadline = _("%(provider)s will give up on it in %(time)s.", **values)
    elif some_are_dead:
        deadline = _("%(provider)s will give up on the next in %(time)s.", **values)
    else:
        deadline = _("%(provider)s will give up on the first in %(time)s.", **values)
    return " ".join(
        [ngettext("%(num)s delivery is retrying.", "%(num)s deliveries are retrying.", count), deadline]
    )


@message("finding.retry_under_way")
def retry_under_way() -> str:
    return _("A retry is under way.")


@message("finding.retries_run_out")
def retries_run_out() -> str:
    return _("Its retries have run out, and nothing has succeeded since.")


@message("finding.stalled")
def stalled(endpoint: str) -> str:
    return _("Deliveries to %(endpoint)s have stalled", endpoint=endpoint)


@message("finding.stalled_detail")
def stalled_detail(provider: str, count: int, longest: timedelta) -> str:
    return ngettext(
        "%(provider)s has left %(num)s delivery waiting for %(time)s.",
        "%(provider)s has left %(num)s deliveries waiting, for up to %(time)s.",
        count,
        provider=provider,
        time=duration(longest),
    )


@message("finding.stalled_advice")
def stalled_advice(provider: str) -> str:
    return _("Check %(provider)s’s own status, and tell its support.", provider=provider)


@message("finding.owed")
def unresolved(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s unresolved dead letter at %(endpoint)s",
        "%(num)s unresolved dead letters at %(endpoint)s",
        count,
        endpoint=endpoint,
    )


@message("finding.owed_detail")
def unresolved_detail(provider: str, count: int) -> str:
    return ngettext(
        "%(provider)s has given up on it.", "%(provider)s has given up on them.", count, provider=provider
    )


@message("finding.owed_advice")
def unresolved_advice(can_redeliver: bool) -> str:
    if can_redeliver:
        return _("Fix the receiver, then redeliver. Dismiss what your app no longer needs.")
    return _("Nothing can be redelivered to this endpoint. Reconcile by hand, then dismiss.")


@message("finding.dropped")
def dropped(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s unfinished delivery to %(endpoint)s has disappeared",
        "%(num)s unfinished deliveries to %(endpoint)s have disappeared",
        count,
        endpoint=endpoint,
    )


@message("finding.dropped_detail")
def dropped_detail(provider: str) -> str:
    return _(
        "%(provider)s has no record any more, so Hookwatch cannot say that your app got the event.",
        provider=provider,
    )


@message("finding.unknown_delivery")
def unknown_delivery(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s delivery to %(endpoint)s has an unknown status",
        "%(num)s deliveries to %(endpoint)s have an unknown status",
        count,
        endpoint=endpoint,
    )


@message("finding.unknown_delivery_detail")
def unknown_delivery_detail(provider: str) -> str:
    return _(
        "%(provider)s sent a status that Hookwatch does not know, so it cannot say that your app got the event.",
        provider=provider,
    )


@message("finding.in_doubt_advice")
def in_doubt_advice(count: int) -> str:
    return ngettext("Check your app, then dismiss it.", "Check your app, then dismiss each one.", count)


# Traffic


@message("finding.silent")
def silent(endpoint: str) -> str:
    return _("%(endpoint)s has gone silent", endpoint=endpoint)


@message("finding.silent_detail")
def silent_detail(silence: timedelta, usual: int) -> str:
    return ngettext(
        "No event for %(time)s. It usually gets at least %(num)s event in this part of the week.",
        "No event for %(time)s. It usually gets at least %(num)s events in this part of the week.",
        usual,
        time=duration(silence),
    )


@message("finding.silent_advice")
def silent_advice(provider: str) -> str:
    return _("Check that payments are being made, and check %(provider)s’s own status.", provider=provider)


# Secrets


@message("finding.cutover")
def cutover(endpoint: str, registering: bool) -> str:
    if registering:
        return _("Registration of %(endpoint)s", endpoint=endpoint)
    return _("Rotation of %(endpoint)s", endpoint=endpoint)


@message("finding.cutover_detail")
def cutover_detail(step: CutoverStep, actor: str, age: timedelta) -> str:
    states = {
        CutoverStep.CALLING: _("The reply has not come yet."),
        CutoverStep.IN_DOUBT: _("The reply was lost, so nobody has the new secret."),
        CutoverStep.STORE: _("Nobody has confirmed that the new secret is stored."),
    }
    call = _("%(actor)s made the call %(time)s ago.", actor=actor, time=duration(age))
    return " ".join([call, states.get(step) or _("The checklist is still open.")])


@message("finding.open_the_checklist")
def open_the_checklist() -> str:
    return _("Finish it on its checklist.")


@message("finding.unproven_secret")
def unproven_secret(endpoint: str) -> str:
    return _("The new secret of %(endpoint)s is unverified, and deliveries fail", endpoint=endpoint)


@message("finding.unproven_secret_detail")
def unproven_secret_detail() -> str:
    return _("No delivery has proved that the receiver has the new secret.")


@message("finding.unproven_secret_advice")
def unproven_secret_advice() -> str:
    return _("Deploy the new secret to every receiver. If nobody has it, rotate again.")


@message("finding.doubted_secret")
def doubted_secret(endpoint: str) -> str:
    return _("The secret of %(endpoint)s may be dead", endpoint=endpoint)


@message("finding.doubted_secret_detail")
def doubted_secret_detail(actor: str) -> str:
    return _("%(actor)s closed a rotation whose reply was lost.", actor=actor)


@message("finding.doubted_secret_advice")
def doubted_secret_advice(has_history: bool) -> str:
    if has_history:
        return _("No delivery has succeeded since. Trigger an event to test it.")
    return _("Check the receiver’s logs, then confirm what they show.")


@message("finding.old_secret")
def old_secret(endpoint: str) -> str:
    return _("The secret of %(endpoint)s is due for rotation", endpoint=endpoint)


@message("finding.old_secret_detail")
def old_secret_detail(age: timedelta, issued_here: bool) -> str:
    if issued_here:
        return _("It was issued %(time)s ago.", time=duration(age))
    return _("Hookwatch has watched it for %(time)s, and knows of no rotation.", time=duration(age))


@message("finding.old_secret_advice")
def old_secret_advice() -> str:
    return _("Rotate it from the endpoint’s page, at a time when you can deploy.")


# Work


@message("finding.job")
def job(job_id: int, total: int) -> str:
    return ngettext(
        "Job %(id)s: redelivering %(num)s dead letter",
        "Job %(id)s: redelivering %(num)s dead letters",
        total,
        id=job_id,
    )


@message("finding.job_detail")
def job_detail(actor: str) -> str:
    return _("Started by %(actor)s.", actor=actor)


@message("finding.job_advice")
def job_advice() -> str:
    return _("Its page shows its progress.")


@message("finding.job_paused")
def job_paused(job_id: int) -> str:
    return _("Job %(id)s paused itself", id=job_id)


@message("finding.job_paused_detail")
def job_paused_detail(halt: PauseReason, total: int) -> str:
    """In place of the job's own note, which may quote the receiver's reply."""
    reasons = {
        PauseReason.CANARY: _("Its first redelivery failed, so the receiver is not ready."),
        PauseReason.BRAKE: _("Too many of its redeliveries failed."),
        PauseReason.NO_OUTCOME: _("The provider has not attempted the redeliveries that it accepted."),
        PauseReason.PROVIDER: _("The provider could not be read or used."),
        PauseReason.RESTORED: _("The database was restored from a backup."),
    }
    size = ngettext("It covers %(num)s dead letter.", "It covers %(num)s dead letters.", total)
    return " ".join(filter(None, [reasons.get(halt), size]))


@message("finding.job_paused_advice")
def job_paused_advice() -> str:
    return _("Read why on the job’s page. Fix the cause, then resume it, or cancel it.")


@message("finding.unconfirmed")
def unconfirmed(count: int) -> str:
    return ngettext("%(num)s redelivery unconfirmed", "%(num)s redeliveries unconfirmed", count)


@message("finding.unconfirmed_detail")
def unconfirmed_detail() -> str:
    return _("The reply was lost, and no new delivery has been seen.")


@message("finding.unconfirmed_advice")
def unconfirmed_advice() -> str:
    return _("Check whether your app got the event, then decide. Hookwatch will not send again by itself.")


@message("finding.unconfirmed_call")
def unconfirmed_call(kind: Kind, endpoint: str) -> str:
    if kind is Kind.REGISTER:
        return _("A call to register an endpoint is unconfirmed")
    return {
        Kind.ROTATE: _("A call to rotate the secret of %(endpoint)s is unconfirmed", endpoint=endpoint),
        Kind.DEACTIVATE: _("A call to deactivate %(endpoint)s is unconfirmed", endpoint=endpoint),
        Kind.REACTIVATE: _("A call to reactivate %(endpoint)s is unconfirmed", endpoint=endpoint),
    }[kind]


@message("finding.unconfirmed_call_detail")
def unconfirmed_call_detail(actor: str) -> str:
    return _(
        "%(actor)s made the call. The reply was lost, so it may or may not have been carried out.",
        actor=actor,
    )


@message("finding.unconfirmed_call_advice")
def unconfirmed_call_advice() -> str:
    return _("Decide what to do. Hookwatch will not call again by itself.")


# Capture


@message("finding.capture_stopped")
def capture_stopped() -> str:
    return _("Capture has stopped")


@message("finding.capture_stopped_detail")
def capture_stopped_detail(provider: str, status: EndpointStatus) -> str:
    known = {
        EndpointStatus.INACTIVE: _(
            "Its endpoint is inactive at %(provider)s, so payloads are not being kept.", provider=provider
        ),
        EndpointStatus.SUSPENDED: _(
            "%(provider)s has suspended its endpoint, so payloads are not being kept.", provider=provider
        ),
    }
    return known.get(status) or _(
        "Its endpoint has an unknown status at %(provider)s, so payloads may not be kept.", provider=provider
    )


@message("finding.capture_stopped_advice")
def capture_stopped_advice() -> str:
    return _("Reactivate it, or turn it on again, on the Capture page.")


@message("finding.capture_failing")
def capture_failing() -> str:
    return _("Capture is failing")


@message("finding.capture_failing_detail")
def capture_failing_detail(provider: str) -> str:
    return _(
        "%(provider)s cannot deliver to capture’s address, so payloads are not being kept.", provider=provider
    )


@message("finding.capture_address_advice")
def capture_address_advice() -> str:
    return _("Check that the provider can reach Hookwatch’s capture URL, through any proxy.")


@message("finding.capture_lacks_payloads")
def capture_lacks_payloads() -> str:
    return _("Capture may be missing payloads")


@message("finding.capture_bypassed_detail")
def capture_bypassed_detail(provider: str, count: int) -> str:
    return ngettext(
        "%(provider)s counts %(num)s recent event as delivered that Hookwatch does not have.",
        "%(provider)s counts %(num)s recent events as delivered that Hookwatch does not have.",
        count,
        provider=provider,
    )


@message("finding.capture_refusing_detail")
def capture_refusing_detail() -> str:
    return _("Hookwatch has refused a request to capture’s address, and has accepted none since.")


@message("finding.capture_in_doubt_detail")
def capture_in_doubt_detail() -> str:
    return _("The reply that held capture’s secret was lost.")


@message("finding.see_capture_page")
def see_capture_page() -> str:
    return _("The Capture page says what to do. Your app’s own deliveries are not affected.")
