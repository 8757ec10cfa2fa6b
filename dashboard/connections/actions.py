"""Adds, changes and archives connections, from the browser or from the settings."""

from dataclasses import replace
from itertools import count
from urllib.parse import urlsplit

import sqlalchemy as sa

from dashboard import settings
from dashboard.audit import actions as audit
from dashboard.connections import queries
from dashboard.connections.clients import check_credentials
from dashboard.connections.form import Details, read_credentials, read_name
from dashboard.connections.models import Budget, Connection
from dashboard.core.database import db
from dashboard.core.encryption import WrongKey, seal, unseal
from dashboard.core.errors import BadInput, Refusal
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Credentials
from dashboard.settings import Settings

SETTINGS = "settings"


def connect(details: Details, actor: str) -> Connection:
    credentials = read_credentials(details)
    if (same := _find(details.provider, credentials)) and not same.archived:
        raise Refusal(f"That account is already connected, as {same.name}.")
    name = read_name(details.name, owners=[same])
    check_credentials(details.provider, credentials)
    connection = _store(details.provider, credentials, name, actor)
    connection.watch_only = details.watch_only
    db.session.commit()
    return connection


def update(connection: Connection, details: Details, actor: str) -> Connection:
    """Another address or account is another history: it becomes a new connection, and this one is archived."""
    name = read_name(details.name, owners=[connection]) or connection.name
    if not connection.from_settings:
        connection = _update_credentials(connection, details, actor)
    connection.name, connection.watch_only = name, details.watch_only
    _audit(
        actor, "connection.change", connection, "Watch-only" if details.watch_only else "Operators may act"
    )
    db.session.commit()
    return connection


def try_again(connection: Connection, actor: str) -> None:
    """Allow one more sign-in with a password that was refused."""
    connection.refusal = None
    _audit(actor, "connection.try_again", connection)
    db.session.commit()


def archive(connection: Connection, actor: str) -> None:
    """Stop calling the provider, and forget the password. The history stays."""
    if connection.from_settings and _described_by(settings.current()).get(connection.provider):
        raise Refusal(f"{connection.name} comes from the settings. Take it out of them first, and restart.")
    _archive(connection, actor)
    db.session.commit()


def adopt_settings() -> None:
    """Bring the connections that the settings describe into the database."""
    for provider, credentials in _described_by(settings.current()).items():
        connection = _find(provider, credentials)
        for other in queries.live():
            if other.from_settings and other.provider == provider and other is not connection:
                _archive(other, SETTINGS)
        if connection is None or not _holds(connection, credentials):
            connection = _store(provider, credentials, "", SETTINGS)
        connection.from_settings = True
    db.session.commit()


def _described_by(settings: Settings) -> dict[str, Credentials]:
    described = {}
    if settings.ishtaran_base_url and settings.ishtaran_email and settings.ishtaran_password:
        described["ishtaran"] = Credentials(
            settings.ishtaran_base_url,
            str(settings.ishtaran_organization_id),
            settings.ishtaran_email,
            settings.ishtaran_password.get_secret_value(),
        )
    if settings.ari_base_url and settings.ari_subscription_key:
        key = settings.ari_subscription_key.get_secret_value()
        described["ari"] = Credentials(settings.ari_base_url, "", "", key)
    return described


def _update_credentials(connection: Connection, details: Details, actor: str) -> Connection:
    kept = not details.password and connection.password is not None
    credentials = read_credentials(replace(details, password="kept") if kept else details)
    same = _find(connection.provider, credentials)
    if kept:
        if same is not connection or credentials.username != connection.username:
            raise BadInput(
                "Enter the password again: a stored one is never sent to a new address or account."
            )
        return connection
    if same and same is not connection and not same.archived:
        raise Refusal(f"That account is already connected, as {same.name}.")
    check_credentials(connection.provider, credentials)
    if same is not connection:
        _archive(connection, actor)
        connection.name = _free_name(f"{connection.name} (archived)")
    return _store(connection.provider, credentials, "", actor)


def _find(provider: str, credentials: Credentials) -> Connection | None:
    return db.session.scalar(
        sa.select(Connection).filter_by(
            provider=provider, base_url=credentials.base_url, account=credentials.account
        )
    )


def _holds(connection: Connection, credentials: Credentials) -> bool:
    try:
        password = connection.password and unseal(connection.password)
    except WrongKey:
        return False
    return (connection.username, password) == (credentials.username, credentials.password)


def _store(provider: str, credentials: Credentials, name: str, actor: str) -> Connection:
    connection = _find(provider, credentials)
    action = "connection.change_password" if connection else "connection.add"
    if connection is None:
        connection = Connection(
            name=name or _default_name(provider, credentials.base_url),
            provider=provider,
            base_url=credentials.base_url,
            account=credentials.account,
            username=credentials.username,
        )
        db.session.add(connection)
        db.session.flush()
        db.session.add(Budget(connection_id=connection.id))
    connection.name = name or connection.name
    connection.username = credentials.username
    _set_password(connection, seal(credentials.password))
    _audit(actor, action, connection, credentials.base_url)
    return connection


def _archive(connection: Connection, actor: str) -> None:
    _set_password(connection, None)
    connection.from_settings = False
    _audit(actor, "connection.archive", connection)


def _set_password(connection: Connection, sealed: str | None) -> None:
    connection.password = sealed
    connection.access_token = connection.refresh_token = connection.refusal = None


def _default_name(provider: str, base_url: str) -> str:
    label = PROVIDERS[provider].profile.label
    return _free_name(f"{label} sandbox" if "sandbox" in urlsplit(base_url).netloc else label)


def _free_name(wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
    return next(name for name in names if not queries.named(name))


def _audit(actor: str, action: str, connection: Connection, detail: str = "") -> None:
    audit.record(actor, action, connection.name, detail=detail, connection_id=connection.id)
