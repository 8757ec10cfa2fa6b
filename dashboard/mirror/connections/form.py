"""Reads a connection's form."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from dashboard.core.addresses import provider_address
from dashboard.core.errors import BadInput, UserError
from dashboard.core.text import one_line
from dashboard.mirror.connections import queries
from dashboard.mirror.connections.models import Connection
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Credentials

MAX_NAME = 60


class KeyOwner(StrEnum):
    """Whose a new key is, where the provider has no account id."""

    SAME = "same"
    ANOTHER = "another"


@dataclass(frozen=True)
class Details:
    """As they were typed."""

    provider: str
    name: str = ""
    base_url: str = ""
    account: str = ""
    username: str = ""
    password: str = field(default="", repr=False)
    watch_only: bool = False
    key_owner: KeyOwner | None = None


def shown_of(connection: Connection) -> dict[str, Any]:
    """What a connection's form shows."""
    return {
        "name": connection.name,
        "base_url": connection.base_url,
        "account": connection.account if connection.profile.account_label else "",
        "username": connection.username,
        "watch_only": connection.watch_only,
        "archived": connection.archived,
    }


def read_credentials(details: Details) -> Credentials:
    if details.provider not in PROVIDERS:
        raise BadInput(f"Choose a provider: {', '.join(PROVIDERS)}.")
    provider = PROVIDERS[details.provider]
    profile = provider.profile
    try:
        base_url = provider_address(details.base_url)
    except ValueError as error:
        raise BadInput(f"The address {error}.") from None
    try:
        account = provider.read_account(one_line(details.account))
    except ValueError as error:
        raise BadInput(f"{profile.account_label} {error}.") from None
    username = one_line(details.username)
    for label, value in ((profile.username_label, username), (profile.password_label, details.password)):
        if label and not 0 < len(value) <= 1024:
            raise BadInput(f"{label} is {'too long' if value else 'missing'}.")
    return Credentials(base_url, account, username, details.password)


def read_name(text: str, owners: list[Connection | None]) -> str:
    name = " ".join(one_line(text).split())
    if len(name) > MAX_NAME:
        raise BadInput(f"A connection's name has at most {MAX_NAME} characters.")
    if (taken := queries.named(name)) and taken not in owners:
        raise UserError(f"There is already a connection named {taken.name}.")
    if (former := queries.ever_named(name)) and former not in owners and not former.archived:
        raise UserError(
            f"{former.name} was once named {name}, and old links still use that. Choose another name."
        )
    return name
