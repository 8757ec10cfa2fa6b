"""`serve` and `worker`."""

import click
from flask import Flask

from dashboard import settings
from dashboard.accounts import links
from dashboard.app import create_app
from dashboard.core.text import one_line
from dashboard.entrypoints import logs, server
from dashboard.entrypoints.cli.context import DEFAULT_PORT
from dashboard.entrypoints.worker import work
from dashboard.mirror.connections import queries as connections
from dashboard.mirror.events import queries as events

port_option = click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@port_option
@click.option("--no-worker", is_flag=True, help="Serve pages only; run `hookwatch worker` elsewhere.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Run the dashboard and its worker."""
    app = _load_app()
    listener = server.listen(host.strip(), port)
    with app.app_context():
        address = settings.current().public_url or server.address_of(listener)
        click.echo(f"Hookwatch is at {address}")
        if token := links.set_up_token():
            click.echo(f"Create the first admin with this one-time link:\n  {address}/welcome/{token}")
        for connection in connections.live():
            if not (connection.watch_only or events.history(connection)):
                click.echo(
                    f"Capture is off for {one_line(connection.name)}. It lets you replay lost events, and see"
                    f" which payments an outage hit. Turn it on at {address}/capture"
                )
    server.serve(app, listener, worker=not no_worker)


@click.command()
def worker() -> None:
    """Run the worker alone: sync, redelivery jobs and periodic tasks."""
    work(_load_app())


def _load_app() -> Flask:
    """Creates or upgrades the database when it must."""
    loaded = settings.load()
    logs.configure(loaded)
    return create_app(loaded)
