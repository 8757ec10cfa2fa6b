"""Reads the audit log."""

import sqlalchemy as sa

from dashboard.audit.models import Entry, Outcome
from dashboard.core.database import db
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.core.parameters import Parameters

FILTERS = ("connection", "actor", "action", "outcome", "q", "from", "to")


class AuditFilter:
    def __init__(self, parameters: Parameters, connection_id: int | None) -> None:
        self.parameters = parameters
        self.connection_id = connection_id
        self.conditions = self._conditions()

    def page(self, cursor: str | None = None, limit: int = PAGE_SIZE) -> Page[Entry]:
        return newest_first(Entry.at, Entry.id, self.conditions, cursor, limit)

    def _conditions(self) -> list[sa.ColumnElement[bool]]:
        given = self.parameters
        start, end = given.period()
        conditions = []
        if self.connection_id:
            conditions.append(Entry.connection_id == self.connection_id)
        if actors := given.all("actor"):
            conditions.append(sa.func.lower(Entry.actor).in_([actor.lower() for actor in actors]))
        if actions := given.words("action"):
            conditions.append(Entry.action.in_(actions))
        if outcomes := given.choices("outcome", Outcome):
            conditions.append(Entry.outcome.in_(outcomes))
        if text := given.one("q"):
            conditions.append((Entry.target + " " + Entry.detail).icontains(text, autoescape=True))
        if start:
            conditions.append(Entry.at >= start)
        if end:
            conditions.append(Entry.at < end)
        return conditions


def actors() -> list[str]:
    return list(db.session.scalars(sa.select(Entry.actor).distinct().order_by(Entry.actor).limit(200)))


def actions() -> list[str]:
    return list(db.session.scalars(sa.select(Entry.action).distinct().order_by(Entry.action)))
