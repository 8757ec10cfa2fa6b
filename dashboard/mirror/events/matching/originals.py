"""Reads original deliveries with what became of each, and finds the rows that lie near others."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from dashboard.core.database import db, micros, unindexed
from dashboard.ledger.models import UNDER_WAY, Kind, Operation, State
from dashboard.mirror.deliveries.arrivals import ARRIVED_BY_REPLAY, ARRIVED_ELSEWHERE
from dashboard.mirror.deliveries.causes import TIME_OUTS
from dashboard.mirror.deliveries.chains import TIMED_OUT_EARLIER
from dashboard.mirror.deliveries.models import (
    Chain,
    ChainState,
    Delivery,
    ErrorText,
)
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.mirror.events.matching.rule import NEAR, Original
from dashboard.mirror.events.matching.values import ArrivalStatus, OriginalOutcome
from dashboard.providers.values import UNFINISHED, DeliveryStatus

Condition = sa.ColumnElement[bool]
_OUTCOME: sa.types.TypeEngine[Any] = sa.Enum(OriginalOutcome, native_enum=False)
GIVEN_UP = (DeliveryStatus.DEAD_LETTER, DeliveryStatus.CANCELLED)


class OriginalRow(NamedTuple):
    key: int
    event_type: str
    at: int
    lost_event_id: str | None
    listed: OriginalOutcome
    """By the provider's rows alone."""
    since: OriginalOutcome | None
    """What has been done about it that those rows do not show."""
    timed_out: bool

    @property
    def as_listed(self) -> Original:
        return Original(self.key, self.at, self.listed)

    @property
    def as_it_stands(self) -> Original:
        if self.listed.arrival is not ArrivalStatus.MISSED:
            return self.as_listed
        return Original(self.key, self.at, self.since or self.listed)


def read(*conditions: Condition) -> dict[str, list[OriginalRow]]:
    """By event type, oldest first."""
    found = defaultdict(list)
    for row in map(OriginalRow._make, db.session.execute(_ORIGINALS.where(*conditions))):
        found[row.event_type].append(row)
    return {name: sorted(rows, key=lambda row: (row.at, row.key)) for name, rows in found.items()}


def created_between(endpoint: Endpoint, start: int, end: int) -> list[Condition]:
    return [
        Delivery.connection_id == endpoint.connection_id,
        unindexed(Delivery.endpoint_id) == endpoint.id,
        micros(Delivery.created_at).between(start, end),
    ]


def windows(moments: Iterable[tuple[int, str, int]]) -> sa.CTE:
    """The periods near these times, as a table. Each time comes with an endpoint's key and an event type.

    Periods that overlap are merged, so that a join reads each row of a burst once.
    """
    merged: list[tuple[int, str, int, int]] = []
    for endpoint_id, event_type, at in sorted(moments):
        overlaps = merged and merged[-1][:2] == (endpoint_id, event_type) and at - NEAR <= merged[-1][3]
        merged.append((endpoint_id, event_type, merged.pop()[2] if overlaps else at - NEAR, at + NEAR))
    columns: list[sa.ColumnClause[Any]] = [
        sa.column("endpoint_id", sa.Integer),
        sa.column("event_type", sa.Text),
    ]
    columns += [sa.column("starts_at", sa.BigInteger), sa.column("ends_at", sa.BigInteger)]
    if (
        len(merged) == 1
    ):  # A replay asks before each call, and a statement with VALUES is compiled every time.
        only = (
            sa.literal(value, each.type).label(each.name)
            for each, value in zip(columns, merged[0], strict=True)
        )
        return sa.select(*only).cte("windows")
    return sa.values(*columns).data(merged).cte("windows")


def within(periods: sa.CTE) -> list[Condition]:
    """The deliveries in these windows."""
    return [
        Delivery.endpoint_id == periods.c.endpoint_id,
        Delivery.status.in_(list(DeliveryStatus)),  # It lets the index by facets go straight to the time.
        Delivery.event_type == periods.c.event_type,
        micros(Delivery.created_at).between(periods.c.starts_at, periods.c.ends_at),
    ]


def _outcome(*cases: tuple[Condition, OriginalOutcome]) -> sa.ColumnElement[OriginalOutcome]:
    """The first outcome whose condition holds."""
    chosen = sa.case(*((condition, outcome.name) for condition, outcome in cases))
    return sa.type_coerce(chosen, _OUTCOME)


def _listed() -> sa.ColumnElement[OriginalOutcome]:
    again = aliased(Delivery)

    def redelivered(*conditions: Condition) -> Condition:
        same = (
            again.root_id == Delivery.provider_id,
            unindexed(again.connection_id) == Delivery.connection_id,
        )
        return (Chain.redeliveries > 0) & sa.exists().where(*same, *conditions)

    delivered, unfinished = Delivery.status == DeliveryStatus.DELIVERED, Delivery.status.in_(UNFINISHED)
    return _outcome(
        (delivered & (Delivery.attempt_count <= 1), OriginalOutcome.ON_TIME),
        (delivered, OriginalOutcome.LATE),
        (redelivered(again.status == DeliveryStatus.DELIVERED), OriginalOutcome.RECOVERED),
        (unfinished & ~Delivery.gone & Delivery.failed_at.is_(None), OriginalOutcome.PENDING),
        (unfinished & ~Delivery.gone, OriginalOutcome.RETRYING),
        (redelivered(again.status.in_(UNFINISHED), ~again.gone), OriginalOutcome.REDELIVERING),
        (Delivery.status.not_in(GIVEN_UP), OriginalOutcome.UNCONFIRMED),
        (redelivered(again.status.not_in(GIVEN_UP)), OriginalOutcome.UNCONFIRMED),
        (Delivery.status == DeliveryStatus.CANCELLED, OriginalOutcome.CANCELLED),
        (sa.true(), OriginalOutcome.DEAD),
    )


def _since() -> sa.ColumnElement[OriginalOutcome]:
    head = aliased(Delivery)

    def called(*states: State) -> Condition:
        return (Chain.state != ChainState.OPEN) & sa.exists().where(
            head.id == Chain.head_id,
            Operation.target == head.provider_id,
            unindexed(Operation.connection_id) == head.connection_id,
            unindexed(Operation.kind) == Kind.REDELIVER.value,
            unindexed(Operation.state).in_([state.value for state in states]),
        )

    return _outcome(
        (ARRIVED_ELSEWHERE, OriginalOutcome.ELSEWHERE),
        (called(*UNDER_WAY), OriginalOutcome.REDELIVERING),
        (ARRIVED_BY_REPLAY, OriginalOutcome.REPLAYED),
        (called(State.UNKNOWN), OriginalOutcome.UNCONFIRMED),
        (Chain.state == ChainState.DISMISSED, OriginalOutcome.DISMISSED),
    )


_CANCELLED_AFTER_A_TIME_OUT = sa.case(
    ((Delivery.status == DeliveryStatus.CANCELLED) & TIMED_OUT_EARLIER, True)
)
_ORIGINALS = (
    sa.select(
        Delivery.id,
        Delivery.event_type,
        micros(Delivery.created_at),
        Delivery.lost_event_id,
        _listed(),
        _since(),
        sa.func.coalesce(Chain.timed_out, _CANCELLED_AFTER_A_TIME_OUT, ErrorText.cause.in_(TIME_OUTS), False),
    )
    .select_from(Delivery)
    .outerjoin(
        Chain, (Chain.provider_id == Delivery.provider_id) & (Chain.connection_id == Delivery.connection_id)
    )
    .outerjoin(ErrorText, ErrorText.id == Delivery.error_id)
    .where(Delivery.redelivered_from.is_(None))
)
