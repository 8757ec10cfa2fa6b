"""Stores, changes and archives connections, and adopts those of the settings."""

from itertools import count
from urllib.parse import urlsplit

from dashboard import settings
from dashboard.audit import actions as audit
from dashboard.audit.models import SETTINGS
from dashboard.core.database import db, lock
from dashboard.core.encryption import WrongKey, seal
from dashboard.core.errors import Stale, UserError
from dashboard.core.i18n import _
from dashboard.core.messages import Message, verbatim
from dashboard.core.seen import UNSEEN, Seen
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import messages, queries
from dashboard.mirror.connections.models import Budget, Connection, FormerName
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Credentials


def try_again(connection: Connection, actor: str) -> None:
    """Allow one more sign-in with a password that was refused, in the caller's transaction."""
    lock(Connection, connection.id)
    if connection.refusal is None:
        raise Stale(_("%(name)s is no longer stopped, so nothing was done.", name=connection.name))
    connection.refusal = None
    _audit(actor, "connection.try_again", connection)


@transaction()
def archive(connection: Connection, actor: str, seen: Seen = UNSEEN) -> None:
    """Stop calling the provider, and forget the password. The history stays."""
    lock(Connection, connection.id)
    seen.require(_("This connection"), name=connection.name, archived=connection.archived)
    if connection.from_settings and settings.current().connections.get(connection.provider):
        raise UserError(
            _(
                "%(name)s comes from environment variables. Remove them first, and restart.",
                name=connection.name,
            )
        )
    _archive(connection, actor)


def adopt_settings() -> None:
    """Bring the connections that the settings describe into the database, in the caller's transaction."""
    for provider, credentials in settings.current().connections.items():
        connection = find(provider, credentials) or _likely_owner(provider, credentials)
        for other in queries.live():
            if other.from_settings and other.provider == provider and other is not connection:
                _archive(other, SETTINGS)
        if connection is None:
            connection = store(None, provider, credentials, SETTINGS)
        elif not _holds(connection, credentials):
            store(connection, provider, credentials, SETTINGS)
            connection.account_unconfirmed = not connection.profile.account_label
        connection.from_settings = True


def find(provider: str, credentials: Credentials) -> Connection | None:
    """The connection with that account id or, where the provider has no such id, with that very key."""
    neighbours = queries.at_address(provider, credentials.base_url)
    if PROVIDERS[provider].profile.account_label:
        return next((each for each in neighbours if each.account == credentials.account), None)
    return next(
        (each for each in neighbours if not each.account_unconfirmed and _holds(each, credentials)), None
    )


def store(
    connection: Connection | None, provider: str, credentials: Credentials, actor: str, name: str = ""
) -> Connection:
    """Give a connection its credentials, or add one with them, in the caller's transaction."""
    if connection is None:
        connection = _add(provider, credentials, name)
        action, detail = "connection.add", verbatim(credentials.base_url)
    else:
        action, detail = _describe_new_credentials(connection, credentials)
    connection.username, connection.account_unconfirmed = credentials.username, False
    _set_password(connection, seal(credentials.password))
    _audit(actor, action, connection, detail)
    return connection


def replace(
    old: Connection, new: Connection | None, credentials: Credentials, actor: str, name: str
) -> Connection:
    """Archive one account's connection, and put another account's in its place."""
    from_settings = old.from_settings
    if not old.archived:
        _archive(old, actor)
    change(old, _free_name(f"{old.name} (archived)"), old.watch_only, actor)
    new = store(new, old.provider, credentials, actor, name)
    new.from_settings = from_settings
    return new


def change(connection: Connection, name: str, watch_only: bool, actor: str) -> None:
    """Set the name and watch-only, in the caller's transaction. A former name goes on leading to the connection."""
    old_name, switched = connection.name, watch_only != connection.watch_only
    if name != old_name:
        db.session.merge(FormerName(name=old_name.casefold(), connection_id=connection.id))
    connection.name, connection.watch_only = name, watch_only
    if name != old_name or switched:
        detail = messages.changed(old_name, name, watch_only if switched else None)
        _audit(actor, "connection.change", connection, detail)
    db.session.flush()


def _likely_owner(provider: str, credentials: Credentials) -> Connection | None:
    """A new key with no account id is taken for a live connection's, until its first list is seen."""
    if PROVIDERS[provider].profile.account_label:
        return None
    neighbours = queries.at_address(provider, credentials.base_url)
    return max(neighbours, key=lambda each: (each.from_settings, not each.archived, each.id), default=None)


def _holds(connection: Connection, credentials: Credentials) -> bool:
    try:
        stored = None if connection.archived else connection.credentials()
    except WrongKey:
        return False
    return bool(stored and (stored.username, stored.password) == (credentials.username, credentials.password))


def _add(provider: str, credentials: Credentials, name: str) -> Connection:
    """Accounts that have no id, and share an address, are numbered."""
    neighbours = queries.at_address(provider, credentials.base_url)
    connection = Connection(
        name=name or _default_name(provider, credentials.base_url),
        provider=provider,
        base_url=credentials.base_url,
        account=credentials.account or (str(len(neighbours) + 1) if neighbours else ""),
        username=credentials.username,
    )
    db.session.add(connection)
    db.session.flush()
    db.session.add(Budget(connection_id=connection.id))
    return connection


def _describe_new_credentials(connection: Connection, credentials: Credentials) -> tuple[str, Message]:
    """The audit log's action, and what changed."""
    user_change = None
    if credentials.username != connection.username:
        user_change = messages.user_changed(connection.provider, connection.username, credentials.username)
    if connection.archived:
        return "connection.reconnect", messages.reconnected(user_change)
    if user_change:
        return "connection.change_user", user_change
    if connection.account_unconfirmed and _holds(connection, credentials):
        return "connection.confirm_account", messages.account_confirmed()
    return "connection.change_password", messages.password_replaced(connection.provider)


def _archive(connection: Connection, actor: str) -> None:
    _set_password(connection, None)
    connection.from_settings = connection.account_unconfirmed = False
    _audit(actor, "connection.archive", connection)


def _set_password(connection: Connection, sealed: str | None) -> None:
    connection.password = sealed
    connection.access_token = connection.refresh_token = connection.refusal = None


def _default_name(provider: str, base_url: str) -> str:
    label = PROVIDERS[provider].profile.label
    return _free_name(f"{label} sandbox" if "sandbox" in urlsplit(base_url).netloc else label)


def _free_name(wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
    return next(name for name in names if not queries.ever_named(name))


def _audit(actor: str, action: str, connection: Connection, detail: Message | None = None) -> None:
    audit.record(actor, action, connection.name, detail=detail, connection_id=connection.id)
