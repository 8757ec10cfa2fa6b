"""Channels and the heartbeat. Their URLs are secrets, which no answer holds."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, SecretStr

from dashboard.accounts.models import Role
from dashboard.core.errors import BadInput
from dashboard.entrypoints.api import reading
from dashboard.entrypoints.api.openapi import operation
from dashboard.entrypoints.api.reading import NUMBER, InConnection, Listing, Paging
from dashboard.entrypoints.api.shapes import Removed, Shape, Worded
from dashboard.entrypoints.web import scope
from dashboard.entrypoints.web.access import actor
from dashboard.entrypoints.web.links import absolute
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.endpoints import queries as endpoints
from dashboard.monitoring.alerts import channels, heartbeat, queries
from dashboard.monitoring.alerts.channel_models import Channel, ChannelState, endpoint_key
from dashboard.monitoring.alerts.channels import ChannelDetails
from dashboard.monitoring.alerts.rules import Severity

blueprint = Blueprint("api_channels", __name__)
ONE = f"/channels/{NUMBER}"


class ChannelRow(Shape):
    id: int
    name: str
    service: str
    connection: str | None = Field(description="Null for every connection.")
    endpoints: list[str] = Field(description="Empty for every endpoint.")
    severity: Severity
    language: str
    state: ChannelState
    error: Worded | None
    sent_at: datetime | None
    from_settings: bool


class Channels(Listing[ChannelRow]):
    pass


class ChannelChange(Shape):
    """What is left out stays as it is."""

    url: SecretStr | None = Field(default=None, description="An Apprise URL.")
    name: str | None = None
    severity: Severity | None = Field(default=None, description="The least that it is sent.")
    language: str | None = Field(
        default=None,
        description="Of its notifications: `en`, `es` or `pt`, with or without a country, as in `es-MX`.",
    )
    connection: str | None = Field(default=None, description="Empty for every connection.")
    endpoints: list[str] | None = Field(default=None, description="Their ids. Empty for every endpoint.")

    def over(self, stored: ChannelDetails) -> ChannelDetails:
        given = reading.changes(self)
        if self.url:
            given["url"] = self.url.get_secret_value()
        if (ids := given.pop("endpoints", None)) is not None:
            given["endpoint_keys"] = _endpoint_keys(ids, given.get("connection", stored.connection))
        return replace(stored, **given)


class NewChannel(ChannelChange):
    """By default it is sent every alert, in English."""

    url: SecretStr = Field(description="An Apprise URL.")


class NewHeartbeat(Shape):
    url: SecretStr


class HeartbeatRow(Shape):
    host: str | None = Field(default=None, description="Null if there is no heartbeat.")
    pinged_at: datetime | None = None
    error: Worded | None = None
    held: str | None = Field(default=None, description="Why no ping goes out now.")


@blueprint.get("/channels")
@operation(Role.ADMIN, Channels, query=Paging)
def list_channels() -> dict[str, Any]:
    """List the channels, or those that take a connection's alerts."""
    chosen = scope.connection()
    found = [each for each in queries.channels() if not chosen or each.connection_id in (None, chosen.id)]
    page = reading.paged(found, lambda channel: channel.id)
    return Channels(items=_rows(page.items), next=page.next).wire()


@blueprint.post("/channels")
@operation(Role.ADMIN, ChannelRow, status=201, query=InConnection, body=NewChannel)
def add() -> ResponseReturnValue:
    """Add a channel."""
    asked = reading.body(NewChannel)
    named = reading.named_connection(asked.connection)
    details = asked.over(ChannelDetails(connection=named.name if named else ""))
    channel = channels.add(details, actor(), site=absolute(""))
    return _row(channel), 201, {"Location": url_for(".show", id=channel.id)}


@blueprint.get(ONE)
@operation(Role.ADMIN, ChannelRow)
def show(id: int) -> dict[str, Any]:
    """Show a channel."""
    return _row(queries.channel(id))


@blueprint.post(ONE)
@operation(Role.ADMIN, ChannelRow, body=ChannelChange)
def change(id: int) -> dict[str, Any]:
    """Change a channel."""
    channel = queries.channel(id)
    limited_to = channel.connection.name if channel.connection else ""
    stored = ChannelDetails(
        "", channel.name, limited_to, channel.severity, tuple(channel.endpoint_keys), channel.language
    )
    typed = reading.body(ChannelChange).over(stored)
    channels.update(channel, typed, actor(), reading.as_read(channel.settings))
    return _row(channel)


@blueprint.post(f"{ONE}/test")
@operation(Role.ADMIN, ChannelRow)
def test(id: int) -> dict[str, Any]:
    """Send a channel a test, and wait for its service's answer."""
    channels.send_test(channel := queries.channel(id), actor())
    return _row(channel)


@blueprint.post(f"{ONE}/remove")
@operation(Role.ADMIN, Removed)
def remove(id: int) -> dict[str, Any]:
    """Remove a channel."""
    channels.remove(channel := queries.channel(id), actor())
    return Removed(removed=channel.name).wire()


@blueprint.get("/heartbeat")
@operation(Role.ADMIN, HeartbeatRow)
def show_heartbeat() -> dict[str, Any]:
    """Show the monitor that Hookwatch pings."""
    return _heartbeat()


@blueprint.post("/heartbeat")
@operation(Role.ADMIN, HeartbeatRow, body=NewHeartbeat)
def set_heartbeat() -> dict[str, Any]:
    """Set the monitor that Hookwatch pings."""
    heartbeat.set_url(reading.body(NewHeartbeat).url.get_secret_value(), actor())
    return _heartbeat()


@blueprint.post("/heartbeat/remove")
@operation(Role.ADMIN, HeartbeatRow)
def remove_heartbeat() -> dict[str, Any]:
    """Stop pinging the monitor."""
    heartbeat.remove(actor())
    return _heartbeat()


def _endpoint_keys(ids: list[str], connection: str) -> tuple[str, ...]:
    known = endpoints.list_app_endpoints(connections.chosen(connection))
    wanted = {each.strip().lower() for each in ids}
    found = [each for each in known if each.provider_id.lower() in wanted]
    if sorted(each.provider_id.lower() for each in found) != sorted(wanted):
        raise BadInput("Each of `endpoints` must be the id of one endpoint, on the channel's connection.")
    return tuple(map(endpoint_key, found))


def _rows(listed: list[Channel]) -> list[ChannelRow]:
    return [
        ChannelRow.of(
            channel,
            connection=channel.connection.name if channel.connection else None,
            endpoints=[each.provider_id for each in limited_to],
        )
        for channel, limited_to in channels.endpoints_of(listed).items()
    ]


def _row(channel: Channel) -> dict[str, Any]:
    return _rows([channel])[0].wire()


def _heartbeat() -> dict[str, Any]:
    monitor = heartbeat.current()
    return (HeartbeatRow.of(monitor, held=heartbeat.why_held()) if monitor else HeartbeatRow()).wire()
