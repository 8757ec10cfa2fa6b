"""Reads a channel's URL with Apprise. The URL is a secret, so no message here quotes any of it."""

import logging
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, urlencode

import requests

from dashboard.core.addresses import is_loopback
from dashboard.core.errors import BadInput
from dashboard.core.i18n import _
from dashboard.core.messages import Message
from dashboard.monitoring.alerts import channel_messages as messages

if TYPE_CHECKING:  # It is large, so only a process that has a channel loads it.
    import apprise

MAX_URL = 4000
PORTS = range(1, 65_536)
DIRECT_SCHEMES = {"json", "jsons", "form", "forms", "xml", "xmls", "mailto", "mailtos"}
DIRECT_OPTIONS = {"from", "to", "name", "mode", "format", "method"}
"""With only these, Apprise contacts the URL's own host and no other."""

UNFIT_SERVICES = ("Spike.sh", "xMatters", "Better Stack")
UNFIT_FOR_PLAIN_JSON = {
    "pagerduty.com": messages.needs_its_own_url("PagerDuty", "pagerduty://integration-key@api-key"),
    "opsgenie.com": messages.needs_its_own_url("Opsgenie", "opsgenie://api-key"),
    "victorops.com": messages.needs_its_own_url("Splunk On-Call", "splunk://routing-key@api-key"),
    "signl4.com": messages.needs_its_own_url("SIGNL4", "signl4://team-secret"),
    "spike.sh": messages.never_closed("Spike.sh"),
    "webhook.office.com": messages.retired_teams_webhook(),
}
"""By domain. Apprise does not know these web addresses, so they would be sent plain JSON."""

# Its messages quote parts of URLs.
logging.getLogger("apprise").propagate = False


def read_url(text: str) -> str:
    """A URL as it was pasted. A web address that Apprise does not know is taken to want plain JSON."""
    url = text.strip().strip("<>\"'")
    if not url:
        raise BadInput(_("Give the channel’s URL."))
    if len(url) > MAX_URL or re.search(r"[\x00-\x1f]|\s\w+://", url):
        raise BadInput(messages.not_one_url(MAX_URL))
    if load(url):
        return url
    if web := re.fullmatch(r"http(s?)://([^?#]+)(?:\?([^#]*))?", url, re.IGNORECASE):
        query = urlencode([(f"-{name}", value) for name, value in parse_qsl(web[3] or "")], quote_via=quote)
        if load(url := f"json{web[1].lower()}://{web[2]}?{query}".rstrip("?")):
            return url
    raise BadInput(messages.unreadable_url())


def name_of(url: str) -> str:
    service = load(url)
    return str(service.service_name) if service else "Unreadable URL"


def why_unfit(url: str) -> Message | None:
    """Why a URL that can be read is still unfit for alerts."""
    if (service := load(url)) is None:
        return None
    name, host = str(service.service_name), f".{service.host}".lower()
    if name == "JSON":
        return next(
            (why for domain, why in UNFIT_FOR_PLAIN_JSON.items() if host.endswith(f".{domain}")), None
        )
    only_logs = getattr(service, "mode", None) == "logs"
    return messages.never_closed(name) if name in UNFIT_SERVICES and not only_logs else None


def stays_on_loopback(url: str) -> bool:
    service = load(url)
    scheme, _separator, rest = url.partition("://")
    options = {option.partition("=")[0] for option in re.split("[&;]", rest.partition("?")[2]) if option}
    if not service or scheme.lower() not in DIRECT_SCHEMES or not options <= DIRECT_OPTIONS:
        return False
    address = f"http://{getattr(service, 'smtp_host', service.host)}"
    proxies = requests.utils.get_environ_proxies(address)
    return is_loopback(address) and not proxies.keys() & {"http", "https", "all"}


def load(url: str) -> "apprise.NotifyBase | None":
    import apprise

    try:
        service = apprise.Apprise.instantiate(
            url, apprise.AppriseAsset(app_id="Hookwatch", app_desc="Hookwatch")
        )
    except Exception:  # Each service has a parser of its own, whose error may quote the URL.
        return None
    if service is None or (isinstance(service.port, int) and service.port not in PORTS):
        return None
    if hasattr(service, "power_automate") and "powerplatform" in service.host.lower():
        _use_current_teams_address(service)
    return service


def _use_current_teams_address(service: Any) -> None:
    """For a plain workflows:// URL, Apprise builds an address that Microsoft has retired."""
    if not service.power_automate:
        service.power_automate, service.api_version = True, "1"
