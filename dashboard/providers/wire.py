"""Field types, and row-by-row reading, for the providers' JSON."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AwareDatetime, Field, StringConstraints, TypeAdapter, ValidationError

from dashboard.providers.values import Unreadable

T = TypeVar("T")

MAX_ID_LENGTH = 100
# An id goes into the path of later calls, so it can hold nothing that a path would interpret.
ID_PATTERN = rf"^[A-Za-z0-9_-]{{1,{MAX_ID_LENGTH}}}$"
Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1971, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))
]
Secret = Annotated[str, StringConstraints(min_length=1)]

ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)
MOMENT = TypeAdapter(Moment)


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


def safe_name(value: object) -> str:
    """A field's name or a state, if it is a plain word or a small number. Anything else may be a secret."""
    text = str(value)
    plain = re.fullmatch(r"-?[0-9]{1,4}|[A-Za-z_][A-Za-z_.-]{0,39}[0-9]{0,3}", text)
    return text if plain else "(not shown)"


def read_row(reader: Callable[..., T], row: Any, *more: object) -> T | Unreadable:
    try:
        return reader(row, *more)
    except ValidationError as error:
        problem = error.errors()[0]
        return Unreadable(str(problem["loc"][0]) if problem["loc"] else "", problem["msg"], str(row))
