"""Reads the command line, and sends the events that it names."""

from contextlib import suppress

import click

from dashboard import settings
from dashboard.core.errors import BadInput, NotFound, UserError
from dashboard.core.text import clip
from dashboard.entrypoints.api.event_shapes import RawEvent
from dashboard.entrypoints.cli.replay.following import following
from dashboard.entrypoints.cli.replay.receiver import LocalReceiver
from dashboard.entrypoints.cli.replay.sources import EventSource, open_source
from dashboard.providers.pasted import pasted_ids


@click.command()
@click.argument("event_ids", nargs=-1, metavar="[EVENT_ID]...")
@click.option("--to", "url", required=True, metavar="URL", help="Your app, on localhost.")
@click.option("--connection", metavar="NAME", help="Needed if more than one could be meant.")
@click.option("--follow", is_flag=True, help="Forward new events, from where the last run stopped.")
@click.option("--from-now", is_flag=True, help="With --follow, skip what has arrived since the last run.")
def replay(
    event_ids: tuple[str, ...], url: str, connection: str | None, follow: bool, from_now: bool
) -> None:
    """Send captured events to your app on this machine, signed with WEBHOOK_SECRET.

    They come from the Hookwatch at HOOKWATCH_URL, with the token in HOOKWATCH_TOKEN. Without those, they come from
    the database on this machine.
    """
    ids = pasted_ids(" ".join(event_ids))
    if bool(ids) == follow:
        raise BadInput("Give either event ids or --follow.")
    if from_now and not follow:
        raise BadInput("--from-now goes with --follow.")
    client = settings.load_client()
    if client.webhook_secret is None:
        raise BadInput("Set WEBHOOK_SECRET to the signing secret that your app expects.")
    receiver = LocalReceiver(url, client.webhook_secret.get_secret_value())
    source = open_source(client)
    if follow:
        with (
            following(source, receiver, connection, from_now=from_now) as follower,
            suppress(KeyboardInterrupt),
        ):
            follower.run()
    else:
        _send(_fetch(source, ids, connection), receiver)


def _fetch(source: EventSource, ids: list[str], connection: str | None) -> list[RawEvent]:
    """All of them first, so that a mistyped id sends nothing. An event that is named twice is sent once."""
    events = {}
    for id in ids:
        try:
            event = source.event(id, connection)
        except NotFound as missing:
            raise NotFound(f"{clip(id, 80)}: {missing} Nothing was sent.") from None
        events[event.connection, event.id] = event
    if len({name for name, _ in events}) > 1:
        raise BadInput("Those events belong to more than one connection. Send each connection’s apart.")
    return list(events.values())


def _send(events: list[RawEvent], receiver: LocalReceiver) -> None:
    replies = []
    for event in events:
        replies.append(reply := receiver.send(event))
        click.echo(reply.describe(event))
    if failed := [reply for reply in replies if not reply.accepted]:
        which = f"{len(failed)} of the {len(events)} events" if events[1:] else "the event"
        hint = " Check WEBHOOK_SECRET." if any(reply.doubts_signature for reply in failed) else ""
        raise UserError(f"Your app did not accept {which}.{hint}")
