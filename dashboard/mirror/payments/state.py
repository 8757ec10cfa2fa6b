"""Asks the provider how a payment stands now. Of the answer, only the asset is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from dashboard.core.transactions import transaction
from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.events import resources, searching
from dashboard.mirror.events.resources import MOST_RESOURCES, Lookup
from dashboard.mirror.payments import assets, facts, symbols
from dashboard.mirror.payments.money import Asset
from dashboard.mirror.payments.queries import Payment
from dashboard.providers.errors import ProviderError
from dashboard.providers.profile import Capability
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Resource

Asking = Callable[[Provider, Sequence[Resource]], list[Lookup]]


@dataclass(frozen=True)
class PaymentState:
    connection: Connection
    lookups: list[Lookup] = field(default_factory=list)
    """That of the id which was asked for comes first. There is none if the provider knows no such id."""
    asset: Asset = field(default_factory=Asset)
    problem: str | None = None
    """Why the provider could not be asked."""


def possible_resources(connection: Connection, resource_id: str) -> list[Resource]:
    if connection.archived or not connection.can(Capability.RESOURCES):
        return []
    return PROVIDERS[connection.provider].possible_resources(resource_id)


def of_payment(connection: Connection, payment: Payment) -> PaymentState:
    events = [each.event for each in payment.events]
    searching.load_bodies(events)
    named = {(each.kind, each.id.lower()): each for event in events for each in resources.named_by(event)}
    own_first = sorted(named.values(), key=lambda each: each.id.lower() != payment.resource_id)
    return _ask(connection, _look_up_each, own_first, [event.id for event in events])


def of_uncaptured(connection: Connection, resource_id: str) -> PaymentState:
    """An id does not say what it names, so each kind of resource is tried until one has it."""
    return _ask(connection, _search, possible_resources(connection, resource_id), [])


def _ask(connection: Connection, how: Asking, about: list[Resource], event_ids: list[int]) -> PaymentState:
    try:
        with provider_for(connection) as provider:
            lookups = how(provider, about)
            references = (each.state.facts.asset_reference for each in lookups if each.state)
            if reference := next(filter(None, references), None):
                _keep_asset(provider, connection, reference, event_ids)
    except ProviderError as error:
        return PaymentState(connection, problem=str(error))
    return PaymentState(connection, lookups, symbols.Symbols().asset(connection, reference))


def _look_up_each(provider: Provider, named: Sequence[Resource]) -> list[Lookup]:
    return [resources.look_up(provider, each) for each in named[:MOST_RESOURCES]]


def _search(provider: Provider, candidates: Sequence[Resource]) -> list[Lookup]:
    """The resource and those that it names. Failing that, the kinds that the provider refused to look in."""
    refused = []
    for resource in candidates:
        lookup = resources.look_up(provider, resource)
        if lookup.state:
            return [lookup, *_look_up_each(provider, lookup.state.related)]
        if not lookup.absent:
            refused.append(lookup)
    return refused


def _keep_asset(provider: Provider, connection: Connection, reference: str, event_ids: list[int]) -> None:
    with transaction():
        facts.share_assets(connection, dict.fromkeys(event_ids, reference))
        symbols.note_references(connection, [reference])
    if assets.wants_symbols(connection):
        assets.fetch_symbols(provider, connection)
