"""Lays out a report's figures for its page, and finds the reader's time zone."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from babel import Locale
from babel.dates import format_date, format_datetime
from babel.numbers import format_decimal
from flask import request

from dashboard.core.errors import BadInput
from dashboard.core.i18n import (
    _,
    at_most,
    duration,
    language,
    lazy_gettext,
    lazy_pgettext,
    locale,
    ngettext,
    number,
)
from dashboard.entrypoints.web.links import link
from dashboard.mirror.deliveries.models import UNRESOLVED, ChainState
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome as Outcome
from dashboard.monitoring.reports.figures import MonthFigures
from dashboard.monitoring.reports.goals import Goal
from dashboard.monitoring.reports.months import Month, find_zone
from dashboard.monitoring.reports.queries import ConnectionReport, EndpointReport, TargetResult

ZONE_COOKIE = "hookwatch_zone"
"""`times.js` sets it on every page."""
UTC_ZONE = ZoneInfo("UTC")
MOST_INCIDENTS = 50
NO_FIGURE = "–"
STANDINGS = {
    TargetResult.MET: ("good", lazy_gettext("On target")),
    TargetResult.MET_SO_FAR: ("plain", lazy_gettext("On target so far")),
    TargetResult.MISSED: ("bad", lazy_gettext("Off target")),
    TargetResult.UNKNOWN: ("plain", lazy_gettext("Cannot tell")),
}


def browser_zone() -> ZoneInfo | None:
    return find_zone(unquote(request.cookies.get(ZONE_COOKIE, "")))


def chosen_zone() -> ZoneInfo:
    """The one that the URL names, or else the browser's, or else UTC."""
    if not (name := request.args.get("tz", "").strip()):
        return browser_zone() or UTC_ZONE
    if zone := find_zone(name):
        return zone
    raise BadInput(
        _("“%(name)s” is not a known time zone. Give a name such as Europe/Lisbon.", name=name[:60])
    )


def month_name(month: Month, *, short: bool = False) -> str:
    pattern = locale().datetime_skeletons["yMMM" if short else "yMMMM"]
    return format_date(date(month.year, month.number, 1), pattern, locale=locale())


def local_time(moment: datetime, month: Month) -> str:
    """In the report's zone, which may not be the browser's. The order is the reader's, as in the browser's dates."""
    own = Locale.parse(language.get().tag, sep="-")
    return format_datetime(moment, f"{own.datetime_skeletons['yMMMd']}, HH:mm", month.zone, own)


def count_text(count: int | None) -> str:
    return NO_FIGURE if count is None else number(count)


def share_text(share: Fraction | None) -> str:
    """It is rounded down, so that it never reads as meeting a limit that it misses."""
    return NO_FIGURE if share is None else _percent(Decimal(math.floor(share * 100_000)).scaleb(-3))


def delay_text(delay: timedelta | None) -> str:
    """It is never rounded down."""
    if delay is None:
        return NO_FIGURE
    if delay < timedelta(minutes=10):
        return _("%(number)s sec", number=number(delay.total_seconds()))
    return at_most(delay)


def span_text(span: timedelta | None) -> str:
    return NO_FIGURE if span is None else duration(span)


def _percent(value: Decimal) -> str:
    return _("%(number)s%%", number=format_decimal(value, locale=locale()))


LIMIT_TEXTS: dict[Goal, Callable[[Decimal], str]] = {
    Goal.FIRST_TIME: lambda limit: _("at least %(limit)s", limit=_percent(limit)),
    Goal.LOST: lambda limit: _("at most %(limit)s", limit=number(int(limit))),
    Goal.DELAY: lambda limit: _("at most %(limit)s", limit=delay_text(timedelta(seconds=float(limit)))),
    Goal.INCIDENT: lambda limit: _("at most %(number)s min", number=number(int(limit))),
}


@dataclass(frozen=True, eq=False)
class Measure:
    """One line of an endpoint's table."""

    label: str
    text: Callable[[MonthFigures], str]
    goal: Goal | None = None
    detail: bool = False
    """It explains the line above it."""
    optional: bool = False
    """It is left out when neither month has any."""
    states: tuple[ChainState, ...] = ()
    """Those of the dead letters that it counts."""


def _counting(*outcomes: Outcome) -> Callable[[MonthFigures], str]:
    return lambda month: count_text(month.count(*outcomes))


def _lost(month: MonthFigures) -> str:
    if month.has_history or month.lost is None:
        return count_text(month.lost)
    return ngettext("%(num)s known", "%(num)s known", month.lost)


