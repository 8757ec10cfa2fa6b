"""Asks the provider how a payment stands now. Of the answer, only the asset is kept."""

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
    own_first = sorted(named.values(), key=lambda each: each.id.lower() != payment.resource_id)[
        :MOST_RESOURCES
    ]
    keys = [event.id for event in events]
    try:
        with provider_for(connection) as provider:
            return _with_asset(
                provider, connection, [resources.look_up(provider, each) for each in own_first], keys
            )
    except ProviderError as error:
        return PaymentState(connection, problem=str(error))


def of_uncaptured(connection: Connection, resource_id: str) -> PaymentState:
    """An id does not say what it names, so each kind of resource is tried until one has it."""
    try:
        with provider_for(connection) as provider:
            return _with_asset(
                provider, connection, _search(provider, possible_resources(connection, resource_id)), []
            )
    except ProviderError as error:
        return PaymentState(connection, problem=str(error))


def _search(provider: Provider, candidates: list[Resource]) -> list[Lookup]:
    """The resource and those that it names. Failing that, the kinds that the provider refused to look in."""
    refused = []
    for resource in candidates:
        lookup = resources.look_up(provider, resource)
        if lookup.state:
            return [
                lookup,
                *(resources.look_up(provider, each) for each in lookup.state.related[:MOST_RESOURCES]),
            ]
        if not lookup.absent:
            refused.append(lookup)
    return refused


def _with_asset(
    provider: Provider, connection: Connection, lookups: list[Lookup], event_ids: list[int]
) -> PaymentState:
    reference = next(filter(None, (each.state.facts.asset_reference for each in lookups if each.state)), None)
    if reference:
        with transaction():
            facts.share_assets(connection, dict.fromkeys(event_ids, reference))
            symbols.note_references(connection, [reference])
        if assets.wants_symbols(connection):
            assets.fetch_symbols(provider, connection)
    return PaymentState(connection, lookups, symbols.Symbols().asset(connection, reference))
