"""Where to look for a finding. The web layer turns a target into a link."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from dashboard.mirror.deliveries.models import ChainState
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus


class Place(StrEnum):
    """Alerts store these values."""

    OVERVIEW = "overview"
    SYNC = "sync"
    ENDPOINTS = "endpoints"
    ENDPOINT = "endpoint"
    DELIVERIES = "deliveries"
    DELIVERY = "delivery"
    DEAD_LETTERS = "dead_letters"
    CAPTURE = "capture"
    ROTATION = "rotation"
    ENDPOINT_MOVE = "endpoint_move"
    JOB = "job"
    INCIDENT = "incident"
    SUSPENSION = "suspension"
    STORED_PATH = "stored_path"
    """An alert of an earlier release has only a path, which is its target's `id`."""


@dataclass(frozen=True)
class Target:
    """One thing, by its id, or a list and its filters."""

    place: Place
    id: str | None = None
    endpoint: str | None = None
    statuses: tuple[DeliveryStatus, ...] = ()
    state: ChainState | None = None
    before: datetime | None = None


def endpoint_target(endpoint: Endpoint) -> Target:
    return Target(Place.CAPTURE) if endpoint.is_capture else Target(Place.ENDPOINT, endpoint.provider_id)


def deliveries_target(
    endpoint: Endpoint, *statuses: DeliveryStatus, before: datetime | None = None
) -> Target:
    return Target(Place.DELIVERIES, endpoint=endpoint.provider_id, statuses=statuses, before=before)
