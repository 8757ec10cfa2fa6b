"""What an alert says beyond its finding's own words: its titles, endings and history."""

from datetime import timedelta

from dashboard.core.i18n import _, duration, listed, ngettext, number
from dashboard.core.messages import Message, message
from dashboard.monitoring.alerts.rules import SEVERITY_LABELS, Rule, Severity
from dashboard.providers.values import EndpointStatus

# While it is open


@message("alert.sync_stopped")
def sync_stopped() -> str:
    return _("Sync has stopped, because more tries could lock the account.")


@message("alert.partly_failing")
def partly_failing(endpoint: str) -> str:
    return _("%(endpoint)s is partly failing", endpoint=endpoint)


@message("alert.share_retrying")
def share_retrying(retrying: int, events: int) -> str:
    return ngettext(
        "%(retrying)s of %(num)s recent event is retrying.",
        "%(retrying)s of %(num)s recent events are retrying.",
        events,
        retrying=number(retrying),
    )


@message("alert.stuck")
def stuck(count: int, endpoint: str) -> str:
    return ngettext(
        "%(num)s event stuck at %(endpoint)s",
        "%(num)s events stuck at %(endpoint)s",
        count,
        endpoint=endpoint,
    )


@message("alert.stuck_detail")
def stuck_detail(attempts: int, several: bool) -> str:
    if several:
        return ngettext(
            "The oldest has failed %(num)s time.", "The oldest has failed %(num)s times.", attempts
        )
    return ngettext("It has failed %(num)s time.", "It has failed %(num)s times.", attempts)


@message("alert.acknowledge_if_meant")
def acknowledge_if_meant() -> str:
    return _("If it was intended, acknowledge this alert to close it.")


# Why people are told again


@message("alert.new_cause")
def new_cause() -> str:
    return _("There are new dead letters, with a new cause.")


@message("alert.after_quiet_spell")
def after_quiet_spell() -> str:
    return _("There are new dead letters, after a quiet period.")


@message("alert.more_unconfirmed")
def more_unconfirmed() -> str:
    return _("More redeliveries are unconfirmed.")


@message("alert.back_with_new_cause")
def back_with_new_cause() -> str:
    return _("The problem is back, with a new cause.")


@message("alert.back_after_calm")
def back_after_calm() -> str:
    return _("The problem is back, after a long quiet period.")


@message("alert.relapsed")
def relapsed(calm_needed: timedelta) -> str:
    return _(
        "The problem is back. The alert now stays open until there has been no problem for %(time)s.",
        time=duration(calm_needed),
    )


@message("alert.mute_ended")
def mute_ended() -> str:
    return _("The mute has ended, and the alert is still open.")


@message("alert.reminder")
def reminder() -> str:
    return _("Reminder: nobody has acknowledged this.")


# Titles for once it is over


@message("alert.stuck_over")
def stuck_over(endpoint: str) -> str:
    return _("Events stuck at %(endpoint)s", endpoint=endpoint)


@message("alert.owed_over")
def unresolved_over(endpoint: str) -> str:
    return _("Dead letters at %(endpoint)s", endpoint=endpoint)


@message("alert.unconfirmed_over")
def unconfirmed_over() -> str:
    return _("Redeliveries unconfirmed")


# Why it ended


@message("alert.over")
def over() -> str:
    return _("Hookwatch no longer finds this problem.")


@message("alert.archived")
def archived() -> str:
    return _("The connection was archived.")


@message("alert.turned_off")
def turned_off() -> str:
    return _("An admin turned the rule off.")


@message("alert.thresholds_changed")
def thresholds_changed() -> str:
    return _("An admin changed the rule’s thresholds. Nothing shows that it was fixed.")


@message("alert.meant")
def meant() -> str:
    return _("An operator confirmed that the change was intended.")


@message("alert.credentials_work")
def credentials_work() -> str:
    return _("The credentials work again.")


@message("alert.sync_works")
def sync_works() -> str:
    return _("Sync is working again.")


@message("alert.loss_accepted")
def loss_accepted() -> str:
    return _("An operator accepted that the list lacks those deliveries.")


@message("alert.list_complete")
def list_complete() -> str:
    return _("The list has every known delivery again.")


@message("alert.endpoint_deactivated")
def endpoint_deactivated() -> str:
    return _("The endpoint was deactivated.")


@message("alert.written_off")
def written_off() -> str:
    return _("An operator confirmed that the endpoint is out of use.")


