"""The control routes that make the provider itself misbehave: its lists, and its answers to calls."""

import re
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from dashboard.simulator.faults import Fault, Faults
from dashboard.simulator.ishtaran.service import Ishtaran
from dashboard.simulator.web import ApiError, Reply, Request, View, json_reply

Seconds = Annotated[float, Field(ge=0, le=86_400)]


class ControlBody(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel)


class ListsBody(ControlBody):
    cap: Annotated[int, Field(ge=0)] | None = None
    keep: Literal["newest", "oldest"] = "newest"
    delay: Seconds = 0
    newest_first: bool = False
    gzip: bool = False


class FaultBody(ControlBody):
    kind: Fault
    path: re.Pattern[str] = re.compile("")
    method: str | None = None
    times: Annotated[int, Field(ge=1)] | None = 1
    rate: Annotated[float, Field(ge=0, le=1)] = 1
    status: Annotated[int, Field(ge=200, le=599)] | None = None
    seconds: Seconds | None = None
    after_rows: Annotated[int, Field(ge=0)] | None = None
    piece: Annotated[int, Field(ge=1)] = 1


F = TypeVar("F", bound=ControlBody)


class ProviderControls:
    def __init__(self, ishtaran: Ishtaran, faults: Faults) -> None:
        self._ishtaran = ishtaran
        self._faults = faults

    def routes(self) -> dict[str, View]:
        return {
            "PUT /_control/lists": self._set_lists,
            "POST /_control/faults": self._add_fault,
            "DELETE /_control/faults": self._clear_faults,
        }

    def _set_lists(self, request: Request) -> Reply:
        form, ishtaran = _read(ListsBody, request), self._ishtaran
        ishtaran.cap_list(form.cap, form.keep)
        ishtaran.list_delay, ishtaran.newest_first, ishtaran.gzip = form.delay, form.newest_first, form.gzip
        return json_reply(form.model_dump(by_alias=True))

    def _add_fault(self, request: Request) -> Reply:
        form = _read(FaultBody, request)
        self._faults.add(path=form.path.pattern, **form.model_dump(exclude={"path"}))
        return json_reply({})

    def _clear_faults(self, request: Request) -> Reply:
        self._faults.clear()
        return json_reply({})


def _read(shape: type[F], request: Request) -> F:
    try:
        return shape.model_validate(request.json())
    except ValidationError as error:
        problem = error.errors()[0]
        raise ApiError(400, detail=f"{problem['loc'][0]}: {problem['msg']}.") from None
