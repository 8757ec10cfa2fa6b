"""Every signing secret's age. None of the secrets themselves."""

from datetime import datetime
from typing import Any

from flask import Blueprint
from pydantic import Field

from dashboard.accounts.models import Role
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import Listing, Paging, paged
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.monitoring.health.secret_ages import SecretAge, secret_ages

blueprint = Blueprint("api_secret_ages", __name__)


class SecretAgeRow(Shape):
    connection: str
    endpoint_id: str
    is_capture: bool
    set_at: datetime | None = Field(description="Null if it is not known.")
    due_at: datetime | None = Field(description="Null if the endpoint is out of use.")
    overdue: bool
    rotation: int | None = Field(description="Its unfinished rotation.")

    @classmethod
    def from_age(cls, age: SecretAge) -> "SecretAgeRow":
        return SecretAgeRow.of(
            age,
            connection=age.endpoint.connection.name,
            endpoint_id=age.endpoint.provider_id,
            is_capture=age.endpoint.is_capture,
            set_at=age.endpoint.secret_set_at,
            rotation=age.cutover.id if age.cutover else None,
        )


class SecretAgeRows(Listing[SecretAgeRow]):
    pass


@blueprint.get("/secrets")
@operation(Role.VIEWER, SecretAgeRows, query=Paging)
def list_ages() -> dict[str, Any]:
    """List every signing secret's age and due date."""
    ages = [age for each in scope.shown_connections() for age in secret_ages(each).rows]
    page = paged(ages, lambda age: age.endpoint.id)
    return SecretAgeRows(items=list(map(SecretAgeRow.from_age, page.items)), next=page.next).wire()
