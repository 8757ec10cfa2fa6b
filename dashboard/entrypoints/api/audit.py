"""The audit log."""

from datetime import datetime
from typing import Any, Self

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.audit.models import Entry, Outcome
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import Filtering, Listing, paging
from dashboard.entrypoints.api.shapes import Shape, Worded
from dashboard.entrypoints.web.pages import audit

blueprint = Blueprint("api_audit", __name__)


class AuditQuery(Filtering):
    actor: list[str] = Field(default=[], description="An email, or `token <name>`.")
    action: list[str] = Field(default=[], description="Such as `secret.view`.")
    outcome: list[str] = Field(default=[], description="Such as `failed`.")
    job: str = Field(default="", description="A job's id.")
    q: str = Field(default="", description="An id, a name or any words.")
    start: str = Field(default="", alias="from", description="At or after this RFC 3339 time.")
    to: str = Field(default="", description="Before this RFC 3339 time.")


class AuditRow(Shape):
    at: datetime
    connection: str | None
    actor: str
    action: str
    target: str
    outcome: Outcome
    detail: Worded
    job: int | None

    @classmethod
    def from_entry(cls, entry: Entry, names: dict[int | None, str]) -> Self:
        return cls.of(
            entry, connection=names.get(entry.connection_id), target=entry.public_target, job=entry.job_id
        )


class NumberedAuditRow(AuditRow):
    id: int


class AuditEntries(Listing[NumberedAuditRow]):
    pass


@blueprint.get("/audit")
@operation(Role.VIEWER, AuditEntries, query=AuditQuery)
def list_entries() -> dict[str, Any]:
    """List the audit log's entries, newest first."""
    page, names = audit.filters("limit").page(*paging()), audit.connection_names()
    items = [NumberedAuditRow.from_entry(each, names) for each in page.items]
    return AuditEntries(items=items, next=page.next).wire()
