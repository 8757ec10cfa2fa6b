"""Counts a connection's requests by outcome, in the database, so that every process adds to one total."""

from collections import Counter

import sqlalchemy as sa

from dashboard.core.database import db, table, upsert
from dashboard.core.transactions import transaction
from dashboard.mirror.connections.models import CallCount
from dashboard.providers.transport import CallOutcome

_counts = table(CallCount)
_ADD = (
    _counts.update()
    .where(_counts.c.connection_id == sa.bindparam("connection"), _counts.c.outcome == sa.bindparam("kind"))
    .values(count=_counts.c["count"] + sa.bindparam("more"))
)


class CallCounter:
    """A success costs no commit of its own: it is saved with the next request's slot in the budget."""

    def __init__(self, connection_id: int) -> None:
        self.connection_id = connection_id
        self.unsaved: Counter[CallOutcome] = Counter()

    def count(self, outcome: CallOutcome) -> None:
        self.unsaved[outcome] += 1
        if outcome is not CallOutcome.OK:  # There may be no next request.
            self.save_now()

    def save(self) -> None:
        """Joins the caller's transaction. Rows are taken in one order, so that two writers cannot deadlock."""
        for outcome, more in sorted(self.unsaved.items()):
            change = {"connection": self.connection_id, "kind": outcome, "more": more}
            if not db.session.connection().execute(_ADD, change).rowcount:
                first = upsert(CallCount).values(connection_id=self.connection_id, outcome=outcome, count=0)
                db.session.execute(first.on_conflict_do_nothing())
                db.session.execute(_ADD, change)
        self.unsaved.clear()

    def save_now(self) -> None:
        if self.unsaved:
            with transaction():
                self.save()


def totals() -> Counter[tuple[int, CallOutcome]]:
    """By connection and outcome."""
    rows = db.session.execute(sa.select(CallCount.connection_id, CallCount.outcome, CallCount.count))
    return Counter({(connection_id, outcome): count for connection_id, outcome, count in rows})