@message("alert.address_active")
def address_active() -> str:
    return _("An endpoint at that address is active.")


@message("alert.reactivated")
def reactivated() -> str:
    return _("It is active again.")


@message("alert.nothing_left")
def nothing_left() -> str:
    return _("No event that it missed is unresolved.")


@message("alert.known_again")
def known_again() -> str:
    return _("It is active again. Check for events that it missed.")


@message("alert.status_known")
def status_known(status: EndpointStatus) -> str:
    return _("It is now suspended.") if status is EndpointStatus.SUSPENDED else _("It is now inactive.")


@message("alert.secret_proven")
def secret_proven() -> str:
    return _("A delivery has succeeded since the rotation.")


@message("alert.secret_young")
def secret_young() -> str:
    return _("The secret is within the age allowed.")


@message("alert.succeeding")
def succeeding() -> str:
    return _("Deliveries succeed again.")


@message("alert.none_stuck")
def none_stuck() -> str:
    return _("No event is stuck any more.")


@message("alert.none_overdue")
def none_overdue() -> str:
    return _("No delivery is overdue any more.")


@message("alert.still_undelivered")
def still_undelivered(retrying: int, dead_letters: int, cancelled: int, unknown: int) -> str:
    parts = [
        retrying
        and ngettext("%(num)s delivery awaiting a retry", "%(num)s deliveries awaiting a retry", retrying),
        dead_letters and ngettext("%(num)s dead letter", "%(num)s dead letters", dead_letters),
        cancelled and ngettext("%(num)s cancelled delivery", "%(num)s cancelled deliveries", cancelled),
        unknown
        and ngettext("%(num)s delivery of unknown status", "%(num)s deliveries of unknown status", unknown),
    ]
    return _(
        "Your app is still missing %(list)s.", list=listed([part for part in parts if isinstance(part, str)])
    )


@message("alert.none_owed")
def none_unresolved() -> str:
    return _("Every dead letter there has been recovered or dismissed.")


@message("alert.events_arrive")
def events_arrive() -> str:
    return _("Events are arriving again.")


@message("alert.call_settled")
def call_settled() -> str:
    return _("Sync has shown the outcome, or a person has decided.")


@message("alert.job_moved_on")
def job_moved_on() -> str:
    return _("The job was resumed or cancelled.")


@message("alert.capture_off")
def capture_off() -> str:
    return _("Capture was turned off.")


@message("alert.capture_active")
def capture_active() -> str:
    return _("Capture’s endpoint is active. What came in between was not captured.")


@message("alert.capture_moved")
def capture_moved() -> str:
    return _("Capture no longer uses that endpoint.")


@message("alert.capture_works")
def capture_works() -> str:
    return _("Capture gets events again. The Capture page shows what it missed.")


# Its history


@message("alert.opened")
def opened(detail: Message) -> str:
    return _("Opened. %(detail)s", detail=detail)


@message("alert.recovering")
def recovering(reason: Message) -> str:
    return _("Recovering. %(reason)s", reason=reason)


@message("alert.recovery_did_not_last")
def recovery_did_not_last() -> str:
    return _("The recovery did not last.")


@message("alert.ended")
def ended(reason: Message, recovered: bool) -> str:
    return _("Resolved. %(reason)s", reason=reason) if recovered else _("Closed. %(reason)s", reason=reason)


# The audit log


@message("alert.rule_set")
def rule_set(rule: Rule, enabled: bool, severity: Severity, thresholds: dict[str, int]) -> str:
    numbers = _thresholds(rule, thresholds)
    values = {"rule": rule.spec.label, "settings": "; ".join([str(SEVERITY_LABELS[severity]), *numbers])}
    return (
        _("“%(rule)s” is on. %(settings)s.", **values)
        if enabled
        else _("“%(rule)s” is off. %(settings)s.", **values)
    )


@message("alert.own_thresholds_set")
def own_thresholds_set(rule: Rule, thresholds: dict[str, int]) -> str:
    if not thresholds:
        return _("“%(rule)s” has no thresholds of its own on this connection.", rule=rule.spec.label)
    numbers = "; ".join(_thresholds(rule, thresholds))
    return _(
        "“%(rule)s” has its own thresholds on this connection. %(settings)s.",
        rule=rule.spec.label,
        settings=numbers,
    )


def _thresholds(rule: Rule, values: dict[str, int]) -> list[str]:
    return [
        f"{each.label}: {number(values[each.name])}" for each in rule.spec.thresholds if each.name in values
    ]
