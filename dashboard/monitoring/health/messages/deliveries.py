"""The words of the findings about deliveries."""

from datetime import datetime, timedelta

from dashboard.core import clock
from dashboard.core.i18n import _, between, duration, ngettext
from dashboard.core.messages import message
from dashboard.mirror.deliveries import causes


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
    return _("A retry is in progress.")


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


@message("finding.lost_detail")
def lost_detail(provider: str, count: int) -> str:
    return ngettext(
        "It happened during or near a suspension, and %(provider)s cannot send it again.",
        "They happened during or near a suspension, and %(provider)s cannot send them again.",
        count,
        provider=provider,
    )


@message("finding.lost_advice")
def lost_advice() -> str:
    return _(
        "Fix the receiver, then replay them to an active endpoint. Dismiss what your app no longer needs."
    )


@message("finding.dismissed")
def dismissed(count: int) -> str:
    return ngettext(
        "%(num)s dead letter was dismissed rather than delivered.",
        "%(num)s dead letters were dismissed rather than delivered.",
        count,
    )
