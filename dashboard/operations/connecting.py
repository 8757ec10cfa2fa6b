"""Adds and edits a connection from its form. One account's history is never mixed with another's."""

from dataclasses import replace

from dashboard.core.database import lock
from dashboard.core.errors import BadInput, UserError
from dashboard.core.i18n import _, lazy_gettext
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import stop_reading, transaction
from dashboard.mirror.connections import actions, queries
from dashboard.mirror.connections.clients import check_credentials
from dashboard.mirror.connections.form import (
    ConnectionDetails,
    KeyOwner,
    read_credentials,
    read_name,
    shown_of,
)
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import account_identity
from dashboard.mirror.sync import schedule
from dashboard.providers.values import Credentials

SUBJECT = lazy_gettext("This connection")
ACCOUNT_FIELDS = ("base_url", "account", "username")


def connect(details: ConnectionDetails, actor: str) -> Connection:
    """Try the credentials, and store them. An archived connection to the same account carries on."""
    credentials = read_credentials(details)
    _require_unconnected(actions.find(details.provider, credentials))
    listed = _try(details.provider, credentials)
    with transaction():
        same = _history_of(details.provider, credentials, listed)
        _require_unconnected(same)
        name = read_name(details.name, owners=[same])
        connection = actions.store(same, details.provider, credentials, actor, name)
        actions.change(connection, name or connection.name, details.watch_only, actor)
        schedule.request_sync(connection)
    return connection


def update(connection: Connection, details: ConnectionDetails, actor: str, seen: Seen = UNSEEN) -> Connection:
    """Save what a person changed. A new address or account becomes a new connection, and this one is archived."""
    credentials = _new_credentials(connection, _merged(connection, details, seen))
    listed = _try(connection.provider, credentials) if credentials else set()
    with transaction():
        lock(Connection, connection.id)  # Only now, since the provider may have taken its time.
        details = _merged(connection, details, seen)
        name = read_name(details.name, owners=[connection]) or connection.name
        if credentials:
            same = _history_after_edit(connection, credentials, listed, details.key_owner)
            if same is connection:
                actions.store(connection, connection.provider, credentials, actor)
            else:
                _require_unconnected(same)
                connection = actions.replace(connection, same, credentials, actor, name)
        actions.change(connection, name, details.watch_only, actor)
        schedule.request_sync(connection)
    return connection


@transaction()
def try_again(connection: Connection, actor: str) -> None:
    """Sign in once more with a password that was refused."""
    actions.try_again(connection, actor)
    schedule.request_sync(connection)


def _try(provider: str, credentials: Credentials) -> set[str]:
    """Returns the ids of the endpoints that the credentials list."""
    stop_reading()
    return check_credentials(provider, credentials)


def _merged(connection: Connection, details: ConnectionDetails, seen: Seen) -> ConnectionDetails:
    """The connection as it is now, with only what the person changed."""
    current = shown_of(connection)
    seen.require(SUBJECT, archived=current.pop("archived"))
    if details.password:  # It goes only to the account that the page showed.
        seen.require(SUBJECT, **{name: current[name] for name in ACCOUNT_FIELDS})
    editable = current.keys() - (ACCOUNT_FIELDS if connection.from_settings else ())
    changes = seen.changes(SUBJECT, {name: getattr(details, name) for name in editable}, current)
    return replace(details, **current | changes)


def _new_credentials(connection: Connection, details: ConnectionDetails) -> Credentials | None:
    """The credentials to try and then store, or None if the stored ones stay."""
    if connection.from_settings:
        deciding = connection.account_unconfirmed and details.key_owner
        return connection.credentials() if deciding else None
    if details.password or connection.archived:
        return read_credentials(details)
    typed = read_credentials(replace(details, password="kept"))
    moved = connection.profile.account_label and typed.account != connection.account
    if moved or (typed.base_url, typed.username) != (connection.base_url, connection.username):
        raise BadInput(_("Enter the password again: a stored one is never sent to a new address or account."))
    return None


def _history_of(provider: str, credentials: Credentials, listed: set[str]) -> Connection | None:
    """The connection that is known to be the same account."""
    neighbours = queries.at_address(provider, credentials.base_url)
    owners = (
        each
        for each in neighbours
        if not each.profile.account_label and account_identity.owns_any(each, listed)
    )
    return next(owners, None) or actions.find(provider, credentials)


def _history_after_edit(
    connection: Connection, credentials: Credentials, listed: set[str], answer: KeyOwner | None
) -> Connection | None:
    """Where neither an account id nor an endpoint says whose the new key is, a person must."""
    known = _history_of(connection.provider, credentials, listed)
    if known or connection.profile.account_label or credentials.base_url != connection.base_url:
        return known
    if answer is None and not account_identity.could_be(connection, listed):
        raise UserError(
            _(
                "That key lists none of the known endpoints of %(name)s. It may be for another account."
                " Choose its account below, and enter the key again.",
                name=connection.name,
            )
        )
    return None if answer is KeyOwner.ANOTHER else connection


def _require_unconnected(same: Connection | None) -> None:
    if same and not same.archived:
        raise UserError(_("That account is already connected, as %(name)s.", name=same.name))
