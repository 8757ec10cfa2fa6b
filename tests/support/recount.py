"""Checks the mirror against the provider, and what is stored as derived against a count from scratch."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, Context
from operator import attrgetter

from dashboard.ledger.models import Operation
from dashboard.mirror.deliveries.models import (
    ArrivalElsewhere,
    Chain,
    ChainTally,
    Delivery,
    ReplayProgress,
    Tally,
)
from dashboard.mirror.deliveries.outcome_tallies import OutcomeTally
from dashboard.mirror.deliveries.retrying import Retry, RetryTally

STATUSES = ("pending", "delivering", "delivered", "retrying", "dead_letter", "cancelled")


def assert_mirror_equals_provider(mirror, ish):
    theirs = {
        row.id: (
            row.endpoint.id,
            STATUSES[row.status],
            row.attempt_count,
            row.last_error,
            row.redelivered_from_id,
        )
        for row in ish.deliveries()
    }
    ours = {
        row.provider_id: (
            *(row.endpoint.provider_id, row.status, row.attempt_count),
            *(row.error and row.error.text, row.redelivered_from),
        )
        for row in mirror.all(Delivery)
    }
    assert ours == theirs


def assert_counts_equal_a_recount(mirror):
    deliveries = Counter()
    for row in mirror.all(Delivery, lost_event_id=None):
        hour = int(row.created_at.timestamp()) // 3600
        for cell in (("total", 0, row.event_type), ("hour", hour, ""), ("detail", hour, row.event_type)):
            deliveries[row.endpoint_id, row.status, *cell] += 1
    stored = {(t.endpoint_id, t.status, t.grain, t.hour, t.event_type): t.count for t in mirror.all(Tally)}
    assert Counter(stored) == deliveries

    chains = Counter((c.endpoint_id, c.state, c.cause, c.event_type) for c in mirror.all(Chain))
    stored = {(t.endpoint_id, t.state, t.cause, t.event_type): t.count for t in mirror.all(ChainTally)}
    assert Counter(stored) == chains

    retries = {
        row.id: (
            *(row.endpoint_id, row.error.cause if row.error else "none", row.event_type),
            *(row.attempt_count, row.max_attempts),
            *(row.created_at, row.failed_at, row.next_attempt_at or row.failed_at),
        )
        for row in mirror.all(Delivery, status="retrying")
    }
    cell = attrgetter("endpoint_id", "cause", "event_type", "attempt_count", "max_attempts")
    stored = {r.delivery_id: (*cell(r), r.created_at, r.failed_at, r.due_at) for r in mirror.all(Retry)}
    assert stored == retries
    assert {cell(t): t.count for t in mirror.all(RetryTally)} == Counter(row[:5] for row in retries.values())

    stored = {
        (t.endpoint_id, t.outcome, t.grain, t.quarter, t.delay): t.count for t in mirror.all(OutcomeTally)
    }
    assert Counter(stored) == Counter(_outcome_cells(mirror))


def milliseconds_rounded_up(span):
    """To two significant digits."""
    whole = max(0, -(-span // timedelta(milliseconds=1)))
    return int(Context(prec=2, rounding=ROUND_CEILING).create_decimal(whole))


def _outcome_cells(mirror):
    for endpoint_id, at, outcome, arrived_at in _events(mirror):
        outcome = "recovered" if outcome == "cancelled" and arrived_at else outcome
        delay = milliseconds_rounded_up(arrived_at - at) if arrived_at else -1
        quarter = int(at.timestamp()) // 900
        last_start = datetime(at.year, at.month, 1, 12, tzinfo=at.tzinfo)
        at_an_edge = at < last_start or (at + timedelta(hours=14)).month != at.month
        yield endpoint_id, outcome, "total", 0, delay
        yield endpoint_id, outcome, "hour", quarter // 4 * 4, -1
        yield endpoint_id, outcome, "month", last_start.replace(hour=0).timestamp() // 900, delay
        if at_an_edge:
            yield endpoint_id, outcome, "edge", quarter, delay


def _events(mirror):
    """Each event once: its endpoint, time, outcome and time of arrival."""
    chains = {(chain.connection_id, chain.provider_id): chain for chain in mirror.all(Chain)}
    arrivals = {each.delivery_id: each.arrived_at for each in mirror.all(ReplayProgress)}
    arrivals |= {each.delivery_id: each.at for each in mirror.all(ArrivalElsewhere)}
    for row in mirror.all(Delivery, root_id=None):
        key, retried = (row.connection_id, row.provider_id), row.attempt_count > 1
        if key in chains and row.status in ("dead_letter", "cancelled", "unknown"):
            continue
        chains.pop(key, None)
        if row.status == "delivered":
            yield row.endpoint_id, row.created_at, "late" if retried else "first_time", row.last_attempt_at
        elif row.status in ("pending", "delivering"):
            yield row.endpoint_id, row.created_at, "retrying" if retried else "waiting", None
        else:
            yield (
                row.endpoint_id,
                row.created_at,
                row.status,
                arrivals.get(row.id) if row.status == "cancelled" else None,
            )
    for chain in chains.values():
        outcome = chain.state if chain.state in ("recovered", "dismissed") else "unresolved"
        assert (chain.recovered_at is not None) == (outcome == "recovered")
        yield chain.endpoint_id, chain.occurred_at, outcome, chain.recovered_at


def assert_chain_states_equal_a_recount(mirror, ish):
    """For a mirror with no dismissal."""
    calls = {call.target: call.state for call in mirror.all(Operation, is_active=True)}
    expected = {
        root: _state({STATUSES[row.status] for row in rows}, {calls.get(row.id) for row in rows})
        for root, rows in families(ish).items()
    }
    assert {chain.provider_id: chain.state for chain in mirror.all(Chain)} == expected


def families(ish):
    """The provider's dead letters, each with all its redeliveries, by the id of the first."""
    roots, found = {}, defaultdict(list)
    for row in ish.deliveries():
        roots[row.id] = roots.get(row.redelivered_from_id, row.id)
        found[roots[row.id]].append(row)
    return {root: rows for root, rows in found.items() if STATUSES[rows[0].status] == "dead_letter"}


def _state(statuses, calls):
    if "delivered" in statuses:
        return "recovered"
    if statuses & {"pending", "delivering", "retrying"} or calls & {"pending", "in_flight"}:
        return "redelivering"
    return "unconfirmed" if "unknown" in calls else "open"
