"""Declares a route to spectree, and serves the OpenAPI document that it generates."""

import copy
from collections.abc import Callable
from functools import partial, wraps
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, TypeVar, cast

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError
from spectree import Response, SpecTree

from dashboard.accounts.models import Role
from dashboard.entrypoints.api import reading, retries
from dashboard.entrypoints.api.problems import Problem
from dashboard.entrypoints.web.access import AuthMethod, requires
from dashboard.entrypoints.web.links import absolute

F = TypeVar("F", bound=Callable[..., Any])

blueprint = Blueprint("openapi", __name__)


def _refuse_invalid(_request: object, _response: object, error: Exception | None, *_rest: object) -> None:
    if isinstance(error, ValidationError):
        raise reading.invalid(error)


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
    hands_out_secret: bool = False,
) -> Callable[[F], F]:
    """Make a view a call of the API: guarded, checked, documented, and for a POST, safe to retry."""
    answers = {f"HTTP_{status}": answer} | {
        f"HTTP_{code}": Problem for code in (401, 403, 404, 409, 502, 503)
    }
    validate = spec.validate(query=query, json=body, resp=Response(**answers))

    def declare(view: F) -> F:
        validated = validate(view)

        @wraps(validated)
        def call(**path: object) -> ResponseReturnValue:
            reading.refuse_undeclared(takes_query=query is not None, takes_body=body is not None)
            if request.method == "POST":
                return retries.once(partial(validated, **path), holds_secret=hands_out_secret)
            return cast(ResponseReturnValue, validated(**path))

        return requires(role, AuthMethod.TOKEN, max_bytes=max_bytes)(cast(F, call))

    return declare


@blueprint.get("/openapi.json")
@requires(Role.VIEWER, AuthMethod.TOKEN | AuthMethod.SESSION)
def document() -> dict[str, Any]:
    generated: dict[str, Any] = copy.deepcopy(spec.spec)
    generated["servers"] = [{"url": absolute("")}]
    for path in generated["paths"].values():
        if "post" in path:
            _describe_post(path["post"])
        for route in path.values():
            for status, answer in route["responses"].items():
                if status >= "400":  # spectree knows only one media type.
                    answer["content"] = {"application/problem+json": answer["content"]["application/json"]}
    return generated


def _describe_post(route: dict[str, Any]) -> None:
    route["parameters"].append(
        {
            "name": retries.HEADER,
            "in": "header",
            "description": "Any text that is new for each request, such as a UUID. A retry then acts once.",
            "schema": {"type": "string", "pattern": retries.KEY_PATTERN},
        }
    )
    for status in (410, 413, 415, 422):
        problem = copy.deepcopy(route["responses"]["409"])
        route["responses"][str(status)] = problem | {"description": HTTPStatus(status).phrase}
