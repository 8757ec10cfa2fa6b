"""The words of the findings about capture."""

from dashboard.core.i18n import _, ngettext
from dashboard.core.messages import message
from dashboard.providers.values import EndpointStatus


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
