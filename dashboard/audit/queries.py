"""Reads the audit log."""

from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute

from dashboard.audit import searching
from dashboard.audit.models import CALLS, UNDO_DISMISSAL, Entry, Outcome
from dashboard.audit.tallies import JobTally
from dashboard.core.database import db, unindexed
from dashboard.core.paging import PAGE_SIZE, Conditions, Page, newest_first
from dashboard.core.parameters import Parameters

FILTERS = ("connection", "actor", "action", "outcome", "job", "q", "from", "to")

_HAS_A_ROW = Entry.folded == sa.false()
_SAYS_MORE_THAN_AN_ID = _HAS_A_ROW | Entry.action.not_in(CALLS) | (Entry.outcome != Outcome.SUCCEEDED)


class AuditFilter:
    def __init__(
        self, parameters: Parameters, connection_id: int | None, namer: searching.Namer = searching.no_names
    ) -> None:
        self.parameters, self.connection_id, self.namer = parameters, connection_id, namer
        self.text = parameters.one("q")
        self.job_id = parameters.key("job")
        self.start, self.end = parameters.period()
        self.allowed = self._allowed()

    def page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Entry]:
        """Every entry that matches."""
        return self._page(self._of_entries(), cursor, limit)

    def folded_page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Entry]:
        """A job's first entry stands for all of them, unless the job was opened or a search finds another."""
        if self.job_id or (self.text and searching.may_hold_id(self.text)):
            return self.page(cursor, limit)
        if self.text:
            return self._page([*self._of_entries(), _SAYS_MORE_THAN_AN_ID], cursor, limit)
        return self._page(self._of_rows(), cursor, limit)

    def _page(self, conditions: Conditions, cursor: str | None, limit: int) -> Page[Entry]:
        newest = partial(newest_first, Entry, Entry.at)
        if not self.text:
            return newest(conditions, cursor, limit)
        if not (rest := newest(conditions, cursor, 1).items):
            return Page([], None)
        first = rest[0]
        from_first = (Entry.at <= first.at) & ((Entry.at < first.at) | (Entry.id <= first.id))
        keys = searching.matching_keys(self.text, [*conditions, from_first], limit + 1, self.namer)
        return newest([Entry.id.in_(keys)], None, limit)

    def _of_entries(self) -> Conditions:
        conditions: Conditions = [getattr(Entry, name).in_(values) for name, values in self.allowed.items()]
        if self.job_id:
            conditions.append(Entry.job_id == self.job_id)
        if self.start:
            conditions.append(Entry.at >= self.start)
        return [*conditions, *self._of_both()]

    def _of_rows(self) -> Conditions:
        """A job matches if any of its entries does. Only the index of rows is used: the others hold every call."""
        its_own: Conditions = [
            unindexed(getattr(Entry, name)).in_(values) for name, values in self.allowed.items()
        ]
        tallied: Conditions = [getattr(JobTally, name).in_(values) for name, values in self.allowed.items()]
        if self.start:
            its_own.append(Entry.at >= self.start)
            tallied.append(JobTally.last_at >= self.start)
        jobs = sa.select(JobTally.job_id).where(*tallied)
        of_its_job = unindexed(Entry.job_id).in_(jobs) & (Entry.action != UNDO_DISMISSAL)
        return [_HAS_A_ROW, *self._of_both(), *([sa.and_(*its_own) | of_its_job] if its_own else [])]

    def _of_both(self) -> Conditions:
        conditions: Conditions = []
        if self.connection_id:
            conditions.append(Entry.connection_id == self.connection_id)
        if self.end:
            conditions.append(Entry.at < self.end)
        return conditions

    def _allowed(self) -> dict[str, list[str]]:
        """The values that each filtered column may have."""
        given = self.parameters
        asked = {"action": given.words("action"), "outcome": [*map(str, given.choices("outcome", Outcome))]}
        allowed = {name: values for name, values in asked.items() if values}
        if names := {name.casefold() for name in given.all("actor")}:
            # SQLite's own `lower` would leave "É" as it is.
            allowed["actor"] = [each for each in actors() if each.casefold() in names]
        return allowed


def actors() -> list[str]:
    return _distinct(Entry.actor)


def actions() -> list[str]:
    return _distinct(Entry.action)


def _distinct(column: InstrumentedAttribute[str]) -> list[str]:
    """Steps through an index from one value to the next, where DISTINCT would read every entry."""
    found = sa.select(sa.func.min(column).label("value")).cte(recursive=True)
    following = sa.select(sa.func.min(column)).where(column > found.c.value).scalar_subquery()
    steps = found.union_all(sa.select(following).where(found.c.value.is_not(None)))
    return list(db.session.scalars(sa.select(steps.c.value).where(steps.c.value.is_not(None))))
