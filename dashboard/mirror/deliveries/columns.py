"""A delivery's row as `store` handles it: plain tuples, since rows go in by the million."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from dashboard.core.database import to_micros
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus, RemoteDelivery

_AS_TEXT = {status: status.value for status in DeliveryStatus}
_FAILED = {
    DeliveryStatus.DELIVERED: False,
    DeliveryStatus.UNKNOWN: False,
    DeliveryStatus.RETRYING: True,
    DeliveryStatus.DEAD_LETTER: True,
}
"""Whether the last attempt stands as a failure. With any other status, it does if it left an error."""


class DeliveryColumns(NamedTuple):
    """A delivery as it is stored, with its moments in microseconds."""

    connection_id: int
    endpoint_id: int
    provider_id: str
    event_type: str
    status: str
    attempt_count: int
    max_attempts: int
    created_at: int
    last_attempt_at: int | None
    next_attempt_at: int | None
    failed_at: int | None
    error_id: int | None
    redelivered_from: str | None
    root_id: str | None
    digest: int
    gone: bool


class StoredDelivery(NamedTuple):
    """What is needed of the row that an answer may replace."""

    id: int
    provider_id: str
    event_type: str
    status: DeliveryStatus
    attempt_count: int
    created_at: datetime
    last_attempt_at: datetime | None
    failed_at: datetime | None
    error_id: int | None
    root_id: str | None
    digest: int


def columns_of(
    endpoint: Endpoint, rows: Iterable[RemoteDelivery], error_ids: Mapping[str, int], roots: Mapping[str, str]
) -> list[DeliveryColumns]:
    connection_id, endpoint_id, columns = endpoint.connection_id, endpoint.id, []
    for row in rows:
        created_at = to_micros(row.created_at)
        last_attempt_at = to_micros(row.last_attempt_at) if row.last_attempt_at else None
        failed = _FAILED.get(row.status, row.attempt_count and row.last_error)
        columns.append(
            DeliveryColumns(
                connection_id,
                endpoint_id,
                row.id,
                row.event_type,
                _AS_TEXT[row.status],
                row.attempt_count,
                row.max_attempts,
                created_at,
                last_attempt_at,
                to_micros(row.next_attempt_at) if row.next_attempt_at else None,
                last_attempt_at or created_at if failed else None,
                error_ids[row.last_error] if row.last_error else None,
                row.redelivered_from,
                roots.get(row.id),
                row.digest,
                False,
            )
        )
    return columns
