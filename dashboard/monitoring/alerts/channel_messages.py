"""What is stored about channels and the heartbeat: their errors, and the details of their audit entries."""

from dashboard.core import languages
from dashboard.core.i18n import _, lazy_gettext, listed, number
from dashboard.core.messages import Message, message
from dashboard.monitoring.alerts.rules import Severity

SEVERITIES_SENT = {
    Severity.INFO: lazy_gettext("Every alert"),
    Severity.WARNING: lazy_gettext("Critical alerts and warnings"),
    Severity.CRITICAL: lazy_gettext("Only critical alerts"),
}
"""By a channel's least severity."""


@message("channel.saved")
def saved(
    service: str,
    severity: Severity,
    url_replaced: bool,
    endpoints: list[str] | None = None,
    language: str = "en",
) -> str:
    values = {"service": service, "alerts": SEVERITIES_SENT[severity]}
    if endpoints:
        values["alerts"] = _(
            "%(alerts)s, limited to %(names)s", alerts=values["alerts"], names=listed(endpoints)
        )
    if language != "en":
        values["service"] = f"{service}, {languages.name_of(language)}"
    if url_replaced:
        return _("%(service)s: %(alerts)s. The URL was replaced.", **values)
    return _("%(service)s: %(alerts)s.", **values)


@message("channel.unreadable_url")
def unreadable_url() -> str:
    return _(
        "Apprise cannot read that URL. It should look like slack://TokenA/TokenB/TokenC,"
        " mailtos://user:password@example.com or jsons://example.com/alerts."
    )


@message("channel.not_one_url")
def not_one_url(longest: int) -> str:
    return _("Give one URL, of at most %(longest)s characters.", longest=number(longest))


@message("channel.bad_setting")
def bad_setting(position: int, problem: Message) -> str:
    return _("URL %(position)s of HOOKWATCH_ALERT_URLS: %(problem)s", position=position, problem=problem)


@message("channel.url_lost")
def url_lost() -> str:
    return _("The URL was lost with Hookwatch’s key. Enter it again.")


@message("channel.never_closed")
def never_closed(service: str) -> str:
    return _(
        "Hookwatch cannot close an incident at %(service)s, so the end of an alert would page someone again.",
        service=service,
    )


@message("channel.needs_its_own_url")
def needs_its_own_url(service: str, example: str) -> str:
    return _(
        "Plain JSON cannot open and close an incident at %(service)s. Use a URL like %(example)s.",
        service=service,
        example=example,
    )


@message("channel.retired_teams_webhook")
def retired_teams_webhook() -> str:
    return _(
        "Microsoft has retired this kind of Teams webhook."
        " In Teams, add a webhook under Workflows, and paste its URL."
    )


@message("channel.unreachable")
def unreachable() -> str:
    return _("The service could not be reached, did not answer in time, or refused the sign-in.")


@message("channel.not_accepted")
def not_accepted() -> str:
    return _("The service did not accept the notification. Check the URL.")


@message("channel.answered")
def answered(status: int) -> str:
    return _("The service answered HTTP %(status)s.", status=status)


@message("channel.destinations_missed")
def destinations_missed(names: list[str]) -> str:
    if not names:
        return _("Notifications do not reach some of the URL’s destinations. The others get them.")
    return _(
        "Notifications do not reach %(names)s. The URL’s other destinations get them.", names=listed(names)
    )


@message("heartbeat.unreachable")
def monitor_unreachable() -> str:
    return _("The monitor could not be reached.")


@message("heartbeat.answered")
def monitor_answered(status: int) -> str:
    return _("The monitor answered HTTP %(status)s.", status=status)
