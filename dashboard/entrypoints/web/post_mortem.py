"""An incident as a post-mortem in Markdown. Every text is escaped, so none from outside can act as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from dashboard.core import clock
from dashboard.core.i18n import _, duration, exact, ngettext, number
from dashboard.core.text import one_line
from dashboard.entrypoints.web.badges import word
from dashboard.entrypoints.web.incident_views import IncidentView
from dashboard.mirror.payments.money import Asset
from dashboard.mirror.sync import freshness

_MARKUP = re.compile(r"[\\`*\[\]<>|#~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def write(view: IncidentView) -> str:
    sections = (_summary, _facts, _impact, _money, _timeline, _notes)
    return "\n\n".join(block for section in sections for block in section(view)) + "\n"


def _summary(view: IncidentView) -> Iterator[str]:
    yield "# " + _text(_("Incident %(id)s: %(title)s", id=view.incident.id, title=view.title))
    yield _text(view.verdict)
    if view.incident.from_history:
        yield _text(_("Hookwatch did not see this incident begin. It was found in the history."))
    if view.incident.suspension and view.incident.suspension.blind_spots:
        yield _text(_("Capture may lack some of what the provider discarded, so the counts may be too low."))
    yield from map(_text, freshness.warnings(view.connection))


def _facts(view: IncidentView) -> Iterator[str]:
    incident, endpoint = view.incident, view.endpoint
    why = "; ".join(f"{each.cause.label} ({number(each.deliveries)})" for each in view.causes)
    facts = [
        (_("State"), word(f"incident_{incident.state}")),
        (_("Connection"), view.connection.name),
        (_("Endpoint"), f"{endpoint.address} ({endpoint.provider_id})"),
        (_("Owner"), endpoint.owner),
        (_("Runbook"), endpoint.runbook_url),
        (_("Event types"), view.event_types),
        (_("Cause"), why),
        (_("Began"), _time(incident.started_at)),
        (_("First alert"), incident.alerted_at and _time(incident.alerted_at)),
        (_("Ended"), incident.ended_at and _time(incident.ended_at)),
        (_("How it ended"), view.ending),
        (_("Duration"), duration(incident.lasted)),
        (_("Exported"), _time(clock.now())),
    ]
    yield "\n".join(f"- **{_text(name)}:** {_text(value)}" for name, value in facts if value)


def _impact(view: IncidentView) -> Iterator[str]:
    yield "## " + _text(_("Impact"))
    rows = [(tile.label, number(tile.size)) for tile in view.tiles]
    yield _table(
        (_("Outcome"), _("Events")), [*rows, (_("Total affected"), number(view.incident.figures.affected))]
    )


def _money(view: IncidentView) -> Iterator[str]:
    yield "## " + _text(_("Money"))
    if view.amounts:
        heading = (_("Event type"), _("Asset"), _("Events"), _("Total"), _("In undelivered events"))
        yield _table(
            heading,
            (
                (event_type, _asset(asset), number(events), exact(total), exact(missing))
                for event_type, asset, events, total, missing in view.amounts
            ),
        )
    yield from map(_text, view.money_caveats)


def _timeline(view: IncidentView) -> Iterator[str]:
    yield "## " + _text(_("Timeline"))
    yield _table((_("Time"), _("What happened")), ((_time(each.at), each.text) for each in view.entries))


def _notes(view: IncidentView) -> Iterator[str]:
    if view.notes:
        yield "## " + _text(ngettext("%(num)s note", "%(num)s notes", len(view.notes)))
    for note in view.notes:
        yield f"**{_text(note.author)}**, {_time(note.at)}"
        yield "\n".join(f"> {_text(line)}  " for line in str(note.text).splitlines())


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(_text, heading), ["---"] * len(heading), *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _asset(asset: Asset) -> str:
    unknown = _("unknown asset %(id)s", id=asset.reference) if asset.reference else _("unknown asset")
    return asset.symbol or unknown


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _text(words: object) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(str(words))))
