"""API tokens. Only the call that makes one answers with it."""

from datetime import datetime
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictInt

from dashboard.accounts import queries, tokens
from dashboard.accounts.models import Role
from dashboard.core.encryption import fingerprint
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, Cursor, Listing
from dashboard.entrypoints.api.shapes import Removed, Shape
from dashboard.entrypoints.web.access import actor

blueprint = Blueprint("api_tokens", __name__)


class NewToken(Shape):
    name: str = Field(description="The audit log shows it as the actor.")
    role: Role
    days: StrictInt | None = Field(default=90, description="How long it works. Null is until it is revoked.")


class TokenRow(Shape):
    id: int
    name: str
    role: Role
    created_by: str
    created_at: datetime
    used_at: datetime | None
    expires_at: datetime | None


class Tokens(Listing[TokenRow]):
    pass


class IssuedToken(TokenRow):
    token: str


@blueprint.get("/tokens")
@operation(Role.ADMIN, Tokens, query=Cursor)
def list_tokens() -> dict[str, Any]:
    """List the tokens."""
    page = reading.paged(queries.tokens(), lambda token: token.id)
    return Tokens(items=list(map(TokenRow.of, page.items)), next=page.next).wire()


@blueprint.post("/tokens")
@operation(Role.ADMIN, IssuedToken, status=201, body=NewToken, hands_out_secret=True)
def create() -> ResponseReturnValue:
    """Make a token."""
    asked = reading.body(NewToken)
    token = tokens.create(asked.name, asked.role, actor(), asked.days)
    [stored] = [each for each in queries.tokens() if each.fingerprint == fingerprint(token)]
    return IssuedToken.of(stored, token=token).wire(), 201


@blueprint.post(f"/tokens/{NUMBER}/revoke")
@operation(Role.ADMIN, Removed)
def revoke(id: int) -> dict[str, Any]:
    """Revoke a token."""
    return Removed(removed=tokens.revoke_by_id(id, actor())).wire()
