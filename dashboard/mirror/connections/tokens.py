"""Keeps a connection's tokens, and whether its password was refused.

A refresh token works once, so one process at a time spends it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from dashboard.audit import actions as audit
from dashboard.audit.models import HOOKWATCH, Outcome
from dashboard.core import clock
from dashboard.core.database import changed_rows, db
from dashboard.core.encryption import seal, unseal
from dashboard.core.leases import Lease, wait_for_lease
from dashboard.core.transactions import transaction
from dashboard.mirror.connections import messages
from dashboard.mirror.connections.models import Connection
from dashboard.providers.errors import SignInRefused, Unreachable
from dashboard.providers.values import Tokens

USABLE_SHARE = 0.9
REMEMBERED = timedelta(seconds=2)


class StoredTokens:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.connection_id = connection.id
        self.password = connection.password
        self.token: str | None = None
        self.read_at = clock.now()

    def access_token(self, renew: Callable[[str | None], Tokens], rejected: str | None) -> str:
        if self.token and self.token != rejected and abs(clock.now() - self.read_at) < REMEMBERED:
            return self.token
        self.token, self.read_at = self._usable(rejected), clock.now()
        if self.token is None:
            with wait_for_lease(f"tokens:{self.connection_id}") as lease:
                self.token = self._usable(rejected) or self._renew(renew, lease)
        return self.token

    @contextmanager
    def trying_password(self) -> Iterator[None]:
        self._require_good_password()
        try:
            yield
        except SignInRefused as error:
            self._note_refusal(error)
            raise

    @transaction()
    def _note_refusal(self, error: SignInRefused) -> None:
        audit.record(
            HOOKWATCH,
            "connection.sign_in",
            self.connection.name,
            outcome=Outcome.FAILED,
            detail=error.message,
            connection_id=self.connection_id,
        )
        self._store(refusal=error.message)

    def _require_good_password(self) -> None:
        connection = self.connection
        db.session.refresh(connection)
        if connection.refusal:
            raise SignInRefused(connection.refusal)
        if connection.password != self.password:
            raise Unreachable(messages.credentials_changed())

    def _usable(self, rejected: str | None) -> str | None:
        self._require_good_password()
        connection = self.connection
        expired = connection.token_expires_at and connection.token_expires_at <= clock.now()
        token = unseal(connection.access_token) if connection.access_token and not expired else None
        return token if token != rejected else None

    def _renew(self, renew: Callable[[str | None], Tokens], lease: Lease) -> str:
        sealed = self.connection.refresh_token
        with transaction():
            lease.fence()
            self._store(access_token=None, refresh_token=None)
        with self.trying_password():
            tokens = renew(unseal(sealed) if sealed else None)
        with transaction():
            self._store(
                Connection.access_token.is_(None),  # Or another has signed in while we stalled.
                access_token=seal(tokens.access),
                refresh_token=seal(tokens.refresh) if tokens.refresh else None,
                token_expires_at=clock.now() + tokens.lifetime * USABLE_SHARE if tokens.lifetime else None,
            )
        return tokens.access

    def _store(self, *conditions: sa.ColumnElement[bool], **values: Any) -> None:
        """What an old password earned says nothing about a new one."""
        ours = sa.update(Connection).filter_by(id=self.connection_id, password=self.password)
        changed_rows(ours.where(*conditions).values(**values))
