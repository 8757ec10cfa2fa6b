"""Lays out a series for the chart and for its table."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from flask import request

from dashboard.core.i18n import _, lazy_gettext, lazy_pgettext, number
from dashboard.entrypoints.web.formats import percent
from dashboard.entrypoints.web.links import link
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.deliveries import series, stats
from dashboard.mirror.deliveries.models import UNRESOLVED, ChainState
from dashboard.mirror.deliveries.outcomes import DeliveryOutcome
from dashboard.mirror.deliveries.series import Bar
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.chart_annotations import list_annotations
from dashboard.monitoring.health.badges import EndpointHealth
from dashboard.providers.values import DeliveryStatus as Status

DEFAULT_RANGE = "24h"
RANGE_LABELS = {
    "1h": lazy_gettext("1 h"),
    "24h": lazy_gettext("24 h"),
    "7d": lazy_gettext("7 d"),
    "30d": lazy_gettext("30 d"),
}


@dataclass(frozen=True)
class DeliveryLayer:
    """The colour of a bar that shows the deliveries with some statuses."""

    label: str
    tone: str
    statuses: tuple[Status, ...]

    def total(self, bar: Bar) -> int:
        """A cancelled delivery whose event has arrived another way is drawn as recovered."""
        return sum(
            bar.outcomes[DeliveryOutcome.CANCELLED] if status is Status.CANCELLED else bar.statuses[status]
            for status in self.statuses
        )

    def rows_at(self, connection: Connection, **filters: Any) -> str:
        return link("deliveries.index", connection, status=self.statuses, **filters)


@dataclass(frozen=True)
class DeadLetterLayer:
    """The colour of a bar that shows the dead letters with one outcome."""

    label: str
    tone: str
    outcome: DeliveryOutcome
    states: tuple[ChainState, ...]

    def total(self, bar: Bar) -> int:
        return bar.outcomes[self.outcome]

    def rows_at(self, connection: Connection, **filters: Any) -> str:
        return link("dead_letters.index", connection, state=self.states, **filters)


LAYERS: tuple[DeliveryLayer | DeadLetterLayer, ...] = (
    # From the bottom up, so that a few failures sit on the axis where they can be seen.
    DeadLetterLayer(lazy_pgettext("deliveries", "Unresolved"), "bad", DeliveryOutcome.UNRESOLVED, UNRESOLVED),
    DeliveryLayer(lazy_gettext("Retrying"), "warn", (Status.RETRYING,)),
    DeadLetterLayer(
        lazy_pgettext("deliveries", "Dismissed"), "dim", DeliveryOutcome.DISMISSED, (ChainState.DISMISSED,)
    ),
    DeliveryLayer(lazy_pgettext("deliveries", "Cancelled"), "plain", (Status.CANCELLED,)),
    DeliveryLayer(lazy_pgettext("deliveries", "Unknown"), "odd", (Status.UNKNOWN,)),
    DeliveryLayer(lazy_pgettext("deliveries", "Pending"), "faint", (Status.PENDING, Status.DELIVERING)),
    DeadLetterLayer(
        lazy_pgettext("deliveries", "Recovered"), "calm", DeliveryOutcome.RECOVERED, (ChainState.RECOVERED,)
    ),
    DeliveryLayer(lazy_pgettext("deliveries", "Delivered"), "good", (Status.DELIVERED,)),
)


class TableRow(NamedTuple):
    start: datetime
    end: datetime
    cells: list[tuple[str, str]]
    """Each layer's label and count, from the top down."""
    failure_rate: str


class Chart:
    """The deliveries of some endpoints: in a fixed window, or else over the range that the request names."""

    ranges = RANGE_LABELS

    def __init__(self, endpoints: list[Endpoint], window: tuple[datetime, datetime] | None = None) -> None:
        self.endpoints = endpoints
        self.range: str | None = None
        if window:
            self.series = series.between(*window, endpoints)
        else:
            self.range = request.args.get("range", "").replace(" ", "").lower() or DEFAULT_RANGE
            self.series = series.over(self.range, endpoints)
        self.totals = self.series.totals
        annotations = list_annotations(endpoints, self.series.start)
        self.annotations = [each for each in annotations if each.at < self.series.end]

    @cached_property
    def layers(self) -> list[DeliveryLayer | DeadLetterLayer]:
        """Those that get a counter and a column: the successes, and whatever else has happened."""
        return [each for each in LAYERS if each is LAYERS[-1] or each.total(self.totals)]

    @property
    def range_label(self) -> str:
        return str(RANGE_LABELS[self.range or DEFAULT_RANGE])

    @property
    def period(self) -> dict[str, datetime]:
        """The filter of the rows that it counts."""
        return {
            "from": self.series.start,
            "to": min(self.series.counted_until or self.series.end, self.series.end),
        }

    @property
    def rows(self) -> list[TableRow]:
        """The bars that are not empty, newest first."""
        start, step, rows = self.series.start, self.series.step, []
        labels = [str(layer.label) for layer in self.layers]
        columns = [counts for layer, counts in zip(LAYERS, self._counts, strict=True) if layer in self.layers]
        for index, (bar, *counts) in enumerate(zip(self.series.bars, *columns, strict=True)):
            if bar.statuses or bar.outcomes.total():
                cells = list(zip(labels, map(number, counts), strict=True))[::-1]
                at = start + index * step
                rows.append(TableRow(at, at + step, cells, self.failure_rate(bar)))
        return rows[::-1]

    @cached_property
    def _counts(self) -> list[list[int]]:
        """For each layer, in each bar."""
        return [[layer.total(bar) for bar in self.series.bars] for layer in LAYERS]

    @staticmethod
    def failure_rate(bar: Bar) -> str:
        """It is rounded up, so that only a perfect record reads 0%."""
        return "–" if bar.failure_rate is None else percent(math.ceil(bar.failure_rate * 1000 - 1e-9) / 1000)

    def over_its_range(self, healths: list[EndpointHealth]) -> list[EndpointHealth]:
        """The same healths, with success rates that cover the chart's range."""
        if self.range == DEFAULT_RANGE:
            return healths
        recent = stats.recent([each.endpoint for each in healths], self.series.start)
        return [replace(each, since=self.series.start, recent=recent[each.endpoint.id]) for each in healths]

    @property
    def data(self) -> dict[str, Any]:
        until = self.series.counted_until
        return {
            "start": self.series.start.timestamp(),
            "step": self.series.step.total_seconds(),
            "until": until.timestamp() if until else None,
            "layers": [
                {"label": str(layer.label), "tone": layer.tone, "counts": counts}
                for layer, counts in zip(LAYERS, self._counts, strict=True)
            ],
            "rate": {
                "label": _("First-attempt failure rate"),
                "shares": [bar.failure_rate for bar in self.series.bars],
            },
            "marks": [{"at": each.at.timestamp(), "label": each.label} for each in self.annotations],
        }
