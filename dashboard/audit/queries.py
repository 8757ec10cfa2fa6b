"""Reads the audit log."""

import sqlalchemy as sa

from dashboard.audit.models import Entry, Outcome
from dashboard.core.database import db
from dashboard.core.paging import PAGE_SIZE, Page, newest_first
from dashboard.core.parameters import Parameters
from dashboard.core.text_search import contains_text, ids_within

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
            conditions.append(Entry.actor.in_(_as_stored(actors)))
        if actions := given.words("action"):
            conditions.append(Entry.action.in_(actions))
        if outcomes := given.choices("outcome", Outcome):
            conditions.append(Entry.outcome.in_(outcomes))
        if text := given.one("q"):
            detail = sa.type_coerce(Entry.detail, sa.Text)
            shown = sa.func.lower(Entry.actor + " " + Entry.action + " " + Entry.target + " " + detail)
            conditions.append(
                sa.or_(*(contains_text(shown, each) for each in [text.lower(), *ids_within(text)]))
            )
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