EVENTS = Measure(lazy_gettext("Events"), lambda month: count_text(month.events))
SHARE = Measure(
    lazy_gettext("First-time rate"), lambda month: share_text(month.first_time_share), Goal.FIRST_TIME
)
LATE = Measure(lazy_pgettext("events", "Late"), _counting(Outcome.LATE))
RECOVERED = Measure(
    lazy_pgettext("events", "Recovered"), _counting(Outcome.RECOVERED), states=(ChainState.RECOVERED,)
)
LOST = Measure(lazy_pgettext("events", "Lost"), _lost, Goal.LOST)
RETRYING = Measure(lazy_gettext("Still retrying"), _counting(Outcome.RETRYING), optional=True)
SLOWEST = Measure(
    lazy_gettext("Delay, 99th percentile"), lambda month: delay_text(month.delay(99)), Goal.DELAY
)
INCIDENTS = Measure(lazy_gettext("Incidents"), lambda month: count_text(month.incident_count))
SUMMARY = (EVENTS, SHARE, LATE, RECOVERED, LOST, RETRYING, SLOWEST, INCIDENTS)
MEASURES = (
    EVENTS,
    Measure(lazy_gettext("Delivered first time"), _counting(Outcome.FIRST_TIME)),
    SHARE,
    LATE,
    RECOVERED,
    LOST,
    Measure(
        lazy_pgettext("events", "Unresolved"),
        _counting(Outcome.UNRESOLVED),
        detail=True,
        optional=True,
        states=UNRESOLVED,
    ),
    Measure(
        lazy_pgettext("events", "Dismissed"),
        _counting(Outcome.DISMISSED),
        detail=True,
        optional=True,
        states=(ChainState.DISMISSED,),
    ),
    Measure(lazy_pgettext("events", "Cancelled"), _counting(Outcome.CANCELLED), detail=True, optional=True),
    RETRYING,
    Measure(lazy_gettext("Not attempted yet"), _counting(Outcome.WAITING), optional=True),
    Measure(lazy_gettext("Status unknown"), _counting(Outcome.UNKNOWN), optional=True),
    Measure(lazy_gettext("Delay, median"), lambda month: delay_text(month.delay(50))),
    SLOWEST,
    INCIDENTS,
    Measure(
        lazy_gettext("Mean time to detect"), lambda month: span_text(month.mean_time_to_detect), detail=True
    ),
    Measure(
        lazy_gettext("Mean time to recover"), lambda month: span_text(month.mean_time_to_recover), detail=True
    ),
    Measure(
        lazy_gettext("Longest"), lambda month: span_text(month.longest_incident), Goal.INCIDENT, detail=True
    ),
)


class ReportLine(NamedTuple):
    measure: Measure
    value: str
    previous: str
    limit: str
    missed: bool
    href: str | None

    @property
    def shown(self) -> bool:
        """An endpoint's own table leaves out a line that has nothing to say."""
        blank = {NO_FIGURE, number(0)} if self.measure.optional else {NO_FIGURE}
        return bool(self.limit or {self.value, self.previous} - blank)


class ReportView:
    """One connection's part of the page."""

    summary = SUMMARY
    standings = STANDINGS

    def __init__(self, report: ConnectionReport, month: Month) -> None:
        self.report, self.month = report, month
        self.lines = {each.endpoint: self._lines(each) for each in report.endpoints}
        every = [
            (incident, each.endpoint) for each in report.endpoints for incident in each.figures.incidents
        ]
        longest = heapq.nlargest(MOST_INCIDENTS, every, key=lambda pair: pair[0].length)
        self.incident_count = len(every)
        self.incidents = sorted(longest, key=lambda pair: pair[0].started_at)

    @property
    def counted_until(self) -> datetime | None:
        ends = [each.figures.known_until for each in self.report.endpoints]
        return min(filter(None, ends), default=None)

    def caveats(self, endpoint: EndpointReport) -> Iterator[str]:
        """What is not known of its two months. That this one is not over is said once, above."""
        if not endpoint.figures.incidents_known:
            yield _("Hookwatch has not looked for its incidents yet.")
        for each in (endpoint.figures, endpoint.previous):
            values = {"month": month_name(each.month)}
            if not each.known:
                yield _("Hookwatch has no data for %(month)s.", **values)
                continue
            if each.known_from:
                values["time"] = local_time(each.known_from, each.month)
                yield _(
                    "%(month)s is only partly known: events from before %(time)s may be missing.", **values
                )
            if each.month.is_over and each.known_until and each.known_until < each.month.end:
                values["time"] = local_time(each.known_until, each.month)
                yield _("%(month)s is only partly known: it is counted up to %(time)s.", **values)

    def _lines(self, report: EndpointReport) -> dict[Measure, ReportLine]:
        return {measure: self._line(report, measure) for measure in MEASURES}

    def _line(self, report: EndpointReport, measure: Measure) -> ReportLine:
        goal, limits = measure.goal, self.report.limits
        period = {"from": self.month.start, "to": self.month.end, "endpoint": report.endpoint.provider_id}
        return ReportLine(
            measure,
            measure.text(report.figures),
            measure.text(report.previous),
            limit=LIMIT_TEXTS[goal](limits[goal]) if goal and goal in limits else "",
            missed=goal is not None and report.kept.get(goal) is False,
            href=link("dead_letters.index", self.report.connection, None, state=measure.states, **period)
            if measure.states
            else None,
        )
