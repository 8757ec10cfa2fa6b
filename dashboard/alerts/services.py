"""All that alerts need of Apprise. A channel's URL is a secret, so no message here quotes any of it."""

import logging
import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import requests

from dashboard.alerts.models import Tone
from dashboard.alerts.notices import Message
from dashboard.core.addresses import is_loopback
from dashboard.core.errors import BadInput, Refusal

if TYPE_CHECKING:  # It is large, so only a process that has a channel loads it.
    import apprise

MAX_URL = 4000
PORTS = range(1, 65_536)
SEND_SECONDS = 30
TYPES = {
    Tone.CRITICAL: "failure",
    Tone.WARNING: "warning",
    Tone.INFO: "info",
    Tone.RESOLVED: "success",
    Tone.CLOSED: "info",
}
DIRECT_SCHEMES = {"json", "jsons", "form", "forms", "xml", "xmls", "mailto", "mailtos"}
DIRECT_OPTIONS = {"from", "to", "name", "mode", "format", "method"}
"""With only these, Apprise contacts the URL's own host and no other."""
UNREADABLE = (
    "Apprise cannot read that URL. It should look like slack://TokenA/TokenB/TokenC,"
    " mailtos://user:password@example.com or jsons://example.com/alerts."
)

# Its messages quote parts of URLs.
logging.getLogger("apprise").propagate = False


class NotSent(Refusal):
    pass


def read_url(text: str) -> str:
    """A URL as it was pasted. A web address that Apprise does not know is taken to want plain JSON."""
    url = text.strip().strip("<>\"'")
    if not url:
        raise BadInput("Give the channel’s URL.")
    if len(url) > MAX_URL or re.search(r"[\x00-\x1f]|\s\w+://", url):
        raise BadInput(f"Give one URL, of at most {MAX_URL:,} characters.")
    if _service(url):
        return url
    if web := re.fullmatch(r"http(s?)://([^?#]+)(?:\?([^#]*))?", url, re.IGNORECASE):
        query = urlencode([(f"-{name}", value) for name, value in parse_qsl(web[3] or "")], quote_via=quote)
        if _service(url := f"json{web[1].lower()}://{web[2]}?{query}".rstrip("?")):
            return url
    raise BadInput(UNREADABLE)


def name_of(url: str) -> str:
    service = _service(url)
    return str(service.service_name) if service else "Unreadable URL"


def stays_on_loopback(url: str) -> bool:
    service = _service(url)
    scheme, _, rest = url.partition("://")
    options = {option.partition("=")[0] for option in re.split("[&;]", rest.partition("?")[2]) if option}
    if not service or scheme.lower() not in DIRECT_SCHEMES or not options <= DIRECT_OPTIONS:
        return False
    address = f"http://{getattr(service, 'smtp_host', service.host)}"
    proxies = requests.utils.get_environ_proxies(address)
    return is_loopback(address) and not proxies.keys() & {"http", "https", "all"}


def for_incident(url: str, tone: Tone, key: str) -> str:
    """PagerDuty is told which incident a notice belongs to, or a recovery would page someone anew."""
    if not url.lower().startswith("pagerduty://") or re.search("[?&](action|dedup)=", url):
        return url
    action = "resolve" if tone in (Tone.RESOLVED, Tone.CLOSED) else "trigger"
    return f"{url}{'&' if urlsplit(url).query else '?'}{urlencode({'action': action, 'dedup': key})}"


def send(url: str, message: Message) -> None:
    import apprise

    service = _service(url)
    if service is None:
        raise NotSent(UNREADABLE)
    service.redirects = False  # A redirected POST becomes a GET, whose 200 would pass for a notice received.
    complaints: list[str] = []
    sent = apprise.Apprise(service).notify(
        message.body,
        message.title,
        apprise.NotifyType(TYPES[message.tone]),
        body_format=apprise.NotifyFormat.TEXT,
        timeout=SEND_SECONDS,
        log_callback=lambda entry, _service: complaints.append(entry.message),
        log_level=logging.WARNING,
    )
    if not sent:
        raise NotSent(_reason(" ".join(complaints)))


def _service(url: str) -> "apprise.NotifyBase | None":
    import apprise

    try:
        service = apprise.Apprise.instantiate(
            url, apprise.AppriseAsset(app_id="Hookwatch", app_desc="Hookwatch")
        )
    except Exception:  # Each service has a parser of its own, whose error may quote the URL.
        return None
    port = service.port if service else None
    return None if isinstance(port, int) and port not in PORTS else service


def _reason(complaints: str) -> str:
    if status := re.search(r"error=([1-5]\d\d)\b", complaints):
        return f"The service answered HTTP {status[1]}."
    if re.search("connection error|timed? ?out", complaints, re.IGNORECASE):
        return "The service could not be reached, or refused the connection or the sign-in."
    return "The service did not accept the notice. Check the URL."
