"""Lays out a series for the chart and for its table."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flask import request
from flask_babel import LazyString

from dashboard.core.i18n import lazy_gettext
from dashboard.mirror.deliveries import series
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring.chart_annotations import list_annotations
from dashboard.providers.values import DeliveryStatus as Status

DEFAULT_RANGE = "24h"
RANGE_LABELS = {
    "1h": lazy_gettext("1 h"),
    "24h": lazy_gettext("24 h"),
    "7d": lazy_gettext("7 d"),
    "30d": lazy_gettext("30 d"),
}


@dataclass(frozen=True)
class Layer:
    """One colour of a bar."""

    label: LazyString
    tone: str
    statuses: tuple[Status, ...]

    def total(self, counts: Counter[Status]) -> int:
        return sum(counts[status] for status in self.statuses)


LAYERS = (  # From the bottom up, so that a few failures sit on the axis where they can be seen.
    Layer(lazy_gettext("Dead-lettered"), "bad", (Status.DEAD_LETTER,)),
    Layer(lazy_gettext("Retrying"), "warn", (Status.RETRYING,)),
    Layer(
        lazy_gettext("Other"), "plain", (Status.PENDING, Status.DELIVERING, Status.CANCELLED, Status.UNKNOWN)
    ),
    Layer(lazy_gettext("Delivered"), "good", (Status.DELIVERED,)),
)


class Chart:
    """The deliveries of some endpoints, over the range that the request names."""

    layers = LAYERS
    ranges = RANGE_LABELS

    def __init__(self, endpoints: list[Endpoint]) -> None:
        self.range = request.args.get("range", "").replace(" ", "").lower() or DEFAULT_RANGE
        self.endpoints = endpoints
        self.series = series.over(self.range, endpoints)
        self.totals = self.series.totals
        self.annotations = list_annotations(endpoints, self.series.start)

    @property
    def bars(self) -> list[tuple[datetime, Counter[Status]]]:
        return [
            (self.series.start + index * self.series.step, bar) for index, bar in enumerate(self.series.bars)
        ]

    @property
    def data(self) -> dict[str, Any]:
        until = self.series.counted_until
        return {
            "start": self.series.start.timestamp(),
            "step": self.series.step.total_seconds(),
            "until": until.timestamp() if until else None,
            "layers": [
                {
                    "label": str(layer.label),
                    "tone": layer.tone,
                    "counts": [layer.total(bar) for bar in self.series.bars],
                }
                for layer in LAYERS
            ],
            "marks": [{"at": each.at.timestamp(), "label": each.label} for each in self.annotations],
        }
