"""Builds the provider client for a connection."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from dashboard.core.encryption import unseal
from dashboard.core.errors import UserError
from dashboard.core.leases import Lease
from dashboard.mirror.connections import messages
from dashboard.mirror.connections.budget import SharedBudget
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.connections.tokens import StoredTokens
from dashboard.providers.errors import NotDone
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.transport import LONGEST_PAUSE_SECONDS
from dashboard.providers.values import Credentials, RemoteEndpoint, Tokens


@contextmanager
def provider_for(
    connection: Connection, lease: Lease | None = None, *, for_job: bool = False
) -> Iterator[Provider]:
    """Given a lease, the client starts no request once that lease is lost."""
    if connection.password is None:
        raise NotDone(messages.archived(connection.name))
    password = unseal(connection.password)
    credentials = Credentials(connection.base_url, connection.account, connection.username, password)
    budget = SharedBudget(connection.id, lease, for_job=for_job)
    provider = PROVIDERS[connection.provider](credentials, budget, StoredTokens(connection))
    provider.http.on_outcome = budget.calls.count
    with provider.http.session:
        yield provider
    budget.calls.save_now()


def require_writable(connection: Connection) -> None:
    if reason := connection.read_only_reason:
        raise UserError(messages.read_only(reason))


def check_credentials(provider_name: str, credentials: Credentials) -> set[str]:
    """Try credentials that are not stored yet. Returns the provider's ids of the endpoints that they list."""
    trial = _Trial()
    provider = PROVIDERS[provider_name](credentials, trial, trial)
    with provider.http.session:
        return {row.id for row in provider.check() if isinstance(row, RemoteEndpoint)}


class _Trial:
    """The budget and tokens for a handful of calls, in memory."""

    token: str | None = None

    def wait(self) -> None:
        pass

    def pause(self, seconds: float) -> None:
        if seconds <= LONGEST_PAUSE_SECONDS:  # A longer one ends the trial, with the provider's own reason.
            time.sleep(seconds)

    def trying_password(self) -> AbstractContextManager[None]:
        return nullcontext()

    def access_token(self, renew: Callable[[str | None], Tokens], rejected: str | None) -> str:
        if self.token is None or self.token == rejected:
            self.token = renew(None).access
        return self.token
