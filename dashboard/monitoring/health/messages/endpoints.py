"""The words of the findings about endpoints."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message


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
