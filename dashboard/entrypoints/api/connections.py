"""Connections. No answer holds a password or a key."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, SecretStr, StrictBool

from dashboard.accounts.models import Role
from dashboard.core.database import db
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Listing, Paging
from dashboard.entrypoints.api.shapes import Shape
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.pages.connections import stay_in_the_demo
from dashboard.mirror.connections import actions
from dashboard.mirror.connections.form import ConnectionDetails, KeyOwner, shown_of
from dashboard.mirror.connections.models import Connection
from dashboard.operations import connecting
from dashboard.providers.registry import PROVIDERS

blueprint = Blueprint("api_connections", __name__)
ONE = f"/connections/{NUMBER}"


class ConnectionRow(Shape):
    id: int
    name: str = Field(description="What other calls take as `connection`.")
    provider: str
    base_url: str
    account: str
    username: str
    watch_only: bool
    archived: bool
    from_settings: bool
    why_read_only: str | None

    @classmethod
    def from_connection(cls, connection: Connection) -> "ConnectionRow":
        return ConnectionRow.of(connection, **shown_of(connection))


class Connections(Listing[ConnectionRow]):
    pass


class ConnectionChange(Shape):
    """What is left out stays as it is."""

    name: str | None = None
    base_url: str | None = None
    account: str | None = Field(default=None, description="The organization's id, if the provider has one.")
    username: str | None = None
    password: SecretStr | None = Field(default=None, description="Or the subscription key.")
    watch_only: StrictBool | None = None
    key_owner: KeyOwner | None = Field(default=None, description="Whose a new key is, if nothing shows it.")

    def given(self) -> dict[str, Any]:
        password = {"password": self.password.get_secret_value()} if self.password is not None else {}
        return reading.changes(self) | password


class NewConnection(ConnectionChange):
    """The provider says which of `account` and `username` it needs."""

    provider: str = Field(description=f"One of {', '.join(PROVIDERS)}.")
    base_url: str
    password: SecretStr = Field(description="Or the subscription key.")


@blueprint.get("/connections")
@operation(Role.ADMIN, Connections, query=Paging)
def list_connections() -> dict[str, Any]:
    """List the connections, with the archived ones."""
    chosen = scope.connection()
    page = reading.paged([chosen] if chosen else scope.all_connections(), lambda each: each.id)
    return Connections(items=list(map(ConnectionRow.from_connection, page.items)), next=page.next).wire()


@blueprint.post("/connections")
@operation(Role.ADMIN, ConnectionRow, status=201, body=NewConnection)
def connect() -> ResponseReturnValue:
    """Try the credentials, and store them."""
    asked = reading.body(NewConnection)
    stay_in_the_demo()
    details = replace(ConnectionDetails(**asked.given()), provider=asked.provider.strip().lower())
    connection = connecting.connect(details, actor())
    return _row(connection), 201, {"Location": url_for(".show", id=connection.id)}


@blueprint.get(ONE)
@operation(Role.ADMIN, ConnectionRow)
def show(id: int) -> dict[str, Any]:
    """Show a connection."""
    return _row(numbered(id))


@blueprint.post(ONE)
@operation(Role.ADMIN, ConnectionRow, body=ConnectionChange)
def change(id: int) -> dict[str, Any]:
    """Change a connection. A new address or account becomes a new connection, which is then the answer."""
    given, connection = reading.body(ConnectionChange).given(), numbered(id)
    shown = shown_of(connection)
    if not connection.from_settings:
        stay_in_the_demo()
    elif any(
        given[name] != shown.get(name) for name in given.keys() & {*connecting.ACCOUNT_FIELDS, "password"}
    ):
        raise UserError(f"{connection.name} has its credentials from the settings. Change them there.")
    if given.get("password") == "":
        raise BadInput("The password is empty. Leave it out to keep the stored one.")
    stored = {name: value for name, value in shown.items() if name != "archived"}
    details = ConnectionDetails(connection.provider, **stored | given)
    return _row(connecting.update(connection, details, actor(), reading.as_read(shown)))


@blueprint.post(f"{ONE}/archive")
@operation(Role.ADMIN, ConnectionRow)
def archive(id: int) -> dict[str, Any]:
    """Stop calling the provider, and forget the password. The history stays."""
    actions.archive(connection := numbered(id), actor())
    return _row(connection)


def numbered(number: int) -> Connection:
    if connection := db.session.get(Connection, number):
        return connection
    raise NotFound("There is no such connection.")


def _row(connection: Connection) -> dict[str, Any]:
    return ConnectionRow.from_connection(connection).wire()
