"""Fetches the present state of what an event is about, since a payload is only a snapshot."""

from dataclasses import dataclass

from dashboard.mirror.connections.clients import provider_for
from dashboard.mirror.events.models import Event
from dashboard.providers import payloads
from dashboard.providers.errors import Rejected
from dashboard.providers.profile import Capability
from dashboard.providers.protocol import Provider
from dashboard.providers.registry import PROVIDERS
from dashboard.providers.values import Resource, ResourceState

MOST_RESOURCES = 6


@dataclass(frozen=True)
class Lookup:
    resource: Resource
    state: ResourceState | None = None
    problem: str | None = None
    absent: bool = False
    """The provider answered that it has no such resource."""


def named_by(event: Event) -> list[Resource]:
    if not event.connection.can(Capability.RESOURCES):
        return []
    return PROVIDERS[event.connection.provider].resources_in(payloads.fields(event.body))[:MOST_RESOURCES]


def current_state(event: Event) -> list[Lookup]:
    """Ask the provider about each resource that the event names. Nothing that it answers is stored."""
    resources = named_by(event)
    with provider_for(event.connection) as provider:
        return [look_up(provider, resource) for resource in resources]


def look_up(provider: Provider, resource: Resource) -> Lookup:
    try:
        return Lookup(resource, provider.get_resource(resource))
    except Rejected as error:
        return Lookup(resource, problem=str(error), absent=error.status == 404)
