"""Reads a connection's form."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from dashboard.core.addresses import BadAddress, provider_address
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _
from dashboard.core.text import one_line
from dashboard.mirror.connections import queries
from dashboard.mirror.connections.models import Connection
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Credentials

MAX_NAME = 60
MAX_CREDENTIAL = 1024


class KeyOwner(StrEnum):
    """Whose a new key is, where the provider has no account id."""

    SAME = "same"
    ANOTHER = "another"


@dataclass(frozen=True)
class ConnectionDetails:
    """A connection's form, as it was typed."""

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


def read_credentials(details: ConnectionDetails) -> Credentials:
    if details.provider not in PROVIDERS:
        raise BadInput(_("Choose a provider: %(names)s.", names=", ".join(PROVIDERS)))
    provider = PROVIDERS[details.provider]
    profile = provider.profile
    try:
        base_url = provider_address(details.base_url)
    except BadAddress as error:
        raise BadInput(error.sentence) from None
    try:
        account = provider.read_account(one_line(details.account), str(profile.account_label))
    except ValueError as error:
        raise BadInput(str(error)) from None
    username = one_line(details.username)
    for label, value in ((profile.username_label, username), (profile.password_label, details.password)):
        if label and not value:
            raise BadInput(_("%(label)s is missing.", label=label))
        if label and len(value) > MAX_CREDENTIAL:
            raise BadInput(_("%(label)s is too long.", label=label))
    return Credentials(base_url, account, username, details.password)


def read_name(text: str, owners: list[Connection | None]) -> str:
    name = " ".join(one_line(text).split())
    if len(name) > MAX_NAME:
        raise BadInput(_("A connection’s name has at most %(limit)s characters.", limit=MAX_NAME))
    if (taken := queries.named(name)) and taken not in owners:
        raise UserError(_("There is already a connection named %(name)s.", name=taken.name))
    if (former := queries.ever_named(name)) and former not in owners and not former.archived:
        raise UserError(
            _(
                "%(connection)s was once named %(name)s, and old links still use that. Choose another name.",
                connection=former.name,
                name=name,
            )
        )
    return name
