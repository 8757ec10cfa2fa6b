"""Fails any test in which a template runs a query, such as the lazy load of a relationship.

A row that was loaded before a transaction ended is read again at its next use, wherever that is. That is allowed.
"""

import traceback

import sqlalchemy as sa
from sqlalchemy.orm import Session


@sa.event.listens_for(Session, "do_orm_execute")
def _refuse_queries_from_templates(query):
    for frame, line in traceback.walk_stack(None):
        if frame.f_code.co_name == "_load_expired":
            return
        if template := frame.f_globals.get("__jinja_template__"):
            place = f"{template.name}, line {template.get_corresponding_lineno(line)}"
            raise AssertionError(f"{place} ran a query. Load it in the view.\n{query.statement}")
