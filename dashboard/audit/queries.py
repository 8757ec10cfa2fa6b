"""Reads the audit log."""

from functools import partial

import sqlalchemy as sa

from dashboard.audit import searching
from dashboard.audit.models import Entry, Outcome
from dashboard.core.database import db
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.core.parameters import Parameters

FILTERS = ("connection", "actor", "action", "outcome", "q", "from", "to")


class AuditFilter:
    def __init__(self, parameters: Parameters, connection_id: int | None) -> None:
        self.parameters = parameters
        self.connection_id = connection_id
        self.text = parameters.one("q")
        self.conditions = self._conditions()

    def page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Entry]:
        newest = partial(newest_first, Entry, Entry.at)
        if not self.text:
            return newest(self.conditions, cursor, limit)
        if not (rest := newest(self.conditions, cursor, 1).items):
            return Page([], None)
        first = rest[0]
        from_first = (Entry.at <= first.at) & ((Entry.at < first.at) | (Entry.id <= first.id))
        keys = searching.matching_keys(self.text, [*self.conditions, from_first], limit + 1)
        return newest([Entry.id.in_(keys)], None, limit)

    def _conditions(self) -> list[sa.ColumnElement[bool]]:
        given = self.parameters
        start, end = given.period()
        conditions = []
        if self.connection_id:
            conditions.append(Entry.connection_id == self.connection_id)
        if actors := given.all("actor"):
            conditions.append(Entry.actor.in_(_as_stored(actors)))
        if actions := given.words("action"):
            conditions.append(Entry.action.in_(actions))
        if outcomes := given.choices("outcome", Outcome):
            conditions.append(Entry.outcome.in_(outcomes))
        if start:
            conditions.append(Entry.at >= start)
        if end:
            conditions.append(Entry.at < end)
        return conditions


def actors() -> list[str]:
    return list(db.session.scalars(sa.select(Entry.actor).distinct().order_by(Entry.actor).limit(200)))


def actions() -> list[str]:
    return list(db.session.scalars(sa.select(Entry.action).distinct().order_by(Entry.action)))


def _as_stored(names: list[str]) -> list[str]:
    """The actors with these names, whatever their case. SQLite's own `lower` would leave "É" as it is."""
    wanted = {name.casefold() for name in names}
    return [
        each for each in db.session.scalars(sa.select(Entry.actor).distinct()) if each.casefold() in wanted
    ]
