"""Erasing the payloads that hold an id. The id is posted, so that it reaches no URL, and no answer repeats it."""

from typing import Any

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.core.seen import UNSEEN
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NoQuery, RowNumber
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web.access import actor
from dashboard.operations import erasing

blueprint = Blueprint("api_erasures", __name__)


class ErasureSubject(Shape):
    id: str = Field(max_length=1000, description="The whole id of anything in a payload.")


class NewErasure(ErasureSubject):
    events: RowNumber | None = Field(default=None, description="Erase only if this many payloads hold it.")


class ErasureTypeRow(Shape):
    connection: str
    event_type: str
    events: int


class ErasureExtent(Shape):
    events: int
    by_type: list[ErasureTypeRow]
    dead_letters: int = Field(description="The unresolved ones that could then not be replayed.")


class ErasureResult(Shape):
    erased: int


@blueprint.post("/erasures/preview")
@operation(Role.ADMIN, ErasureExtent, query=NoQuery, body=ErasureSubject)
def preview() -> dict[str, Any]:
    """Count what erasing would take. This changes nothing."""
    found = erasing.preview(reading.body(ErasureSubject).id)
    return ErasureExtent.of(found, by_type=list(map(ErasureTypeRow.of, found.by_type))).wire()


@blueprint.post("/erasures")
@operation(Role.ADMIN, ErasureResult, query=NoQuery, body=NewErasure)
def erase() -> dict[str, Any]:
    """Erase the payloads that hold an id, in every connection. It cannot be undone."""
    asked = reading.body(NewErasure)
    seen = (
        reading.as_read(erasing.preview(asked.id).seen | {"events": asked.events}) if asked.events else UNSEEN
    )
    return ErasureResult(erased=erasing.erase(asked.id, actor(), seen)).wire()
