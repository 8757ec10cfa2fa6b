"""Makes a paging service keep one thread for each key, and close it when its alert ends."""

from importlib import import_module
from typing import Any

import requests

from dashboard.monitoring.alerts.channel_models import Tone

KEY_ATTRIBUTES = {
    "Pager Duty": "dedup",
    "Opsgenie": "alias",
    "Jira": "alias",
    "Splunk On-Call": "entity_id",
    "SIGNL4": "external_id",
    "PagerTree": "thirdparty",
    "FireHydrant": "dedup",
    "GoAlert": "dedup",
    "ilert": "dedup",
    "incident.io": "dedup",
    "OpsiMate": "dedup",
    "Squadcast": "dedup",
}
"""By Apprise's name for the service: where its plugin keeps the key."""
ATLASSIAN = {"Opsgenie": "OPSGENIE_API_LOOKUP", "Jira": "JIRA_API_LOOKUP"}
"""The two share an API. Each with the name of its plugin's table of addresses."""
PRIORITIES = {Tone.CRITICAL: 1, Tone.WARNING: 3, Tone.INFO: 5}


def is_pager(service_name: str) -> bool:
    return service_name in KEY_ATTRIBUTES


def set_thread(service: Any, tone: Tone, key: str) -> None:
    """Sets the thread's key and action. Those in the URL would hold for every alert, so they are replaced."""
    name = str(service.service_name)
    setattr(service, KEY_ATTRIBUTES[name], key)
    service.action = "map"  # A success closes the thread, and anything else opens or updates it.
    if name in ATLASSIAN:
        service.action, service.priority = "new", PRIORITIES.get(tone)
    elif name == "SIGNL4":
        service.status = "resolved" if tone.is_ending else "new"
    elif name == "Splunk On-Call":
        service.body_maxlen = 20_480  # Its documented limit. Apprise's 400 would leave little but the links.


def close_by_alias(service: Any, note: str) -> requests.Response:
    """Closes an Atlassian alert. Apprise closes only what the same process opened, and hides that it did not."""
    addresses = getattr(import_module(type(service).__module__), ATLASSIAN[service.service_name])
    return requests.post(
        f"{addresses[service.region_name]}/{service.alias}/close",
        params={"identifierType": "alias"},
        json={"source": service.app_id, "note": note},
        headers={"Authorization": f"GenieKey {service.apikey}"},
        verify=service.verify_certificate,
        timeout=service.request_timeout,
        allow_redirects=False,
    )
