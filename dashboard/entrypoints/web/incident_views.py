"""What an incident's page and its post-mortem say."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from dashboard.core import clock
from dashboard.core.i18n import _, lazy_gettext, listed, ngettext, number, pgettext
from dashboard.entrypoints.web import access
from dashboard.entrypoints.web.links import link
from dashboard.mirror.deliveries import retrying
from dashboard.mirror.deliveries.filters import NO_TYPE
from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.deliveries.retries import Countdown
from dashboard.mirror.events import queries as captures
from dashboard.monitoring.incident_timeline import IncidentTimeline
from dashboard.monitoring.incidents import causes, costs, counting, queries
from dashboard.monitoring.incidents.figures import DEAD, IncidentOutcome
from dashboard.monitoring.incidents.models import Ending, Incident, IncidentState
from dashboard.operations.recovery import eligibility
from dashboard.operations.recovery.models import UNFINISHED, Purpose
from dashboard.providers.values import DeliveryStatus

TYPES_NAMED = 3
LEAST_MARGIN = timedelta(minutes=10)
ENDINGS = {
    Ending.RECOVERED: lazy_gettext("Working again"),
    Ending.DEACTIVATED: lazy_gettext("Deactivated"),
    Ending.UNPROVEN: lazy_gettext("No success seen since"),
}


class Tile(NamedTuple):
    """One of the counts, with the list of its rows if there is one."""

    name: str
    label: str
    tone: str
    size: int
    href: str | None


class RecoveryOffer(NamedTuple):
    label: str
    url: str
    fields: dict[str, str]


def current(incident_id: int) -> Incident:
    """The incident, with figures that include whatever has just been done."""
    counting.catch_up([queries.get(incident_id).endpoint])
    return queries.get(incident_id)


def title_of(incident: Incident) -> str:
    if incident.suspension_id:
        return _("Suspension of %(endpoint)s", endpoint=incident.endpoint.label)
    return _("Outage at %(endpoint)s", endpoint=incident.endpoint.label)


class IncidentView:
    """Everything is read here, so that a template runs no query."""

    def __init__(self, incident: Incident, *, behind: bool = False) -> None:
        """`behind` says that the worker has yet to count its latest changes."""
        self.behind = behind
        self.incident, self.endpoint, self.connection = (
            incident,
            incident.endpoint,
            incident.endpoint.connection,
        )
        self.title, self.counts = title_of(incident), incident.counts
        self.ending = ENDINGS[incident.ending] if incident.ending else None
        self.causes = causes.commonest(incident)
        timeline = IncidentTimeline(incident)
        self.entries, self.alerts = timeline.entries(), timeline.open_alerts
        self.jobs_under_way = [each for each in timeline.jobs if each.state in UNFINISHED]
        self.notes = queries.notes(incident)
        self.amounts = costs.amounts([incident])[incident.id] if access.reads_payloads() else None
        self.has_capture = captures.current(self.connection) is not None
        self.countdown = self._countdown()
        self.offer = self._offer()

    @property
    def chart_window(self) -> tuple[datetime, datetime]:
        start, lasted = self.incident.started_at, self.incident.lasted
        margin = max(lasted / 4, LEAST_MARGIN)
        return start - margin, max(start, min(start + lasted + margin, clock.now()))

    @property
    def verdict(self) -> str:
        """Where it stands, in a sentence."""
        incident, left = self.incident, self.counts.outstanding
        match incident.state:
            case IncidentState.WITHDRAWN:
                return _("This was not an outage. The full history showed successes between these failures.")
            case IncidentState.ONGOING if self.connection.archived:
                return _("It had not ended when this connection was archived.")
            case IncidentState.ONGOING if incident.suspension_id:
                return _(
                    "%(provider)s has suspended this endpoint, and discards its events.",
                    provider=self.provider,
                )
            case IncidentState.ONGOING:
                return _("Deliveries to this endpoint are failing.")
            case IncidentState.UNRESOLVED | IncidentState.CLOSED if self.behind:
                return _("It is over. Hookwatch is counting the latest changes to its events.")
            case IncidentState.UNRESOLVED if left:
                return ngettext(
                    "The incident has ended, but %(num)s event has not reached your app.",
                    "The incident has ended, but %(num)s events have not reached your app.",
                    left,
                )
            case IncidentState.UNRESOLVED:
                return _(
                    "The incident has ended, but Hookwatch does not know everything that your app missed."
                )
        return self._closing_words()

    @property
    def event_types(self) -> str:
        """The commonest, each with its count."""
        counts = self.incident.figures.event_types
        named = [f"{name or NO_TYPE} ({number(size)})" for name, size in counts.most_common(TYPES_NAMED)]
        if more := len(counts) - len(named):
            named.append(ngettext("%(num)s more type", "%(num)s more types", more))
        return listed(named)

    @property
    def obstacle(self) -> str | None:
        """Why no button recovers its dead letters."""
        if self.offer or self.incident.suspension or not self.incident.figures.count(IncidentOutcome.OPEN):
            return None
        return eligibility.why_not_send_to(self.endpoint)

    @property
    def money_caveats(self) -> list[str]:
        """What the totals leave out."""
        if self.amounts is None:
            return [_("Amounts come from payloads, which your role cannot read.")]
        figures = self.incident.figures
        caveats = [
            self.amounts
            and _("Totals are never added across event types, since one payment’s events repeat its amount."),
            figures.identified and not self.amounts and _("None of the identified events carries an amount."),
            figures.unidentified
            and ngettext(
                "%(num)s event could not be identified, and is in no total.",
                "%(num)s events could not be identified, and are in no total.",
                figures.unidentified,
            ),
            figures.undecided
            and ngettext(
                "%(num)s event may or may not have arrived, and is not under “Not arrived”.",
                "%(num)s events may or may not have arrived, and are not under “Not arrived”.",
                figures.undecided,
            ),
            not self.has_capture
            and _(
                "Capture is off. With it on, an incident names each affected payment, totals their amounts,"
                " and can replay what the provider cannot send again."
            ),
        ]
        return [each for each in caveats if isinstance(each, str)] or [_("No affected event is known yet.")]

    @property
    def provider(self) -> str:
        return self.connection.profile.label

    @property
    def tiles(self) -> list[Tile]:
        counts, queue = self.counts, self.queue_link
        return [
            Tile("unresolved", pgettext("events", "Unresolved"), "bad", counts.unresolved, queue()),
            Tile(
                "retrying",
                _("Retrying"),
                "warn",
                counts.retrying,
                self.deliveries_link(DeliveryStatus.RETRYING),
            ),
            Tile("late", _("Arrived late"), "good", counts.late, None),
            Tile(
                "recovered",
                pgettext("events", "Recovered"),
                "calm",
                counts.recovered,
                queue(ChainState.RECOVERED),
            ),
            Tile(
                "dismissed",
                pgettext("events", "Dismissed"),
                "dim",
                counts.dismissed,
                queue(ChainState.DISMISSED),
            ),
        ]

    @property
    def dead_letters(self) -> int:
        return self.incident.figures.count(*DEAD)

    def queue_link(self, state: ChainState | None = None) -> str:
        return link("dead_letters.index", self.connection, incident=self.incident.id, state=state)

    def deliveries_link(self, status: DeliveryStatus) -> str:
        scope = queries.scope_of(self.incident)
        period: dict[str, Any] = {"from": scope.start, "to": scope.end}
        return link(
            "deliveries.index", self.connection, endpoint=self.endpoint.provider_id, status=status, **period
        )

    def _closing_words(self) -> str:
        if dismissed := self.counts.dismissed:
            return ngettext(
                "Nothing is left to do. %(num)s event was dismissed, and not delivered.",
                "Nothing is left to do. %(num)s events were dismissed, and not delivered.",
                dismissed,
            )
        if self.incident.suspension and self.incident.suspension.reconciled_at:
            return _("Nothing is left to do. What capture could not see was reconciled by hand.")
        return _("Every event has reached your app.")

    def _countdown(self) -> Countdown | None:
        if not self.counts.retrying or self.connection.archived:
            return None
        period = self.incident.started_at, self.incident.last_failure_at
        return retrying.countdown_between(self.endpoint, *period, size=self.counts.retrying)

    def _offer(self) -> RecoveryOffer | None:
        """Redelivery is the first choice. A suspended endpoint has to be reactivated before anything is sent."""
        size, suspension = self.incident.figures.count(IncidentOutcome.OPEN), self.incident.suspension
        url = link(
            "jobs.choose_matching",
            self.connection,
            endpoint=self.endpoint.provider_id,
            incident=self.incident.id,
        )
        if size and not suspension and eligibility.accepts(self.endpoint):
            label = ngettext("Redeliver %(num)s dead letter…", "Redeliver %(num)s dead letters…", size)
            return RecoveryOffer(label, url, {"purpose": Purpose.REDELIVER})
        size += self.counts.cancelled
        if size and not (suspension and suspension.in_force) and eligibility.can_replay(self.endpoint):
            label = ngettext("Replay %(num)s event…", "Replay %(num)s events…", size)
            cancelled = {"cancelled": "1"} if self.counts.cancelled else {}
            return RecoveryOffer(label, url, {"purpose": Purpose.REPLAY, **cancelled})
        return None
