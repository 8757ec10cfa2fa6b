"""Presents findings as the rows of the overview's "Needs action"."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from flask import url_for

from dashboard.core.i18n import lazy_gettext, lazy_pgettext, ngettext
from dashboard.entrypoints.web.targets import target_link
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries.stats import EndpointStats
from dashboard.monitoring.health.checks.deliveries import unresolved_detail
from dashboard.monitoring.health.findings import Finding
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.health.situation import Situation
from dashboard.monitoring.health.targets import Place, Target
from dashboard.operations.recovery.models import Job
from dashboard.operations.recovery.outcomes import Progress
from dashboard.operations.rotation.models import Cutover, CutoverStep

MOST_SHARES = 5


class RowStyle(NamedTuple):
    status: str = "warning"
    """It gives the badge its colour, and its words unless there is a label."""
    button: str = lazy_gettext("Open")
    label: str | None = None


SEE_WHY, DECIDE, INVESTIGATE = lazy_gettext("See why"), lazy_gettext("Decide"), lazy_gettext("Investigate")
CAPTURE = RowStyle("warning", SEE_WHY, lazy_gettext("Capture"))
UNFINISHED = RowStyle("paused", lazy_gettext("Continue"), lazy_gettext("Unfinished"))
STYLES = {
    FindingKind.SUSPENDED: RowStyle("suspended"),
    FindingKind.REFUSED: RowStyle("down", SEE_WHY),
    FindingKind.SYNC_DOWN: RowStyle("down", SEE_WHY),
    FindingKind.INCOMPLETE: RowStyle("incomplete", SEE_WHY, lazy_gettext("List incomplete")),
    FindingKind.EMPTY_LIST: RowStyle("warning", SEE_WHY, lazy_gettext("Empty list")),
    FindingKind.REGISTERED: RowStyle("critical", label=lazy_pgettext("endpoint status", "Registered")),
    FindingKind.DEACTIVATED: RowStyle("critical", label=lazy_gettext("Deactivated")),
    FindingKind.FAILING: RowStyle("failing", INVESTIGATE),
    FindingKind.UNPROVEN_SECRET: RowStyle("critical", label=lazy_gettext("Secret not verified")),
    FindingKind.UNRESOLVED: RowStyle("open", lazy_gettext("Recover"), lazy_gettext("Unresolved")),
    FindingKind.UNRECONCILED: RowStyle("open", label=lazy_gettext("Not reconciled")),
    FindingKind.UNCONFIRMED: RowStyle("unconfirmed", DECIDE),
    FindingKind.CUTOVER: UNFINISHED,
    FindingKind.ENDPOINT_MOVE: UNFINISHED,
    FindingKind.DOUBTED_SECRET: RowStyle(label=lazy_gettext("Secret may not work")),
    FindingKind.JOB_PAUSED: RowStyle("paused"),
    FindingKind.UNCONFIRMED_CALL: RowStyle("unconfirmed", DECIDE),
    FindingKind.DROPPED: RowStyle("warning", DECIDE, lazy_gettext("Delivery disappeared")),
    FindingKind.RETRYING: RowStyle("retrying", INVESTIGATE),
    FindingKind.STALLED: RowStyle("stalled", lazy_gettext("See the deliveries")),
    FindingKind.SILENT: RowStyle("silent"),
    FindingKind.UNKNOWN_DELIVERY: RowStyle("unknown", DECIDE),
    FindingKind.UNKNOWN_ENDPOINT: RowStyle("unknown"),
    FindingKind.UNREADABLE: RowStyle("warning", SEE_WHY, lazy_gettext("Unreadable rows")),
    FindingKind.CAPTURE_STOPPED: CAPTURE,
    FindingKind.CAPTURE_FAILING: CAPTURE,
    FindingKind.CAPTURE_BYPASSED: CAPTURE,
    FindingKind.CAPTURE_REFUSING: CAPTURE,
    FindingKind.CAPTURE_IN_DOUBT: CAPTURE,
    FindingKind.NO_ENDPOINT: RowStyle("failing", label=lazy_gettext("No endpoint")),
    FindingKind.IMPORTING: RowStyle("importing", lazy_gettext("See progress")),
    FindingKind.CHECKING: RowStyle("importing", lazy_gettext("See progress"), lazy_gettext("Checking")),
    FindingKind.OLD_SECRET: RowStyle("info", label=lazy_gettext("Old secret")),
}
"""A kind that is not here is shown as a warning."""


@dataclass(frozen=True)
class ActionRow:
    finding: Finding
    connection: Connection
    style: RowStyle
    title: str
    href: str
    detail: str
    listing_href: str | None = None
    confirm_url: str | None = None
    stats: EndpointStats | None = None
    """For a countdown."""
    shares: list[tuple[EndpointStats, str]] = field(default_factory=list)
    """The endpoints that a total is made of, each with its link. Only the largest."""
    more_shares: int = 0


def rows(situations: list[Situation]) -> list[ActionRow]:
    """The most urgent first, whatever their connection."""
    urgency = list(FindingKind).index
    return sorted(
        (row for each in situations for row in _rows(each)), key=lambda row: urgency(row.finding.kind)
    )


def _rows(situation: Situation) -> Iterator[ActionRow]:
    """A row for each finding, but one for all the dead letters, and one for a rotation and its lost call."""
    findings = situation.findings
    if dead := [each for each in findings if each.kind is FindingKind.UNRESOLVED]:
        yield _dead_letters(situation, dead)
    on_a_checklist = [each.subject.call for each in findings if isinstance(each.subject, Cutover)]
    for finding in findings:
        if finding.kind is not FindingKind.UNRESOLVED and finding.subject not in on_a_checklist:
            yield _row(situation, finding)


def _row(situation: Situation, finding: Finding) -> ActionRow:
    connection = situation.connection
    return ActionRow(
        finding,
        connection,
        _style(finding),
        title=str(finding.title),
        href=target_link(finding.target, connection),
        detail=str(finding.detail),
        listing_href=target_link(finding.listing, connection) if finding.listing else None,
        confirm_url=url_for(
            "overview.confirm", connection=connection.name, kind=finding.kind, key=finding.key
        )
        if finding.confirmable
        else None,
        stats=next((each for each in situation.stats if each.endpoint is finding.subject), None),
    )


def _dead_letters(situation: Situation, findings: list[Finding]) -> ActionRow:
    connection, total = situation.connection, situation.unresolved
    stats: dict[object, EndpointStats] = {each.endpoint: each for each in situation.stats}
    largest = sorted(findings, key=lambda each: -each.size)[:MOST_SHARES]
    return ActionRow(
        findings[0],
        connection,
        STYLES[FindingKind.UNRESOLVED],
        title=ngettext("%(num)s unresolved dead letter", "%(num)s unresolved dead letters", total),
        href=target_link(Target(Place.DEAD_LETTERS), connection),
        detail=str(unresolved_detail(situation, total)),
        shares=[(stats[each.subject], target_link(each.target, connection)) for each in largest],
        more_shares=len(findings) - len(largest),
    )


def _style(finding: Finding) -> RowStyle:
    style = STYLES.get(finding.kind, RowStyle())
    match finding.subject:
        case Job() as job if finding.kind is FindingKind.JOB:
            return style._replace(status=Progress(job).outcome)
        case Cutover(step=CutoverStep.IN_DOUBT):
            return style._replace(status="failed")
    return style
