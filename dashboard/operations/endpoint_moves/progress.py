"""Works out how far a move has got, from what the mirror, the ledger and the cutovers hold."""

from collections import Counter
from datetime import datetime
from functools import cached_property

from dashboard.core import clock
from dashboard.core.database import EPOCH
from dashboard.mirror.deliveries import dead_letters, tallies
from dashboard.mirror.endpoints import changes, suspensions
from dashboard.mirror.endpoints.models import Endpoint, Suspension
from dashboard.mirror.replays import queries as replays
from dashboard.operations.endpoint_moves import overlap, queries
from dashboard.operations.endpoint_moves.models import EndpointMove, MoveStep
from dashboard.operations.rotation.models import Cutover, CutoverStep
from dashboard.providers.profile import Capability
from dashboard.providers.values import UNFINISHED, DeliveryStatus


class MoveProgress:
    """Each thing is read once, when it is first asked for."""

    def __init__(self, move: EndpointMove) -> None:
        self.move, self.old = move, move.old
        self.new = move.new if move.has_destination else None
        self.has_history = self.old.connection.can(Capability.HISTORY)

    @cached_property
    def step(self) -> MoveStep:
        """The first that is not done."""
        if self.move.closed_at:
            return MoveStep.CLOSED
        if self.new is None:
            return MoveStep.REGISTER
        if step := self._setup_step(self.new):
            return step
        if not self.old.out_of_use:
            return MoveStep.DRAIN if self.draining else MoveStep.DEACTIVATE
        return MoveStep.FINISH if self.can_finish and not self.cancelled else MoveStep.REPLAY

    @property
    def can_finish(self) -> bool:
        """Only cancelled deliveries, which cannot be dismissed one by one, may be left behind."""
        return not (self.unread or self.unfinished or self.dead_letters or self.unreconciled)

    def has_passed(self, step: MoveStep | str) -> bool:
        order = list(MoveStep).index
        return order(self.step) > order(MoveStep(step))

    @cached_property
    def setup(self) -> Cutover | None:
        return queries.setup_of(self.move)

    @cached_property
    def draining(self) -> int:
        """The old endpoint's unfinished deliveries of events that the new one was never sent."""
        if self.new is None or not self.unfinished:
            return 0
        return _unfinished(tallies.between([self.old], None, overlap.start(self.new)), self.old)

    @cached_property
    def unfinished(self) -> int:
        return _unfinished(tallies.totals([self.old]), self.old)

    @cached_property
    def dead_letters(self) -> int:
        return dead_letters.count_unresolved([self.old]).total()

    @cached_property
    def cancelled(self) -> int:
        """Those whose events have not been replayed, nor seen to arrive at the new endpoint."""
        return replays.count_unreplayed_cancelled(self.old)

    @cached_property
    def unreconciled(self) -> list[Suspension]:
        """The old endpoint's suspensions that may have lost more than its dead letters."""
        return suspensions.unaccounted_for([self.old])

    @cached_property
    def out_of_use_at(self) -> datetime | None:
        """None too if the old endpoint was inactive when Hookwatch first saw it."""
        seen = [each.seen_at for each in changes.deactivations([self.old], EPOCH)]
        return self.old.retired_at or max(seen, default=None)

    @cached_property
    def unread(self) -> list[Endpoint]:
        """Of the two, those not listed in full since the old one went out of use. Until then the backlog may change."""
        since = clock.trusted(self.out_of_use_at) or EPOCH
        both = [self.old, self.new] if self.new and self.has_history else []
        return [each for each in both if not (read := clock.trusted(each.counted_until)) or read <= since]

    @cached_property
    def overlapped(self) -> bool:
        """Whether any event may have been sent to both."""
        if (new := self.move.new) is None:
            return False
        still_possible = self.old.active or not self.has_history
        return still_possible or tallies.between([self.old], overlap.start(new), None).total() > 0

    @property
    def lacking_types(self) -> list[str]:
        """The event types that only the old endpoint subscribes to."""
        if self.new is None or self.new.event_types is None:
            return []
        return sorted(set(self.old.event_types or ()) - set(self.new.event_types))

    def _setup_step(self, new: Endpoint) -> MoveStep | None:
        """An operator who closes the set-up without evidence has decided to go on, and that is recorded there."""
        setup = self.setup
        if setup and setup.step is not CutoverStep.CLOSED:
            return MoveStep.VERIFY if setup.step is CutoverStep.DEPLOY else MoveStep.STORE
        if new.last_success_at:
            return None
        if setup:
            return None if setup.answered and setup.stored_at else MoveStep.STORE
        return MoveStep.VERIFY if self.has_history and not self.old.out_of_use else None


def _unfinished(cells: Counter[tallies.Cell], endpoint: Endpoint) -> int:
    statuses: Counter[DeliveryStatus] = tallies.by_endpoint(cells)[endpoint.id]
    return sum(statuses[status] for status in UNFINISHED)
