"""Words each notice, as plain text in which nothing from outside can act as markup or a mention."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlencode

from dashboard.core import clock
from dashboard.core.i18n import duration
from dashboard.core.text import one_line, plural
from dashboard.monitoring.alerts.channel_models import Tone
from dashboard.monitoring.alerts.models import Alert

MOST_IN_A_SUMMARY = 10

_URL = re.compile(r"\b[a-z][a-z0-9+.-]*://(\S*?)(?=[.,:;)]*(?:\s|$))", re.IGNORECASE)
_QUERY = re.compile(r"\?[^\s=]+=\S*")
_LOOKALIKES = str.maketrans("<>[]`|\\&*~@", "‹›()'¦/+∗∼＠")  # noqa: RUF001
_LOOSE_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_ROOM = re.compile(r"#(?=\w)")


@dataclass(frozen=True)
class Message:
    tone: Tone
    title: str
    body: str


def without_secrets(text: str) -> str:
    """One line, whose URLs have lost their credentials and queries."""
    return _QUERY.sub("", _URL.sub(_bare_address, one_line(text)))


def inert(text: str) -> str:
    """Escaping differs from one service to the next, so the characters that any of them obeys are replaced."""
    return _ROOM.sub("# ", _LOOSE_UNDERSCORE.sub("-", without_secrets(text).translate(_LOOKALIKES)))


def moment(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def trouble(alert: Alert, site: str, lead: str = "") -> Message:
    lines = [
        lead,
        f"{alert.detail} {alert.outlook}",
        f"Since {moment(alert.since)} ({duration(clock.now() - alert.since)}).",
        f"What to do: {alert.advice}",
    ]
    links = [f"See it: {site}{alert.path}", f"Acknowledge or mute: {site}/alerts/{alert.id}"]
    return _message(Tone(alert.severity), alert, alert.title, lines, links)


def ending(alert: Alert, site: str) -> Message:
    lasted = duration((alert.cleared_at or clock.now()) - alert.since)
    lines = [alert.resolution or "", f"It began at {moment(alert.since)}, and lasted {lasted}."]
    return _message(Tone(alert.state), alert, alert.title, lines, [f"See it: {site}/alerts/{alert.id}"])


def summary(alerts: Sequence[Alert], site: str, lead: str) -> Message:
    """Of one connection's alerts, the most urgent first. A muted one comes last, and does not set the tone."""
    alerts = sorted(alerts, key=lambda alert: alert.muted)
    lines = [
        f"{each.severity.capitalize()}{_mark(each)}: {each.title}, since {moment(each.since)}."
        f" {each.detail} {each.outlook}"
        for each in alerts[:MOST_IN_A_SUMMARY]
    ]
    if more := alerts[MOST_IN_A_SUMMARY:]:
        lines.append(f"And {len(more):,} more.")
    first, title = alerts[0], f"{lead} {plural(len(alerts), 'alert')}"
    link = f"What to do about each: {site}/alerts?{urlencode({'connection': first.connection.name})}"
    return _message(Tone.INFO if first.muted else Tone(first.severity), first, title, lines, [link])


def end_of_summary(last: Alert, site: str) -> Message:
    link = f"See how each ended: {site}/alerts/past?{urlencode({'connection': last.connection.name})}"
    return _message(Tone.CLOSED, last, "Every alert of the summary has ended", [], [link])


def trial(name: str, site: str) -> Message:
    body = f"Alerts for the channel “{inert(name)}” will arrive here.\n{site}/alerts"
    return Message(Tone.INFO, "A test from Hookwatch", body)


def _mark(alert: Alert) -> str:
    if alert.muted and alert.muted_until:
        return f" (muted until {moment(alert.muted_until)})"
    return "" if alert.state == "open" else f" ({alert.state})"


def _message(tone: Tone, alert: Alert, title: str, lines: list[str], links: list[str]) -> Message:
    heading = f"{tone.capitalize()}: {inert(title)} ({inert(alert.connection.name)})"
    return Message(tone, heading, "\n".join([*(inert(line) for line in lines if line), *links]))


def _bare_address(url: re.Match[str]) -> str:
    """One that was cut short may end in the middle of its password."""
    return "…" if "…" in url[1] else re.split("[?#]", url[1].rpartition("@")[2])[0]
