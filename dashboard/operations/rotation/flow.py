"""The one way to get a secret from the provider, by a registration or a rotation.

A use case makes its own checks and claims the call in one transaction, and then sends it outside any.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from dashboard.core import clock
from dashboard.core.database import db, lock
from dashboard.core.encryption import seal
from dashboard.core.errors import UserError
from dashboard.core.i18n import _
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind, Operation, State
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import actions as endpoints
from dashboard.mirror.endpoints import queries as endpoint_queries
from dashboard.mirror.endpoints.models import Endpoint, host_and_path
from dashboard.mirror.endpoints.secret_holders import SecretHolder
from dashboard.providers.protocol import Provider
from dashboard.providers.values import EndpointStatus, IssuedSecret, RemoteEndpoint

Holder = TypeVar("Holder", bound=SecretHolder)


class SecretFlow(ABC, Generic[Holder]):
    """Claims a call, makes it, and keeps its secret. A subclass says what that means for its kind of holder."""

    def __init__(self, holder: Holder) -> None:
        self.holder = holder

    @abstractmethod
    def accept_secret(self, call: Operation, issued: IssuedSecret) -> bool:
        """Make the holder ready for a new secret. Returns whether it has a use for it."""

    @abstractmethod
    def accept_endpoint(self, endpoint: Endpoint) -> None:
        """Make the holder ready for the endpoint that its registration made."""

    @abstractmethod
    def give_up(self) -> None:
        """End the holder, because its registration provably failed."""

    def lock(self) -> None:
        lock(type(self.holder), self.holder.id)

    def require_no_call(self) -> None:
        if self.holder.calling:
            raise UserError(
                _("A call is already in progress, so no second one was made. Wait for its reply.")
            )

    def claim_registration(self, key: str, actor: str) -> Operation:
        """Add the holder, which is new, and claim its call. No second registration can have the same key."""
        db.session.add(self.holder)
        db.session.flush()
        return self._claim(Kind.REGISTER, key, host_and_path(self.holder.url), actor)

    def claim_rotation(self, endpoint: Endpoint, actor: str) -> Operation:
        """SignatureClaim a call that supersedes the holder's earlier one. The caller holds the holder's lock."""
        standing = self.holder.call
        # A registration keeps its key, or its form could be sent again.
        if standing and standing.kind is Kind.ROTATE:
            ledger.supersede(standing)
        self.holder.earlier_call = standing
        key = self.holder.dedupe_key(self.holder.tries + 1)
        return self._claim(Kind.ROTATE, key, endpoint.provider_id, actor)

    def send_registration(self, provider: Provider, call: Operation, event_types: Sequence[str]) -> None:
        url, key = self.holder.url, call.dedupe_key

        def keep(issued: IssuedSecret) -> str:
            lock(Connection, self.holder.connection_id)
            self.lock()
            created_at = issued.issued_at or clock.now()
            made = RemoteEndpoint(
                issued.endpoint_id, url, EndpointStatus.ACTIVE, created_at, [*event_types] or None
            )
            self._attach(endpoints.store_registered(self.holder.connection, made))
            self._keep(call, issued)
            return issued.endpoint_id

        ledger.perform(call, lambda: provider.register(url, event_types, key), keep)
        self.settle_registration()

    def send_rotation(self, provider: Provider, call: Operation) -> None:
        target = call.target
        ledger.perform(call, lambda: provider.rotate_secret(target), lambda issued: self._keep(call, issued))

    def settle_registration(self) -> None:
        """Give the holder the endpoint that sync has found for it, or end it if its registration failed."""
        call = self.holder.last_try
        if self.holder.endpoint or call is None or call.state not in (State.SUCCEEDED, State.FAILED):
            return
        with transaction():
            self.lock()
            if call.state is State.FAILED:
                self.give_up()
            elif call.result and (endpoint := endpoint_queries.find(self.holder.connection, call.result)):
                self._attach(endpoint)

    def _claim(self, kind: Kind, key: str, target: str, actor: str) -> Operation:
        call = ledger.begin(self.holder.connection_id, kind, key, target, actor)
        if call is None:
            raise UserError(_("That call has already been made."))
        self.holder.last_try = call
        self.holder.tries += 1
        return call

    def _attach(self, endpoint: Endpoint) -> None:
        if self.holder.endpoint is None:
            self.accept_endpoint(endpoint)
            self.holder.endpoint = endpoint

    def _keep(self, call: Operation, issued: IssuedSecret) -> None:
        """Store the secret, in the transaction that records the call. A late reply never replaces a later one's."""
        self.lock()
        holder = self.holder
        if (holder.secret_call_id or 0) < call.id and self.accept_secret(call, issued):
            holder.secret, holder.secret_call_id = seal(issued.secret), call.id
            if holder.endpoint:
                holder.endpoint.secret_set_at = clock.now()
