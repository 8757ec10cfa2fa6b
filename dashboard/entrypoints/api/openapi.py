"""Declares a route to spectree, and serves the OpenAPI document that it generates."""

import copy
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, TypeVar, cast

from flask import Blueprint
from pydantic import BaseModel, ValidationError
from spectree import Response, SpecTree

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.core.text import clip
from dashboard.entrypoints.web.access import AuthMethod, requires
from dashboard.entrypoints.web.links import absolute

F = TypeVar("F", bound=Callable[..., Any])

blueprint = Blueprint("openapi", __name__)


class Problem(BaseModel):
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    detail: str


def _refuse_invalid(_request: object, _response: object, error: Exception | None, *_rest: object) -> None:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        where = clip(".".join(map(str, problem["loc"][:2])), 80) or "The body"
        raise BadInput(f"{where}: {problem['msg']}.")


spec = SpecTree(
    "flask",
    title="Hookwatch",
    version=version("hookwatch"),
    mode="strict",
    annotations=False,
    before=_refuse_invalid,
    validation_error_status=400,
    validation_error_model=Problem,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _parent, child: child,
    security_schemes=[{"name": "token", "data": {"type": "http", "scheme": "bearer"}}],
    security={"token": []},
)


def operation(
    role: Role,
    answer: type[BaseModel],
    *,
    status: int = 200,
    query: type[BaseModel] | None = None,
    body: type[BaseModel] | None = None,
    max_bytes: int | None = None,
) -> Callable[[F], F]:
    answers = {f"HTTP_{status}": answer} | {f"HTTP_{code}": Problem for code in (401, 403, 404, 409)}
    validate = spec.validate(query=query, json=body, resp=Response(**answers))

    def declare(view: F) -> F:
        return requires(role, AuthMethod.TOKEN, max_bytes=max_bytes)(cast(F, validate(view)))

    return declare


@blueprint.get("/openapi.json")
@requires(Role.VIEWER, AuthMethod.TOKEN | AuthMethod.SESSION)
def document() -> dict[str, Any]:
    generated: dict[str, Any] = copy.deepcopy(spec.spec)
    generated["servers"] = [{"url": absolute("")}]
    for route in (route for path in generated["paths"].values() for route in path.values()):
        for status, answer in route["responses"].items():
            if status >= "400":  # spectree knows only one media type.
                answer["content"] = {"application/problem+json": answer["content"]["application/json"]}
    return generated
