"""The title and the body of each kind of notice. `site` is the address that its links start with."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from dashboard.core.i18n import _, duration, lazy_gettext, ngettext
from dashboard.core.messages import Message, message
from dashboard.monitoring.alerts.channel_models import Tone
from dashboard.monitoring.alerts.links import paths
from dashboard.monitoring.alerts.notices import inert, moment
from dashboard.monitoring.health.targets import Target

TONES = {
    Tone.CRITICAL: lazy_gettext("Critical"),
    Tone.WARNING: lazy_gettext("Warning"),
    Tone.INFO: lazy_gettext("Info"),
    Tone.RESOLVED: lazy_gettext("Resolved"),
    Tone.CLOSED: lazy_gettext("Closed"),
}


class SummaryReason(StrEnum):
    FIRST_IMPORT = "first_import"
    NEW_CHANNEL = "new_channel"
    WIDER_CHANNEL = "wider_channel"


@message("notice.title")
def title(tone: Tone, subject: Message, connection: str) -> str:
    return _(
        "%(tone)s: %(subject)s (%(connection)s)",
        tone=TONES[tone],
        subject=inert(str(subject)),
        connection=inert(connection),
    )


@message("notice.trouble")
def trouble(
    *,
    lead: Message | None,
    detail: Message,
    outlook: Message | None,
    advice: Message,
    since: datetime,
    written_at: datetime,
    site: str,
    alert_id: int,
    target: Target,
    connection: str,
    about: Message | None = None,
    runbooks: Sequence[Message] = (),
) -> str:
    lines = [
        lead,
        f"{detail} {outlook or ''}",
        _("Since %(time)s (%(duration)s).", time=moment(since), duration=duration(written_at - since)),
        _("What to do: %(advice)s", advice=advice),
        about,
    ]
    see = _("See it: %(url)s", url=site + paths().target(target, connection))
    return _body(
        lines, *map(str, runbooks), see, _("Acknowledge or mute: %(url)s", url=site + paths().alert(alert_id))
    )


@message("notice.about_endpoint")
def about_endpoint(address: str, owner: str) -> str:
    if not owner:
        return _("Endpoint: %(address)s.", address=address)
    return _("Endpoint: %(address)s. Owner: %(owner)s.", address=address, owner=owner)


@message("notice.runbook")
def runbook(endpoint: str, url: str) -> str:
    return _("Runbook of %(endpoint)s: %(url)s", endpoint=inert(endpoint), url=url)


@message("notice.ending")
def ending(
    resolution: Message | None,
    since: datetime,
    until: datetime,
    site: str,
    alert_id: int,
    about: Message | None = None,
) -> str:
    lasted = _(
        "It began at %(time)s, and lasted %(duration)s.", time=moment(since), duration=duration(until - since)
    )
    return _body([resolution, lasted, about], _("See it: %(url)s", url=site + paths().alert(alert_id)))


@message("notice.lost_in_restore")
def lost_in_restore(site: str, connection: str) -> str:
    lines = [
        _("Hookwatch was restored from a backup that does not have this alert."),
        _("The problem may not be over. If Hookwatch finds it again, it opens a new alert."),
    ]
    return _body(lines, _("See the open alerts: %(url)s", url=site + paths().open_alerts(connection)))


@message("notice.summary_subject")
def summary_subject(reason: SummaryReason, count: int) -> str:
    return {
        SummaryReason.FIRST_IMPORT: ngettext(
            "The first import found %(num)s alert", "The first import found %(num)s alerts", count
        ),
        SummaryReason.NEW_CHANNEL: ngettext(
            "This channel starts with %(num)s alert", "This channel starts with %(num)s alerts", count
        ),
        SummaryReason.WIDER_CHANNEL: ngettext(
            "This channel now also gets %(num)s alert", "This channel now also gets %(num)s alerts", count
        ),
    }[reason]


@message("notice.summary_line")
def summary_line(
    *,
    tone: Tone,
    state: str,
    muted_until: datetime | None,
    subject: Message,
    since: datetime,
    detail: Message,
    outlook: Message | None,
    about: Message | None = None,
) -> str:
    severity = TONES[tone]
    if muted_until:
        label = _("%(severity)s (muted until %(time)s)", severity=severity, time=moment(muted_until))
    else:
        label = {
            "acknowledged": _("%(severity)s (acknowledged)", severity=severity),
            "recovering": _("%(severity)s (recovering)", severity=severity),
        }.get(state, str(severity))
    opening = _("%(label)s: %(subject)s, since %(time)s.", label=label, subject=subject, time=moment(since))
    return " ".join(str(part) for part in (opening, detail, outlook, about) if part)


@message("notice.summary")
def summary(
    lines: list[Message], more: int, site: str, connection: str, runbooks: Sequence[Message] = ()
) -> str:
    rest = ngettext("And %(num)s more.", "And %(num)s more.", more) if more else None
    link = _("What to do about each: %(url)s", url=site + paths().open_alerts(connection))
    return _body([*lines, rest], *map(str, runbooks), link)


@message("notice.summary_ended_subject")
def summary_ended_subject() -> str:
    return _("Every alert in the summary has ended")


@message("notice.summary_ended")
def summary_ended(site: str, connection: str) -> str:
    return _("See how each ended: %(url)s", url=site + paths().past_alerts(connection))


def _body(lines: Sequence[Message | str | None], *links: str) -> str:
    return "\n".join([*(inert(str(line)) for line in lines if line), *links])
