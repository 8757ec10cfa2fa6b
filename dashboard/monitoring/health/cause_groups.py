"""Groups what is retrying or unresolved by endpoint and cause, and says whether each cause is still at work."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from dashboard.core.database import db
from dashboard.mirror.deliveries import dead_letters
from dashboard.mirror.deliveries.failures import Failure, tallied_in_row
from dashboard.mirror.deliveries.models import (
    UNRESOLVED,
    Chain,
    ChainState,
    ChainTally,
    Delivery,
    ErrorText,
    Grain,
    Tally,
)
from dashboard.mirror.deliveries.retrying import Retry, RetryTally
from dashboard.mirror.endpoints.models import Endpoint
from dashboard.providers.profile import Capability
from dashboard.providers.values import DeliveryStatus


class Trend(StrEnum):
    """What has happened at the endpoint since a cause's last failure."""

    STILL_FAILING = "still_failing"
    FAILING_ANOTHER_WAY = "failing_another_way"
    OTHER_TYPES_WORK = "other_types_work"
    SOME_TYPES_WORK = "some_types_work"
    WORKING_AGAIN = "working_again"


@dataclass
class CauseGroup(Failure):
    counts: Counter[str] = field(default_factory=Counter)
    event_types: Counter[str] = field(default_factory=Counter)
    trend: Trend = Trend.STILL_FAILING
    has_older: bool = False
    """`first_at` is the start of the latest incident, and some of the group are from before it."""
    incident_id: int | None = None
    """The latest incident, if some of the group failed in it."""

    @property
    def retrying(self) -> int:
        return self.counts[DeliveryStatus.RETRYING]

    @property
    def unresolved(self) -> int:
        return sum(self.counts[state] for state in UNRESOLVED)

    @property
    def open(self) -> int:
        return self.counts[ChainState.OPEN]

    @property
    def has_trend(self) -> bool:
        """Only an active endpoint whose deliveries can be listed shows whether it works again."""
        return self.endpoint.active and self.endpoint.connection.can(Capability.HISTORY)

    @property
    def still_at_work(self) -> bool:
        return self.has_trend and self.trend is not Trend.WORKING_AGAIN

    @property
    def succeeded_since(self) -> bool:
        """With an event of any type."""
        return self.endpoint.last_success_at is not None and self.endpoint.last_success_at > self.last_at


# Counts come from the tallies, and each time is one step into an index, however large the outage.
_ASKED: sa.BindParameter[list[int]] = sa.bindparam("endpoints", expanding=True)
_UNRESOLVED_CELLS = (
    ChainTally.endpoint_id.in_(_ASKED),
    ChainTally.state.in_(UNRESOLVED),
    ChainTally.count > 0,
)
_OF_CAUSE = (Retry.endpoint_id == RetryTally.endpoint_id, Retry.cause == RetryTally.cause)
_TIMES: sa.Executable = sa.union_all(
    sa.select(
        ChainTally.endpoint_id,
        ChainTally.cause,
        sa.select(ErrorText.text).where(ErrorText.cause == ChainTally.cause).limit(1).scalar_subquery(),
        sa.select(sa.func.min(Chain.occurred_at)).where(dead_letters.tallied_in_row()).scalar_subquery(),
        sa.select(sa.func.max(Chain.failed_at)).where(dead_letters.tallied_in_row()).scalar_subquery(),
    )
    .where(*_UNRESOLVED_CELLS)
    .group_by(ChainTally.endpoint_id, ChainTally.state, ChainTally.cause),
    sa.select(
        RetryTally.endpoint_id,
        RetryTally.cause,
        sa.select(ErrorText.text).where(ErrorText.cause == RetryTally.cause).limit(1).scalar_subquery(),
        sa.select(sa.func.min(Retry.created_at)).where(*_OF_CAUSE).scalar_subquery(),
        sa.select(sa.func.max(Retry.failed_at)).where(*_OF_CAUSE).scalar_subquery(),
    )
    .where(RetryTally.endpoint_id.in_(_ASKED))
    .group_by(RetryTally.endpoint_id, RetryTally.cause),
)
_RETRY_CELL = (RetryTally.endpoint_id, RetryTally.cause, RetryTally.event_type)
_COUNTS = sa.union_all(
    sa.select(
        ChainTally.endpoint_id,
        ChainTally.cause,
        ChainTally.event_type,
        sa.type_coerce(ChainTally.state, sa.Text),
        ChainTally.count,
    ).where(*_UNRESOLVED_CELLS),
    sa.select(*_RETRY_CELL, sa.literal(DeliveryStatus.RETRYING.value), sa.func.sum(RetryTally.count))
    .where(RetryTally.endpoint_id.in_(_ASKED))
    .group_by(*_RETRY_CELL),
)
_LAST_SUCCESSES = sa.select(
    Tally.endpoint_id,
    Tally.event_type,
    sa.select(sa.func.coalesce(Delivery.last_attempt_at, Delivery.created_at))
    .where(tallied_in_row())
    .order_by(Delivery.created_at.desc())
    .limit(1)
    .scalar_subquery(),
).where(Tally.grain == Grain.TOTAL, Tally.endpoint_id.in_(_ASKED), Tally.status == DeliveryStatus.DELIVERED)


def by_cause(endpoints: Collection[Endpoint]) -> list[CauseGroup]:
    """The largest first."""
    by_id = {endpoint.id: endpoint for endpoint in endpoints}
    asked = {"endpoints": list(by_id)}
    found: dict[tuple[int, str], CauseGroup] = {}
    for endpoint_id, cause, example, first_at, failed_at in db.session.execute(_TIMES, asked):
        last_at = failed_at or first_at
        new = CauseGroup(by_id[endpoint_id], cause, example or "", first_at, last_at)
        group = found.setdefault((endpoint_id, cause), new)
        group.first_at, group.last_at = min(group.first_at, first_at), max(group.last_at, last_at)
    for endpoint_id, cause, event_type, state, size in db.session.execute(_COUNTS, asked) if found else ():
        if counted := found.get((endpoint_id, cause)):
            counted.counts[state] += size
            counted.event_types[event_type] += size
    _find_trends(found.values())
    return sorted(found.values(), key=lambda group: (-group.counts.total(), group.key))


def _find_trends(groups: Collection[CauseGroup]) -> None:
    """A success says nothing of another event type, since a receiver often has a handler for each."""
    still_failing = {each.endpoint for each in groups if not each.succeeded_since}
    asked = list({each.endpoint.id for each in groups if each.endpoint not in still_failing})
    rows = db.session.execute(_LAST_SUCCESSES, {"endpoints": asked}) if asked else ()
    successes = {(endpoint_id, event_type): at for endpoint_id, event_type, at in rows if at}
    for group in (each for each in groups if each.succeeded_since):
        times = (successes.get((group.endpoint.id, name), group.last_at) for name in group.event_types)
        works = [at > group.last_at for at in times]
        if group.endpoint in still_failing:
            group.trend = Trend.FAILING_ANOTHER_WAY
        elif all(works):
            group.trend = Trend.WORKING_AGAIN
        else:
            group.trend = Trend.SOME_TYPES_WORK if any(works) else Trend.OTHER_TYPES_WORK
