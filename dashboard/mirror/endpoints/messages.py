"""What is stored about endpoints."""

from dashboard.core.i18n import _
from dashboard.core.messages import message
from dashboard.providers.values import EndpointStatus


@message("endpoint.status_seen")
def status_seen(endpoint: str, status: EndpointStatus) -> str:
    return {
        EndpointStatus.ACTIVE: _("%(endpoint)s is active.", endpoint=endpoint),
        EndpointStatus.INACTIVE: _("%(endpoint)s is inactive.", endpoint=endpoint),
        EndpointStatus.SUSPENDED: _("%(endpoint)s is suspended.", endpoint=endpoint),
        EndpointStatus.UNKNOWN: _("The status of %(endpoint)s is unknown.", endpoint=endpoint),
    }[status]


@message("endpoint.account_in_doubt")
def account_in_doubt(connection: str) -> str:
    return _(
        "The new key lists none of the known endpoints of %(connection)s, so it may be another account’s."
        " An admin must choose its account on the connection’s page.",
        connection=connection,
    )


@message("endpoint.details_saved")
def details_saved(address: str, name: str, owner: str, runbook_url: str) -> str:
    none = _("none")
    return _(
        "%(address)s. Name: %(name)s. Owner: %(owner)s. Runbook: %(runbook)s",
        address=address,
        name=name or none,
        owner=owner or none,
        runbook=runbook_url or none,
    )
