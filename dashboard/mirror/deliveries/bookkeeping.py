"""Keeps the counts and the marks in step with the deliveries. Part of `store`'s transaction."""

from collections import Counter
from collections.abc import Iterable

from dashboard.core.database import MICROSECOND, from_micros, to_micros
from dashboard.mirror.deliveries import changed, outcome_tallies, retrying, tallies
from dashboard.mirror.deliveries.columns import DeliveryColumns, StoredDelivery
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.values import DeliveryStatus

_HOUR = tallies.HOUR // MICROSECOND
_DELIVERED = DeliveryStatus.DELIVERED.value


def follow_write(endpoint: Endpoint, written: list[DeliveryColumns], replaced: list[StoredDelivery]) -> None:
    """Nearly every row has succeeded at once. Such a row can end an outage, and is in no incident's counts."""
    troubled = [row for row in written if row.status != _DELIVERED or row.attempt_count > 1]
    either: list[DeliveryColumns | StoredDelivery] = [*troubled, *replaced]
    _count(endpoint, written, replaced)
    retrying.refresh(endpoint, {row.provider_id for row in either if row.status == DeliveryStatus.RETRYING})
    _note_success(endpoint, written)
    times = [*(old.created_at for old in replaced), *(from_micros(row.created_at) for row in troubled)]
    changed.mark_history(endpoint.id, min([from_micros(min([row.created_at for row in written])), *times]))
    changed.mark(endpoint.id, times)


def count_new_status(delivery: Delivery, status: DeliveryStatus) -> None:
    cell = (tallies.hour_of(delivery.created_at), delivery.event_type)
    changes: tallies.Changes = Counter({(*cell, status): 1})
    changes[*cell, delivery.status] -= 1
    tallies.apply(delivery.endpoint_id, changes)
    before = _first_deliveries([delivery])
    after = [(created, status, attempts, last) for created, _status, attempts, last in before]
    outcome_tallies.replace_deliveries(delivery.endpoint_id, after, before)


def mark_changed(delivery: Delivery) -> None:
    changed.mark_history(delivery.endpoint_id, delivery.created_at)
    changed.mark(delivery.endpoint_id, [delivery.created_at])


def _count(endpoint: Endpoint, written: list[DeliveryColumns], replaced: list[StoredDelivery]) -> None:
    changes = Counter([(row.created_at // _HOUR, row.event_type, row.status) for row in written])
    changes.subtract((tallies.hour_of(old.created_at), old.event_type, old.status) for old in replaced)
    tallies.apply(endpoint.id, changes)
    firsts = [
        (row.created_at, row.status, row.attempt_count, row.last_attempt_at)
        for row in written
        if not row.root_id
    ]
    outcome_tallies.replace_deliveries(endpoint.id, firsts, _first_deliveries(replaced))


def _first_deliveries(rows: Iterable[StoredDelivery | Delivery]) -> list[outcome_tallies.FirstDelivery]:
    return [
        (
            to_micros(row.created_at),
            row.status,
            row.attempt_count,
            to_micros(row.last_attempt_at) if row.last_attempt_at else None,
        )
        for row in rows
        if not row.root_id
    ]


def _note_success(endpoint: Endpoint, written: list[DeliveryColumns]) -> None:
    if times := [row.last_attempt_at or row.created_at for row in written if row.status == _DELIVERED]:
        latest = from_micros(max(times))
        endpoint.last_success_at = max(latest, endpoint.last_success_at or latest)
