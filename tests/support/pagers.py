"""Stand-ins for paging and chat services, on loopback. Each refuses what breaks its service's limits or keys."""

import json
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import requests

from tests.support.listeners import Listener

KEY = "0123456789abcdef0123456789abcdef"
TEAMS_HOST = "default1.ab.environment.api.powerplatform.com"
TEAMS_PATH = "/powerautomate/automations/direct/workflows/abc123/triggers/manual/paths/invoke"


@dataclass
class Event:
    key: str | None
    closes: bool
    text: str = ""
    urgency: str | None = None
    destination: str | None = None


class StandIn(Listener):
    """While it is open, every request that `requests` makes for its service's host comes here instead."""

    def __init__(self, name, monkeypatch):
        super().__init__()
        self.url, self.real_host, self.read = SERVICES[name]
        self.status = 201 if name == "SIGNL4" else 202 if name in ANSWER_202 else 200
        self.reply = b"ok" if name == "Slack" else b'{"requestId": "r", "ok": true}'
        self.events, self.refusals, self.open = [], [], {}
        self.unknown_destinations = set()
        self._divert(monkeypatch)

    def take(self, request, body):
        try:
            event = self.read(urlsplit(request.path), request.headers, json.loads(body))
            assert event.destination not in self.unknown_destinations
        except (AssertionError, KeyError) as broken_rule:
            self.refusals.append(broken_rule)
            return 400
        if self.status < 300:
            self.events.append(event)
            if event.closes:
                self.open.pop(event.key, None)
            else:
                self.open.setdefault(event.key or f"unkeyed-{len(self.events)}", event)
        return self.status

    def _divert(self, monkeypatch):
        send = requests.Session.request

        def diverted(session, method, url, **options):
            address = urlsplit(url)
            if address.hostname == self.real_host:
                url, session.trust_env = address._replace(scheme="http", netloc=self.host).geturl(), False
            assert urlsplit(url).hostname == "127.0.0.1", "a test may call only loopback"
            return send(session, method, url, **options)

        monkeypatch.setattr(requests.Session, "request", diverted)


def within(text, limit):
    assert 0 < len(text.encode()) <= limit
    return text


def pagerduty(address, headers, sent):
    assert (address.path, sent["routing_key"]) == ("/v2/enqueue", KEY)
    if sent["event_action"] == "resolve":
        return Event(within(sent["dedup_key"], 255), True)
    payload = sent["payload"]
    assert sent["event_action"] == "trigger"
    assert payload["source"]
    assert payload["severity"] in ("critical", "error", "warning", "info")
    return Event(sent.get("dedup_key"), False, within(payload["summary"], 1024), payload["severity"])


def atlassian(root):
    def read(address, headers, sent):
        assert headers["Authorization"] == f"GenieKey {KEY}"
        if address.path == root:
            assert sent["priority"] in ("P1", "P2", "P3", "P4", "P5")
            text = f"{within(sent['message'], 130)}\n{within(sent['description'], 15_000)}"
            return Event(within(sent["alias"], 512), False, text, sent["priority"])
        alias, _, action = address.path.removeprefix(f"{root}/").partition("/")
        assert (action, address.query) == ("close", "identifierType=alias")
        return Event(alias, True, within(sent["note"], 25_000))

    return read


def splunk(address, headers, sent):
    assert address.path == f"/integrations/generic/20131114/alert/{KEY}/payments"
    kind = sent["message_type"]
    assert kind in ("CRITICAL", "WARNING", "INFO", "RECOVERY")
    text = f"{sent['entity_display_name']}\n{within(sent['state_message'], 20_480)}"
    return Event(sent["entity_id"], kind == "RECOVERY", text, kind)


def signl4(address, headers, sent):
    assert address.path == f"/webhook/{KEY}/"
    assert sent["X-S4-Status"] in ("new", "resolved")
    return Event(
        sent["X-S4-ExternalID"], sent["X-S4-Status"] == "resolved", f"{sent['title']}\n{sent['body']}"
    )


def keyed(key, state, closed, text):
    """For a service of which only the fields are known, from Apprise's own plugin."""
    return lambda address, headers, sent: Event(sent[key], sent.get(state) == closed, sent.get(text, ""))


def spike(address, headers, sent):
    return Event(None, False, sent["message"])


def teams(address, headers, sent):
    query = parse_qs(address.query)
    assert (address.path, query["sig"], query["api-version"]) == (TEAMS_PATH, [KEY], ["1"])
    within(json.dumps(sent), 28_000)
    blocks = sent["attachments"][0]["content"]["body"]
    return Event(None, False, "\n".join(block.get("text", "") for block in blocks))


def slack(address, headers, sent):
    assert address.path == "/services/T1/B1/abc"
    [attachment] = sent["attachments"]
    text = f"{attachment['title']}\n{within(attachment['text'], 40_000)}"
    return Event(None, False, text, destination=sent.get("channel"))


def telegram(address, headers, sent):
    assert address.path == f"/bot123456789:{KEY}/sendMessage"
    return Event(None, False, within(sent["text"], 4096), destination=str(sent["chat_id"]))


PAGERS = {
    "PagerDuty": (f"pagerduty://{KEY}@api-key", "events.pagerduty.com", pagerduty),
    "Opsgenie": (f"opsgenie://{KEY}?region=eu", "api.eu.opsgenie.com", atlassian("/v2/alerts")),
    "Jira": (f"jira://{KEY}", "api.atlassian.com", atlassian("/jsm/ops/integration/v2/alerts")),
    "Splunk On-Call": (f"splunk://payments@{KEY}/one-for-all", "alert.victorops.com", splunk),
    "SIGNL4": (f"signl4://{KEY}", "connect.signl4.com", signl4),
    "PagerTree": (
        f"pagertree://int_{KEY[:10]}",
        "api.pagertree.com",
        keyed("id", "event_type", "resolve", "description"),
    ),
    "FireHydrant": (
        f"firehydrant://{KEY}",
        "signals.firehydrant.com",
        keyed("idempotency_key", "status", "CLOSED", "body"),
    ),
    "GoAlert": (
        "goalerts://goalert.example.com/01234567-89ab-4def-8123-456789abcdef",
        "goalert.example.com",
        keyed("dedup", "action", "close", "details"),
    ),
    "ilert": (f"ilert://{KEY}", "api.ilert.com", keyed("alertKey", "eventType", "RESOLVE", "details")),
    "incident.io": (
        f"incidentio://SOURCE1/{KEY}",
        "api.incident.io",
        keyed("deduplication_key", "status", "resolved", "description"),
    ),
    "OpsiMate": (
        f"opsimates://{KEY}@opsimate.example.com",
        "opsimate.example.com",
        keyed("id", "status", "resolved", "summary"),
    ),
    "Squadcast": (
        f"squadcast://{KEY}",
        "api.squadcast.com",
        keyed("event_id", "status", "resolve", "description"),
    ),
}
CHATS = {
    "Teams": (
        f"https://{TEAMS_HOST}:443{TEAMS_PATH}?api-version=1&sp=%2Ftriggers&sv=1.0&sig={KEY}",
        TEAMS_HOST,
        teams,
    ),
    "Slack": ("https://hooks.slack.com/services/T1/B1/abc", "hooks.slack.com", slack),
    "Telegram": (f"tgram://123456789:{KEY}/1", "api.telegram.org", telegram),
}
SERVICES = PAGERS | CHATS | {"Spike.sh": (f"spike://{KEY}", "api.spike.sh", spike)}
ANSWER_202 = ("PagerDuty", "Opsgenie", "Jira", "Teams", "FireHydrant", "ilert", "incident.io", "Squadcast")
