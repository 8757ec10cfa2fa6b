"""Reads a call's body, query and cursor."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

from flask import request
from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError
from werkzeug.datastructures import MultiDict

from dashboard.core import seen
from dashboard.core.errors import BadInput
from dashboard.core.paging import PAGE_SIZE, Page
from dashboard.core.text import clip
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.connections.models import Connection

if TYPE_CHECKING:
    from dashboard.entrypoints.web.forms import Form

S = TypeVar("S", bound=Shape)
T = TypeVar("T")
F = TypeVar("F", bound="Form")

MAX_LIMIT = 1000
NUMBER = "<int(max=999999999):id>"
"""Not the pages' `key`, since spectree can describe only werkzeug's own converters."""
RowNumber = Annotated[StrictInt, Field(ge=1, le=999_999_999)]


class NoQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")


class InConnection(NoQuery):
    connection: str = Field(
        default="", description="A connection's name. An archived one is listed only if named."
    )


class Cursor(NoQuery):
    cursor: str = Field(default="", description="The `next` of the page before.")
    limit: int = Field(default=PAGE_SIZE, ge=1, le=MAX_LIMIT)


class Paging(Cursor, InConnection):
    pass


class Filtering(Paging):
    """For a list that hands its query to its page's filter, which refuses what it does not know."""

    model_config = ConfigDict(extra="ignore")


class Listing(Shape, Generic[S]):
    items: list[S]
    next: str | None


class WithReason(Shape):
    reason: str = Field(description="Why. The audit log keeps it.")


def body(shape: type[S]) -> S:
    """No body is an empty object."""
    sent = request.get_json() if _has_body() else {}
    try:
        read = shape.model_validate(sent)
    except ValidationError as error:
        raise invalid(error) from None
    if re.search(r"(?<!\\)(\\\\)*\\u0000|[\ud800-\udfff]", json.dumps(sent, ensure_ascii=False)):
        raise BadInput("The body holds a NUL, or half of a surrogate pair.")  # No database can store those.
    return read


def refuse_undeclared(*, takes_query: bool, takes_body: bool) -> None:
    """What a call would ignore may have been meant to narrow it. Any call may be sent a `connection`."""
    if not takes_query and scope.pairs("connection"):
        raise BadInput("This call takes no filter in its URL. Any that it takes go in the body.")
    if not takes_body and request.method == "POST" and _has_body():
        raise BadInput("This call takes no body.")


def invalid(error: ValidationError) -> BadInput:
    """It never quotes a value, which may be a secret."""
    problem = error.errors()[0]
    where = clip(".".join(map(str, problem["loc"][:2])), 80) or "The body"
    return BadInput(f"{where}: {problem['msg']}.")


def changes(asked: Shape) -> dict[str, Any]:
    """The fields that were given. One that is left out, or null, stays as it is."""
    if given := asked.model_dump(exclude_none=True):
        return given
    raise BadInput("Give at least one field to change.")


def as_read(values: Mapping[str, object]) -> seen.Seen:
    """What the call read before it acted, so that it does not undo a change made meanwhile."""
    return seen.Seen.decode(seen.encode(values))


def through(kind: type[F], values: Mapping[str, object]) -> F:
    """The values, checked by the page's own form. None and False are fields left empty."""
    typed = {name: "" if value is None or value is False else str(value) for name, value in values.items()}
    form = kind(MultiDict(typed))
    if not form.validate():
        name, errors = next(iter(form.errors.items()))
        raise BadInput(f"{name}: {next(iter(errors))}")
    return form


def named_connection(name: str | None) -> Connection | None:
    """The one that the body or the URL names."""
    named = {connections.chosen(name), scope.connection()} - {None}
    if len(named) > 1:
        raise BadInput("The body and the URL name different connections.")
    return named.pop() if named else None


def paging() -> tuple[str, int]:
    given = Filtering.model_validate(request.args.to_dict())
    return given.cursor, given.limit


def paged(rows: Iterable[T], number: Callable[[T], int]) -> Page[T]:
    """A page of a list that is short enough to be read whole, in the order of its rows' numbers."""
    cursor, limit = paging()
    if not re.fullmatch(r"[0-9]{0,9}", cursor):
        raise BadInput("The cursor cannot be read. Start again from the first page.")
    rest = sorted((row for row in rows if not cursor or number(row) > int(cursor)), key=number)
    return Page(rest[:limit], str(number(rest[limit - 1])) if len(rest) > limit else None)


def _has_body() -> bool:
    return request.get_data().strip() not in (b"", b"{}", b"null")
