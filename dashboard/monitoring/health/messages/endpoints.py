"""The words of the findings about endpoints."""

from datetime import datetime

from dashboard.core.clock import in_utc
from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message
from dashboard.operations.endpoint_moves.models import MoveStep


@message("finding.suspended")
def suspended(endpoint: str) -> str:
    return _("%(endpoint)s is suspended", endpoint=endpoint)


@message("finding.suspended_detail")
def suspended_detail(provider: str) -> str:
    return _("%(provider)s is discarding its events.", provider=provider)


@message("finding.suspended_advice")
def suspended_advice() -> str:
    return _("Fix the receiver, reactivate the endpoint, and then recover what it missed.")


@message("finding.suspended_again")
def suspended_again() -> str:
    return _("It has been suspended again.")


@message("finding.was_suspended")
def was_suspended(endpoint: str, count: int) -> str:
    return ngettext(
        "%(endpoint)s was suspended, and has %(num)s unresolved dead letter",
        "%(endpoint)s was suspended, and has %(num)s unresolved dead letters",
        count,
        endpoint=endpoint,
    )


@message("finding.unreconciled")
def unreconciled(endpoint: str) -> str:
    return _("A suspension of %(endpoint)s must be reconciled by hand", endpoint=endpoint)


@message("finding.unreconciled_detail")
def unreconciled_detail(start: datetime, end: datetime | None) -> str:
    if end is None:
        return _("Hookwatch cannot list all the events that were lost since %(start)s.", start=in_utc(start))
    return _(
        "Hookwatch cannot list all the events that were lost from %(start)s to %(end)s.",
        start=in_utc(start),
        end=in_utc(end),
    )


@message("finding.unreconciled_advice")
def unreconciled_advice(provider: str) -> str:
    return _(
        "Compare your app’s records with %(provider)s’s for that time, then close this.", provider=provider
    )


@message("finding.unrecorded")
def unrecorded(endpoint: str) -> str:
    return _("Hookwatch is listing what %(endpoint)s missed", endpoint=endpoint)


@message("finding.unrecorded_detail")
def unrecorded_detail() -> str:
    return _("The events of its suspension are not all listed as dead letters yet.")


@message("finding.unrecorded_advice")
def unrecorded_advice() -> str:
    return _("This takes a few seconds. With no worker, run hookwatch sync.")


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


@message("finding.endpoint_move")
def endpoint_move(endpoint: str) -> str:
    return _("Move of %(endpoint)s", endpoint=endpoint)


@message("finding.endpoint_move_detail")
def endpoint_move_detail(step: MoveStep, actor: str) -> str:
    states = {
        MoveStep.REGISTER: _("It has no new endpoint yet."),
        MoveStep.STORE: _("Nobody has confirmed that the new secret is stored."),
        MoveStep.REPLAY: _("The old endpoint’s backlog is not resolved yet."),
        MoveStep.FINISH: _("The checklist is still open."),
    }
    state = states.get(step) or _("Both endpoints are in use, so your app may get each event twice.")
    return " ".join([_("%(actor)s began it.", actor=actor), state])
