"""Lays out a series for the chart and for its table."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flask import request

from dashboard.mirror.deliveries import series
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.monitoring import chart_annotations
from dashboard.providers.values import DeliveryStatus as Status

DEFAULT_RANGE = "24h"


@dataclass(frozen=True)
class Layer:
    label: str
    tone: str
    statuses: tuple[Status, ...]

    def of(self, counts: Counter[Status]) -> int:
        return sum(counts[status] for status in self.statuses)


LAYERS = (  # From the bottom up, so that a few failures sit on the axis where they can be seen.
    Layer("Dead-lettered", "bad", (Status.DEAD_LETTER,)),
    Layer("Retrying", "warn", (Status.RETRYING,)),
    Layer("Other", "plain", (Status.PENDING, Status.DELIVERING, Status.CANCELLED, Status.UNKNOWN)),
    Layer("Delivered", "good", (Status.DELIVERED,)),
)


class Chart:
    layers = LAYERS
    ranges = tuple(series.RANGES)

    def __init__(self, endpoints: list[Endpoint]) -> None:
        self.range = request.args.get("range", "").replace(" ", "").lower() or DEFAULT_RANGE
        self.endpoints = endpoints
        self.series = series.over(self.range, endpoints)
        self.totals = self.series.totals
        self.marks = chart_annotations.since(self.series.start, endpoints)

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
                    "label": layer.label,
                    "tone": layer.tone,
                    "counts": [layer.of(bar) for bar in self.series.bars],
                }
                for layer in LAYERS
            ],
            "marks": [{"at": mark.at.timestamp(), "label": mark.label} for mark in self.marks],
        }
